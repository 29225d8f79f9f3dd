//! A run-time number of children.

use core::marker::PhantomData;

use super::Taskwait;
use super::results::Results;
use crate::abi::GRANULE_WORDS;
use crate::pool::Owned;
use crate::run;
use crate::sys::{Address, Word, Words};
use crate::task::sealed::Sealed;
use crate::task::{Call, Data, Form, Function, Mode, Port, SameMode, Task, Tasks, ThreadMode, Value, Wait};
use crate::task::{look_up_path, words_of};
use crate::tuning::FIRST_GROUP_ENTRIES;

/// Children that start together, when the group's [`taskwait`](Group::taskwait) is awaited.
///
/// They may be calls of different functions, if all return `R`. A group that is dropped or leaked
/// runs none of them, which is why they can borrow for `'a`.
///
/// In a block task or a warp task each thread has its own group, and gets its own children's results; every thread
/// must await the same `taskwait`, even with no children.
///
/// ```
/// use gtap_kernels::{Group, task};
///
/// /// Counts the ways to write `n` as an ordered sum.
/// #[task]
/// async fn sums(n: u32) -> u64 {
///     let mut children = Group::new();
///     for rest in 1..n {
///         children.spawn(sums(rest));
///     }
///     1 + children.taskwait().await.sum::<u64>()
/// }
/// ```
#[must_use = "the children start only when `taskwait()` is awaited"]
pub struct Group<'a, R = (), M = ThreadMode> {
    entries: Entries,
    /// Invariant, so that `'a` cannot shrink to let in a borrow that ends before the wait.
    marker: Invariant<&'a (R, M)>,
}

type Invariant<T> = PhantomData<fn(T) -> T>;

/// `len` entries of `stride` words: a path, then arguments or a result.
pub struct Entries {
    block: Owned,
    len: u32,
    stride: u32,
}

/// The stride of entries of that many `words`. Lanes write to different lines, so each store of a warp's takes a turn
/// for each lane, whatever its width.
const fn stride_for(words: u32) -> u32 {
    if words > 2 { words.next_multiple_of(4) } else { words }
}

impl Entries {
    /// Moves the entries to a block with room for one more of `stride` words.
    #[inline(always)]
    fn grow(&mut self, stride: u32) {
        let block = Owned::new(FIRST_GROUP_ENTRIES.max(u64::from(self.len) + 1) * u64::from(stride));
        // SAFETY: the old block holds the entries, the new one was made for more, and strides only grow.
        unsafe { copy(self.block.at(), self.stride, block.at(), stride, self.len) };
        (self.block, self.stride) = (block, stride);
    }
}

/// # Safety
/// They are two blocks of the caller's, each with room for `len` entries of its stride, and the second
/// stride is not the smaller.
#[inline(never)]
unsafe fn copy(from: u32, from_stride: u32, to: u32, to_stride: u32, len: u32) {
    let pool = run::pool();
    // SAFETY: each call below names words of those entries.
    let words = |at, len| unsafe { Words::new(pool.at(at), len) };
    if from_stride == to_stride {
        // A granule's loads go out together: one lane's copy is bound by their latency.
        for base in (0..len * to_stride).step_by(GRANULE_WORDS as usize) {
            let (from, to) = (pool.at(from + base), pool.at(to + base));
            // SAFETY: both granules are the caller's, and are aligned.
            unsafe {
                let quads = [from.read_quad(), from.at(4).read_quad(), from.at(8).read_quad(), from.at(12).read_quad()];
                (0..4).for_each(|quad| to.at(4 * quad).write_quad(quads[quad as usize]));
            }
        }
    } else {
        for entry in 0..len {
            for word in 0..from_stride {
                words(from + entry * from_stride + word, 1).copy_to(words(to + entry * to_stride + word, 1));
            }
        }
    }
}

impl<'a, R: Data, M: Mode> Group<'a, R, M> {
    /// A group with no children.
    #[inline(always)]
    pub fn new() -> Self {
        Self { entries: Entries { block: Owned::NONE, len: 0, stride: 0 }, marker: PhantomData }
    }

    /// Adds a child.
    ///
    /// # Panics
    /// On the host, outside a task.
    #[inline(always)]
    #[track_caller]
    pub fn spawn<T: Task<Output = R, Mode = M> + 'a>(&mut self, call: Call<T>) {
        let path = look_up_path::<T>(call.queue);
        let entries = &mut self.entries;
        let stride = const { stride_for(1 + words_of::<T>()) }.max(const { stride_for(1 + words_of::<R>()) });
        if entries.stride == 0 {
            // Its size is a constant, which saves most of the allocator's arithmetic.
            let block = Owned::new(FIRST_GROUP_ENTRIES * u64::from(stride));
            core::mem::forget(core::mem::replace(entries, Entries { block, len: 0, stride }));
        } else if stride > entries.stride || (entries.len + 1) * entries.stride > entries.block.class().words() {
            core::hint::cold_path();
            entries.grow(stride.max(entries.stride));
        }
        let (pool, entry) = (run::pool(), entries.block.at() + entries.len * entries.stride);
        let (words, mut arguments) = (const { 1 + words_of::<T>() }, Value::EMPTY);
        arguments.put(call.task);
        let word = |index: u32| {
            if index == 0 { Word::new(path) } else { *arguments.0.get(index as usize - 1).unwrap_or(&Word::uninit()) }
        };
        // SAFETY: the group's block now has room for one more entry, of a path and these arguments. One of more than two
        // words is aligned and padded to whole fours.
        unsafe {
            if words <= 2 {
                Words::new(pool.at(entry), words).write(|index| Some(word(index)));
            } else {
                for first in (0..words).step_by(4) {
                    pool.at(entry).at(first).write_quad([
                        word(first),
                        word(first + 1),
                        word(first + 2),
                        word(first + 3),
                    ]);
                }
            }
        }
        entries.len += 1;
    }

    /// The number of children.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.entries.len as usize
    }

    /// Whether there are no children.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.entries.len == 0
    }

    /// Starts the children and waits for all of them. Awaiting it gives their [`Results`].
    #[inline(always)]
    pub fn taskwait(self) -> Taskwait<Spawned<'a, R, M>> {
        Taskwait::new(Spawned(self))
    }
}

impl<R: Data, M: Mode> Default for Group<'_, R, M> {
    fn default() -> Self {
        Self::new()
    }
}

/// A group that takes no more children.
pub struct Spawned<'a, R, M>(Group<'a, R, M>);

impl<R, M> Sealed for Spawned<'_, R, M> {}

// SAFETY: each child writes its own entry.
unsafe impl<R: Data, M: Mode + SameMode<M>> Wait for Spawned<'_, R, M> {
    type Output = Results<R>;
    type Mode = M;
    /// The block, packed; the number of entries; their stride.
    type Landing = [u32; 3];
    const WIDTH: u32 = 0;
    const OWN_LANDING: bool = true;

    #[inline(always)]
    unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, landing: *mut [u32; 3]) {
        let Entries { block, len, stride } = self.0.entries;
        // SAFETY: `spawn` laid out the block in this form, and the landing is valid room in the future.
        unsafe {
            port.range(len, block.at(), Form::of_group(stride));
            landing.write([block.into_word(), len, stride]);
        }
    }

    #[inline(always)]
    unsafe fn collect<T: Function>(landing: *mut [u32; 3]) -> Results<R> {
        // SAFETY: `submit` wrote the landing, and each child has put its result after its path.
        unsafe {
            let [block, len, stride] = landing.read();
            let block = Owned::from_word(block);
            let first = block.at() + 1;
            Results::new(block, first, stride, len, false)
        }
    }
}
