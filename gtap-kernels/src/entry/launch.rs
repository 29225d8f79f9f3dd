//! The start of the kernel: sets up each block's memory, and puts the root on worker 0.

use core::marker::PhantomData;

use super::contain;
use crate::abi::{GRANULE_WORDS, Launch, Layout, Settings, header, worker};
use crate::exec;
use crate::run::Context;
use crate::store::{Link, Parent, Stacks};
use crate::sys::{self, Address, Global, Local, Number, Numbers};
use crate::task::block::Area;
use crate::task::{Function, List, Place, Survey, Tasks, Visitor, entry_words, tag_of};
use crate::worker::Worker;

/// Runs the program `P`, as one warp of its grid.
///
/// # Safety
/// `launch` was made by the runtime for `P`'s shape, and all of its workers are running. A kernel calls it once.
#[inline(always)]
pub unsafe fn kernel<P: Tasks>(launch: &Launch) {
    let settings = &launch.settings;
    let layout = Layout::new(&P::SHAPE, settings);
    let (warp, (block, blocks)) = (sys::uniform(sys::warp_in_block()), sys::block_in_grid());
    if warp == 0 {
        // SAFETY: the runtime sized the block's memory by this layout, and its other warps wait below.
        unsafe { write_header::<P>(settings, &layout) };
    }
    sys::start_block();
    if P::SHAPE.is_block_mode() && warp != 0 {
        // SAFETY: it is the job that `exec` runs for each segment of `P`.
        return unsafe { sys::block::serve(exec::block::run_on_thread::<P>) };
    }

    let local = Local::origin().at(layout.header_words + warp * layout.worker_words);
    let number = block * (settings.workers / blocks) + warp;
    sys::spread(layout.completions, |word| {
        // SAFETY: the block's memory has this layout for each of its workers, and this warp's starts at `local`.
        unsafe { Number::new(local.at(word)) }.set(if word == worker::NUMBER { number } else { 0 })
    });
    if P::SHAPE.area != 0 && !P::SHAPE.is_block_mode() {
        // SAFETY: that is where the layout has this worker's area.
        unsafe { Area::<P::Mode>::clear(local.at(layout.area), &P::SHAPE, settings) };
    }
    sys::sync();
    let pool = Global::new(settings.pool, u64::from(settings.most_granules) * u64::from(GRANULE_WORDS));
    // The first packets go to different blocks, and so to different multiprocessors.
    let place = warp * blocks + block;
    // SAFETY: this warp has just zeroed its own fixed words, and makes its one worker.
    let mut worker = unsafe { Worker::<P>::start(Context::new(local, pool), settings, place) };
    if place == 0 {
        P::List::dispatch(Place::FIRST, Root { launch, stacks: worker.stacks() });
        #[cfg(feature = "profiling")]
        crate::observe::record_futures::<P>(Context::current());
    }
    contain(
        // SAFETY: this is the kernel's one call of it.
        #[inline(always)]
        || _ = unsafe { worker.work() },
    );
    worker.finish();
    if P::SHAPE.is_block_mode() {
        sys::block::dismiss();
    }
}

/// As `kernel`, for the program whose type only a value names.
///
/// # Safety
/// As for `kernel`.
#[inline(always)]
pub unsafe fn kernel_of<P: Tasks>(_: &P, launch: &Launch) {
    // SAFETY: the launch is for the program that the value names, which is `P`.
    unsafe { kernel::<P>(launch) }
}

/// # Safety
/// The block's memory has this layout, and no other warp uses it yet.
#[inline(always)]
unsafe fn write_header<P: Tasks>(settings: &Settings, layout: &Layout) {
    let (words, area) = (sys::header(), layout.header_words + layout.area);
    sys::first(1, |_| {
        let copy: [u32; header::SETTINGS_WORDS as usize] = bytemuck::cast(*settings);
        (0..header::SETTINGS_WORDS).for_each(|index| words.set(index, copy[index as usize]));
        words.set(header::WORKER_WORDS, if P::SHAPE.is_block_mode() { 0 } else { layout.worker_words });
        words.set(header::FIRST_WORKER, layout.header_words);
        words.set(header::TASKS, P::SHAPE.tasks);
        words.set(header::BLOCK_AREA, area);
        words.set(header::FAULTED, 0);
        words.set(header::DISMISSED, 0);
        words.set(header::FRAMES, layout.frames);
        words.set(header::FRAME_WORDS, P::SHAPE.frame_words());
        words.set(header::FRAME_PATH, if P::SHAPE.paths > 1 { P::SHAPE.frame_path() } else { 0 });
        P::List::survey(Place::FIRST, &mut Rows::<P> { root: settings.root, program: PhantomData });
    });
    if P::SHAPE.is_block_mode() {
        // SAFETY: that is where the layout has the area of the block's one worker.
        unsafe { Area::<P::Mode>::clear(Local::origin().at(area), &P::SHAPE, settings) };
    }
}

/// Fills in the header's table.
struct Rows<P> {
    root: u32,
    program: PhantomData<P>,
}

impl<P> Survey for Rows<P> {
    #[inline(always)]
    fn see<T: Function<Output: 'static>>(&mut self, place: Place) {
        let row = Local::origin().at(header::TABLE + place.index * header::ROW_WORDS);
        // SAFETY: the header has a row for each of the program's functions, and one lane writes them.
        let row = unsafe { Numbers::<{ header::ROW_WORDS }>::new(row) };
        row.set64(0, tag_of::<T::Name>());
        row.set(2, place.first_path);
        if place.index == self.root {
            sys::header().set64(header::RESULT_TAG, tag_of::<T::Output>());
        }
    }
}

/// Pushes the root on the first worker's empty stacks.
struct Root<'a, P> {
    launch: &'a Launch,
    stacks: &'a mut Stacks<P>,
}

impl<P: Tasks> Visitor for Root<'_, P> {
    #[inline(always)]
    fn is_before(&self, place: Place) -> bool {
        self.launch.settings.root < place.index
    }

    #[inline(always)]
    fn visit<T: Function<Output: 'static>>(self, place: Place) {
        // SAFETY: the path is the first of `T`, its stack is empty, and the runtime encoded a call of `T`.
        unsafe {
            self.stacks.push_only(place.first_path, const { entry_words::<T>() }, |arguments| {
                if let Some(input) = T::root_input(&self.launch.arguments) {
                    arguments.put(input);
                }
                Link::to(Parent::HOST)
            });
        }
    }
}
