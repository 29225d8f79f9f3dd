//! A worker's unstarted tasks.

use super::lengths::{Lengths, by_path, known};
use super::link::{Entries, Link, LinkWords};
use crate::abi::worker::saved;
use crate::run::WorkerWords;
use crate::sys::{self, Address, Lane, Local, Mask, Number, PerLane, Subset, Words, invariant};
use crate::task::{List, MAX_WIDTH, Tasks, Value};

/// A stack of unstarted tasks for each path, newest last.
///
/// No stack is longer than the capacity. Each entry holds a link, by which its parent counts it, and then
/// the arguments of its path's function.
pub struct Stacks<P> {
    first: Local,
    capacity: u32,
    lengths: Lengths<P>,
    /// The paths, modulo 32, whose last batch of starts had no children.
    leaf_paths: u32,
}

/// A task on its way to a stack.
pub struct NewTask<'a> {
    pub link: Link,
    pub arguments: &'a Value,
    /// The words that the task's path has for arguments.
    pub words: u32,
}

/// Calls `f` for each possible child of a `join`, unrolled so that the children stay in registers.
#[inline(always)]
pub fn each_child(width: u32, mut f: impl FnMut(usize)) {
    const { assert!(MAX_WIDTH == 4) };
    macro_rules! unrolled {
        ($($index:literal)*) => { $(if $index < width { f($index) })* };
    }
    unrolled!(0 1 2 3);
}

impl<P: Tasks> Stacks<P> {
    /// # Safety
    /// The worker's layout has room for `capacity` tasks on each path from `first` on, and their lengths at `lengths`.
    #[inline(always)]
    pub(super) unsafe fn new(first: Local, capacity: u32, lengths: Local) -> Self {
        // SAFETY: the layout's lengths start as zero.
        Self { first, capacity, lengths: unsafe { Lengths::new(lengths) }, leaf_paths: 0 }
    }

    #[inline(always)]
    pub(super) fn take_addresses(&mut self, other: &Self) {
        (self.first, self.capacity) = (other.first, other.capacity);
    }

    #[inline(always)]
    pub(super) fn registers(&mut self, words: WorkerWords, mut f: impl FnMut(&mut u32, Number)) {
        self.lengths.registers(&mut f);
        if P::SHAPE.paths > 1 {
            f(&mut self.leaf_paths, words.at(saved::LEAF_PATHS));
        }
    }

    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The length of one stack, for a `path` that the compiler knows.
    #[inline(always)]
    pub fn len_of(&self, path: u32) -> u32 {
        self.lengths.of(path)
    }

    #[inline(always)]
    pub fn total(&self) -> u32 {
        self.lengths.total()
    }

    /// Whether a batch from `path` is likely to have children.
    #[inline(always)]
    pub fn spawns(&self, path: u32) -> bool {
        P::SHAPE.paths == 1 || self.leaf_paths >> (path % 32) & 1 == 0
    }

    #[inline(always)]
    pub fn note_spawned(&mut self, path: u32, any: bool) {
        if P::SHAPE.paths > 1 {
            self.leaf_paths = self.leaf_paths & !(1 << (path % 32)) | u32::from(!any) << (path % 32);
        }
    }

    #[inline(always)]
    fn address(&self, path: u32, index: u32) -> Local {
        let (words, before) = P::List::arguments(path);
        let first = self.capacity * (known::<P>(path) * P::SHAPE.link_words + before);
        self.first.at(first + index * (P::SHAPE.link_words + words))
    }

    /// # Safety
    /// The program has that path, whose entries have `words` of arguments, and `index` is below the capacity.
    #[inline(always)]
    unsafe fn entry(&self, path: u32, index: u32, words: u32) -> (LinkWords<P>, Words) {
        invariant!(path < P::SHAPE.paths && index < self.capacity, "path {path} has no room for task {index}");
        invariant!(words == P::List::arguments(path).0, "path {path} has other arguments");
        let entry = self.address(path, index);
        // SAFETY: the entry is inside its stack, and is a link followed by that many words.
        unsafe { (LinkWords::new(entry), Words::new(entry.at(P::SHAPE.link_words), words)) }
    }

    /// # Safety
    /// As for [`entry`](Self::entry).
    #[inline(always)]
    unsafe fn write(&self, path: u32, index: u32, task: NewTask<'_>) {
        // SAFETY: the place is free and in its stack, and a `NewTask` has its path's number of words.
        let (link, arguments) = unsafe { self.entry(path, index, task.words) };
        link.set(task.link);
        task.arguments.store_up_to(P::SHAPE.argument_words, arguments);
    }

    /// # Safety
    /// The program has that path.
    #[inline(always)]
    pub(super) unsafe fn entries(&self, path: u32) -> Entries {
        let stride = P::SHAPE.link_words + P::List::arguments(path).0;
        // SAFETY: the path exists, and its stack holds that many complete entries.
        unsafe { Entries::new(self.address(path, 0), stride, self.lengths.get(path)) }
    }

    /// # Safety
    /// The program has that path, and the first `len` entries of its stack are complete.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, path: u32, len: u32) {
        invariant!(len <= self.capacity, "path {path} has no room for {len} tasks");
        // SAFETY: the path exists.
        unsafe { self.lengths.set(path, len) };
    }

    /// Removes the newest `count` tasks of `path`, and gives the index of the first. They can be
    /// [read](Self::read) until the next push.
    ///
    /// # Safety
    /// The path has that many.
    #[inline(always)]
    pub unsafe fn pop(&mut self, path: u32, count: u32) -> u32 {
        // SAFETY: a path with tasks exists, and those that stay are untouched.
        unsafe {
            let first = self.lengths.get(path) - count;
            self.set_len(path, first);
            first
        }
    }

    /// # Safety
    /// That task was just popped, and its path's entries have `words` of arguments.
    #[inline(always)]
    pub unsafe fn read(&self, path: u32, index: u32, words: u32) -> (Link, Words) {
        // SAFETY: the entry was in its stack, and nothing has been written over it.
        let (link, arguments) = unsafe { self.entry(path, index, words) };
        (link.get(), arguments)
    }

    /// The link and arguments of the newest task of `path`, which stays where it is.
    ///
    /// # Safety
    /// The path has a task, and its entries have `words` of arguments.
    #[inline(always)]
    pub unsafe fn newest(&self, path: u32, words: u32) -> (Link, Words) {
        // SAFETY: the path exists, and that is the last of its entries.
        let (link, arguments) = unsafe { self.entry(path, self.lengths.get(path) - 1, words) };
        (link.get(), arguments)
    }

    /// Pushes one task on an empty stack. On one lane, `task` fills in its arguments, and gives its link.
    ///
    /// # Safety
    /// The program has that path, whose stack is empty and whose entries have `words` of arguments.
    #[inline(always)]
    pub unsafe fn push_only(&mut self, path: u32, words: u32, task: impl Fn(&mut Value) -> Link) {
        // SAFETY: every stack has room for one, and it is written before it is counted.
        unsafe {
            sys::first(1, |_| {
                let mut arguments = Value::EMPTY;
                self.write(path, 0, NewTask { link: task(&mut arguments), arguments: &arguments, words });
            });
            self.set_len(path, 1);
        }
        sys::sync();
    }

    /// Pushes one task for each of `lanes`. `task` fills in its arguments, and gives its link.
    ///
    /// The first lane's goes on top. Lanes come newest first, and a stack that buried deep tasks
    /// under shallow ones would walk the tree breadth first, in memory that grows with the work.
    ///
    /// # Safety
    /// Each lane's path exists and has room, and each task's parent counts it.
    #[inline(always)]
    pub unsafe fn push(&mut self, lanes: Mask, paths: &PerLane<u32>, mut task: impl FnMut(Lane, &mut Value) -> Link) {
        let mut indices = PerLane::new(|_| 0);
        by_path::<P>(Subset::of(lanes), paths, |path, lanes| {
            let mask = lanes.mask();
            // SAFETY: the path exists and has room. Nothing reads the new entries before they are written below.
            unsafe {
                let len = self.lengths.get(path) + mask.count_ones();
                lanes.ranked(mask, |lane, rank| indices[lane] = len - 1 - rank);
                self.set_len(path, len);
            }
        });
        sys::among(
            lanes,
            #[inline(always)]
            |lane| {
                let mut arguments = Value::EMPTY;
                let (link, words) = (task(lane, &mut arguments), P::List::arguments(paths[lane]).0);
                // SAFETY: the index is one of those just added to the lane's path.
                unsafe { self.write(paths[lane], indices[lane], NewTask { link, arguments: &arguments, words }) };
            },
        );
        sys::sync();
    }

    /// Pushes `width` children for each of `lanes`, whose `mask` it is, in a program of one path.
    ///
    /// Siblings go side by side: they then tend to finish in one batch, which frees their parent's
    /// frame soonest. The first goes on top if they are to run `in_order`, and else the last.
    ///
    /// # Safety
    /// The stack has room, and each child's parent counts it.
    #[inline(always)]
    pub unsafe fn push_siblings<'a>(
        &mut self,
        (lanes, mask): (Subset, Mask),
        (width, in_order): (u32, bool),
        child: impl Fn(Lane, usize) -> NewTask<'a>,
    ) {
        let len = self.len_of(0);
        lanes.ranked(
            mask,
            #[inline(always)]
            |lane, rank| {
                let first = len + width * rank;
                each_child(
                    width,
                    // SAFETY: the stack has room, and the rank gives each lane places of its own.
                    #[inline(always)]
                    |index| unsafe {
                        self.write(
                            0,
                            first + if in_order { width - 1 - index as u32 } else { index as u32 },
                            child(lane, index),
                        )
                    },
                );
            },
        );
        // SAFETY: all the new entries were written above.
        unsafe { self.set_len(0, len + width * mask.count_ones()) };
    }

    /// As [`push_siblings`](Self::push_siblings), for children of any paths, in order, and says how many there were.
    ///
    /// `left` has a byte for each of a lane's children: its path plus one, or zero if it does not exist.
    ///
    /// # Safety
    /// Those paths exist and have room, and each child's parent counts it.
    #[inline(always)]
    pub unsafe fn push_mixed_siblings<'a>(
        &mut self,
        (lanes, mut left): (Subset, PerLane<u32>),
        width: u32,
        child: impl Fn(Lane, usize) -> NewTask<'a>,
    ) -> u32 {
        let mut pushed = 0;
        while let pushing @ 1.. = sys::ballot(|lane| left[lane] != 0) {
            let paths = left.on(pushing.trailing_zeros());
            let code = paths >> (paths.trailing_zeros() & 24) & 0xff;
            let (mut offsets, mut total) = (PerLane::new(|_| 0), 0);
            each_child(
                width,
                #[inline(always)]
                |index| {
                    let these = sys::ballot(|lane| left[lane] >> (8 * index) & 0xff == code);
                    sys::each(|lane| offsets[lane] += lane.rank(these) + u32::from(lane.is_in(these)));
                    total += these.count_ones();
                },
            );
            // SAFETY: the code is that of some lane's child, whose path exists.
            let len = unsafe { self.lengths.get(code - 1) };
            sys::each(
                #[inline(always)]
                |lane| {
                    each_child(
                        width,
                        #[inline(always)]
                        |index| {
                            if lanes.has(lane) && left[lane] >> (8 * index) & 0xff == code {
                                offsets[lane] -= 1;
                                // SAFETY: the path has room, and the offsets give each child a place of its own.
                                unsafe { self.write(code - 1, len + offsets[lane], child(lane, index)) };
                                left[lane] &= !(0xff << (8 * index));
                            }
                        },
                    );
                },
            );
            pushed += total;
            // SAFETY: all the new entries were written above.
            unsafe { self.set_len(code - 1, len + total) };
        }
        pushed
    }
}
