//! A worker's unstarted tasks.

use super::lengths::{Lengths, by_list, known};
use super::link::{Entries, Link, LinkWords};
use crate::abi::worker::saved;
use crate::run::WorkerWords;
use crate::sys::{self, Address, Lane, Local, Mask, Number, PerLane, Subset, Words, invariant};
use crate::task::{MAX_WIDTH, Tasks, Value};

/// A stack of unstarted tasks for each list, newest last.
///
/// No stack is longer than the capacity. Each entry holds a link, by which its parent counts it, and then
/// the arguments of its path's function. On a shared stack its last word is its path.
pub struct Stacks<P> {
    first: Local,
    capacity: u32,
    lengths: Lengths<P>,
    /// The lists, modulo 32, whose last batch of starts had no children.
    leaf_lists: u32,
}

/// A task on its way to a stack.
pub struct NewTask<'a> {
    pub link: Link,
    pub path: u32,
    pub arguments: &'a Value,
    /// The words of those to keep: all of them, and no more than the path's stack has room for.
    pub words: u32,
}

/// Calls `f` for each possible child of a `join`, unrolled so that the children stay in registers.
#[gtap_macros::inlined]
pub fn each_child(width: u32, mut f: impl FnMut(usize)) {
    const { assert!(MAX_WIDTH == 4) };
    macro_rules! unrolled {
        ($($index:literal)*) => { $(if $index < width { f($index) })* };
    }
    unrolled!(0 1 2 3);
}

impl<P: Tasks> Stacks<P> {
    /// # Safety
    /// The worker's layout has room for `capacity` tasks on each stack from `first` on, and their lengths at `lengths`.
    #[inline(always)]
    pub(super) unsafe fn new(first: Local, capacity: u32, lengths: Local) -> Self {
        // SAFETY: the layout's lengths start as zero.
        Self { first, capacity, lengths: unsafe { Lengths::new(lengths) }, leaf_lists: 0 }
    }

    #[inline(always)]
    pub(super) fn take_addresses(&mut self, other: &Self) {
        (self.first, self.capacity) = (other.first, other.capacity);
    }

    #[inline(always)]
    pub(super) fn registers(&mut self, words: WorkerWords, mut f: impl FnMut(&mut u32, Number)) {
        self.lengths.registers(&mut f);
        if P::SHAPE.lists > 1 {
            f(&mut self.leaf_lists, words.at(saved::LEAF_LISTS));
        }
    }

    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The length of one stack, for a `list` that the compiler knows.
    #[inline(always)]
    pub fn len_of(&self, list: u32) -> u32 {
        self.lengths.of(list)
    }

    #[inline(always)]
    pub fn total(&self) -> u32 {
        self.lengths.total()
    }

    /// Whether a batch from `list` is likely to have children.
    #[inline(always)]
    pub fn spawns(&self, list: u32) -> bool {
        P::SHAPE.lists == 1 || self.leaf_lists >> (list % 32) & 1 == 0
    }

    #[inline(always)]
    pub fn note_spawned(&mut self, list: u32, any: bool) {
        if P::SHAPE.lists > 1 {
            self.leaf_lists = self.leaf_lists & !(1 << (list % 32)) | u32::from(!any) << (list % 32);
        }
    }

    #[inline(always)]
    fn address(&self, list: u32, index: u32) -> Local {
        let (words, before) = P::LISTS.entry(list);
        let first = self.capacity * (known::<P>(list) * P::SHAPE.link_words + before);
        self.first.at(first + index * (P::SHAPE.link_words + words))
    }

    /// The link, the first `words` of the arguments, and on a shared stack the path, of an entry.
    ///
    /// # Safety
    /// The program has that list, whose entries have room for those words, and `index` is below the capacity.
    #[inline(always)]
    unsafe fn entry(&self, list: u32, index: u32, words: u32) -> (LinkWords<P>, Words, Option<Number>) {
        let (is_shared, room) = (P::LISTS.is_shared(list), P::LISTS.entry(list).0);
        invariant!(list < P::SHAPE.lists && index < self.capacity, "stack {list} has no room for task {index}");
        invariant!(words + u32::from(is_shared) <= room, "stack {list} has smaller arguments");
        let entry = self.address(list, index);
        let arguments = entry.at(P::SHAPE.link_words);
        // SAFETY: the entry is inside its stack, and is a link followed by `room` words.
        unsafe {
            (
                LinkWords::new(entry),
                Words::new(arguments, words),
                is_shared.then(|| Number::new(arguments.at(room - 1))),
            )
        }
    }

    /// # Safety
    /// As for [`entry`](Self::entry), and it is the list of the task's path.
    #[gtap_macros::inlined]
    unsafe fn write(&self, list: u32, index: u32, task: NewTask<'_>) {
        // SAFETY: the place is free and in its stack, and a `NewTask` has no more words than that has room for.
        let (link, arguments, path) = unsafe { self.entry(list, index, task.words) };
        link.set(task.link);
        task.arguments.store_up_to(P::SHAPE.argument_words, arguments);
        if let Some(path) = path {
            path.set(task.path);
        }
    }

    /// # Safety
    /// The program has that list.
    #[inline(always)]
    pub(super) unsafe fn entries(&self, list: u32) -> Entries {
        let stride = P::SHAPE.link_words + P::LISTS.entry(list).0;
        // SAFETY: the list exists, and its stack holds that many complete entries.
        unsafe { Entries::new(self.address(list, 0), stride, self.lengths.get(list)) }
    }

    /// # Safety
    /// The program has that list, and the first `len` entries of its stack are complete.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, list: u32, len: u32) {
        invariant!(len <= self.capacity, "stack {list} has no room for {len} tasks");
        // SAFETY: the list exists.
        unsafe { self.lengths.set(list, len) };
    }

    /// Removes the newest `count` tasks of `path`, and gives the index of the first. They can be
    /// [read](Self::read) until the next push.
    ///
    /// # Safety
    /// The newest of its stack are that many on this path.
    #[inline(always)]
    pub unsafe fn pop(&mut self, path: u32, count: u32) -> u32 {
        // SAFETY: a path with tasks exists, and those that stay are untouched.
        unsafe {
            let first = self.lengths.get(P::LISTS.of(path)) - count;
            self.set_len(P::LISTS.of(path), first);
            first
        }
    }

    /// # Safety
    /// That task was just popped, and its path's entries have `words` of arguments.
    #[gtap_macros::inlined]
    pub unsafe fn read(&self, path: u32, index: u32, words: u32) -> (Link, Words) {
        // SAFETY: the entry was in its stack, and nothing has been written over it.
        let (link, arguments, own) = unsafe { self.entry(P::LISTS.of(path), index, words) };
        invariant!(own.is_none_or(|own| own.get() == path), "a task starts on another path");
        (link.get(), arguments)
    }

    /// The link and arguments of the newest task of `path`, which stays where it is.
    ///
    /// # Safety
    /// The path has a task, and its entries have `words` of arguments.
    #[inline(always)]
    pub unsafe fn newest(&self, path: u32, words: u32) -> (Link, Words) {
        // SAFETY: the path exists, and that is the last of its entries.
        unsafe { self.read(path, self.lengths.get(P::LISTS.of(path)) - 1, words) }
    }

    /// Pushes one task on an empty stack. On one lane, `task` fills in its arguments, and gives its link.
    ///
    /// # Safety
    /// The program has that path, whose stack is empty and whose entries have `words` of arguments.
    #[inline(always)]
    pub unsafe fn push_only(&mut self, path: u32, words: u32, task: impl Fn(&mut Value) -> Link) {
        // SAFETY: every stack has room for one, and it is written before it is counted.
        unsafe {
            // As a call, it would put the whole worker in local memory.
            sys::first(
                1,
                #[inline(always)]
                |_| {
                    let mut arguments = Value::EMPTY;
                    let link = task(&mut arguments);
                    self.write(P::LISTS.of(path), 0, NewTask { link, path, arguments: &arguments, words });
                },
            );
            self.set_len(P::LISTS.of(path), 1);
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
        let (mut indices, lists) = (PerLane::new(|_| 0), PerLane::new(|lane| P::LISTS.of(paths[lane])));
        by_list::<P>(Subset::of(lanes), &lists, |list, lanes| {
            let mask = lanes.mask();
            // SAFETY: the stack exists and has room. Nothing reads the new entries before they are written below.
            unsafe {
                let len = self.lengths.get(list) + mask.count_ones();
                lanes.ranked(mask, |lane, rank| indices[lane] = len - 1 - rank);
                self.set_len(list, len);
            }
        });
        sys::among(
            lanes,
            #[inline(always)]
            |lane| {
                let mut arguments = Value::EMPTY;
                let (link, path) = (task(lane, &mut arguments), paths[lane]);
                let task = NewTask { link, path, arguments: &arguments, words: P::LISTS.argument_words(path) };
                // SAFETY: the index is one of those just added to the lane's stack.
                unsafe { self.write(lists[lane], indices[lane], task) };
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
    /// `left` has a byte for each of a lane's children: its list plus one, or zero if it does not exist.
    ///
    /// # Safety
    /// Those lists exist and have room, and each child's parent counts it.
    #[inline(always)]
    pub unsafe fn push_mixed_siblings<'a>(
        &mut self,
        (lanes, mut left): (Subset, PerLane<u32>),
        width: u32,
        child: impl Fn(Lane, usize) -> NewTask<'a>,
    ) -> u32 {
        let mut pushed = 0;
        while let pushing @ 1.. = sys::ballot(|lane| left[lane] != 0) {
            let lists = left.on(pushing.trailing_zeros());
            let code = lists >> (lists.trailing_zeros() & 24) & 0xff;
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
            // SAFETY: the code is that of some lane's child, whose list exists.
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
                                // SAFETY: the list has room, and the offsets give each child a place of its own.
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
