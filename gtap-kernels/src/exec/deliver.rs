//! Passing on the results of the tasks of a batch that have finished.

use core::mem::ManuallyDrop;

use super::ending::Ending;
use super::outcome::Outcome;
use crate::abi::{Report, word_of};
use crate::run::Context;
use crate::store::{Completions, Frames, Link, Parent};
use crate::sys::{Address, Global, Number, Subset, Words};
use crate::task::{Encoder, Function, Tasks, Value, words_of};

/// Writes each result where its link says, and counts the child off its parent: at once if that is private. If there
/// is an `ending`, the counting is left to that.
///
/// # Safety
/// The outcome is that of a batch of `T`, and is delivered once. The ready lists and the completions have room.
#[inline(always)]
pub(super) unsafe fn deliver<P: Tasks, T: Function>(
    context: Context,
    frames: &mut Frames<P>,
    completions: &mut Completions<P>,
    mut ending: Option<&mut Ending>,
    outcome: &Outcome<'_>,
) {
    let (words, pool) = (const { words_of::<T::Output>() }, context.pool());
    let parent = |lane| outcome.held[lane].link.parent;
    let mut public = Subset::of(0);
    let last = outcome.done.filter(
        #[inline(always)]
        |lane| {
            // SAFETY: the filter runs only on lanes that are done.
            let (Link { parent, cell }, value) = (outcome.held[lane].link, unsafe { &outcome.state(lane).value });
            // SAFETY: a cell is this child's own place for its result, which its parent keeps until it resumes.
            unsafe {
                if T::LOOPED {
                    value.store_quads(pool.at(cell), words);
                } else if cell != 0 {
                    value.store(Words::new(pool.at(cell), words));
                }
            }
            if let Some(ending) = &mut ending {
                ending.add_parent(lane, parent);
                if !parent.is_private() {
                    // SAFETY: the value is the lane's result, of `T`, and its parent is public.
                    unsafe { write_public::<T>(pool, Link { parent, cell }, value) };
                }
            }
            public.insert_if(lane, !parent.is_private());
            let Some(frame) = frames.private(parent) else { return false };
            if !T::LOOPED && cell == 0 {
                // SAFETY: the link names this frame, and has no cell.
                value.store(unsafe { frame.landing(parent, words) });
            }
            ending.is_none() && frame.count_off()
        },
    );
    if ending.is_some() {
        return;
    }
    let any_public = public.mask() != 0;
    // SAFETY: those lanes each counted the last child off a private frame.
    unsafe { frames.make_ready(last, |lane| parent(lane).slot()) };
    if any_public {
        let counted = public.filter(
            #[inline(always)]
            |lane| {
                // SAFETY: the lane is done, so its state holds a result of `T`, and its parent is public.
                unsafe { write_public::<T>(pool, outcome.held[lane].link, &outcome.state(lane).value) };
                parent(lane).address() != 0
            },
        );
        // SAFETY: those parents are frames, and their children's results have all been written.
        unsafe { completions.push(counted, parent) };
    }
}

/// Writes a result that lands in a public frame, or goes to the host.
///
/// # Safety
/// `value` is the result of a task of `T` that had this `link`, whose parent is not private.
#[inline(always)]
unsafe fn write_public<T: Function>(pool: Global, Link { parent, cell }: Link, value: &Value) {
    if !T::LOOPED && parent == Parent::HOST {
        // SAFETY: the host becomes the result's owner. A run has one root, so only this lane writes these fields.
        unsafe {
            Encoder::report(&*ManuallyDrop::new(value.take::<T::Output>()), pool.at(word_of!(Report, result)));
            Number::new(pool.at(word_of!(Report, delivered))).set(1);
        }
    } else if parent.address() != 0 && !T::LOOPED && cell == 0 {
        // SAFETY: the frame still counts this child, so it is there, and the link names the child's own words of it.
        value
            .store(unsafe { Words::new(pool.at(parent.address() + parent.word()), const { words_of::<T::Output>() }) });
    }
}
