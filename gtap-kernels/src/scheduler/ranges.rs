//! Turning ranges, and detached children, into tasks, a batch at a time.

use super::Worker;
use super::link::{Link, Parent};
use crate::abi::worker;
use crate::pool::{self, Class};
use crate::port::Value;
use crate::program::{List, Tasks};
use crate::range::Range;
use crate::sys::{self, LANES, Lane, Mask, PerLane, Word};
use crate::wait::{DETACHED_ARGUMENTS, DETACHED_NEXT, DETACHED_PATH, DETACHED_SIZE};

/// A task on its way from the pool to a stack.
#[derive(Clone, Copy)]
struct Arrival {
    link: Link,
    /// The address of its arguments, and how many words they take.
    arguments: u32,
    words: u32,
    /// For a task of a loop, its number. Its link then names the loop's block, where its arguments stay.
    number: Option<u32>,
}

impl Arrival {
    const NONE: Self = Self { link: Link { parent: Parent::NOBODY, cell: 0 }, arguments: 0, words: 0, number: None };
}

impl<P: Tasks> Worker<P> {
    /// Takes a batch of children from the newest ranges; or, if they are `too_many`, says so.
    #[inline]
    pub(super) fn expand(&mut self, too_many: u32) -> bool {
        let (batch, ranges) = (P::SHAPE.batch, self.tier.ranges);
        let newest = |depth: u32| self.tier.range(ranges - 1 - depth);
        let sizes =
            PerLane::new(
                |lane| if lane.index() < ranges { Range::len_at(newest(lane.index())).min(2 * batch) } else { 0 },
            );
        let ends = sys::running_sum(&sizes);
        let starts = PerLane::new(|lane| ends[lane] - sizes[lane]);
        let total = ends.on(LANES - 1);
        if total >= too_many {
            return true;
        }
        let count = total.min(batch);

        // Child `c` belongs to the first range whose running total is above `c`.
        let mut depths = PerLane::new(|_| 0);
        for bit in 0..LANES.ilog2() {
            let step = (LANES / 2) >> bit;
            let end = ends.gather(|lane| depths[lane] + step - 1);
            sys::each(|lane| depths[lane] += if end[lane] <= lane.index() { step } else { 0 });
        }
        let offsets = starts.gather(|lane| depths[lane]);
        let (mut paths, mut arrivals) = (PerLane::new(|_| 0), PerLane::new(|_| Arrival::NONE));
        sys::first(count, |lane| {
            let range = Range::read(newest(depths[lane]));
            (paths[lane], arrivals[lane]) = self.child_of(range, range.next + lane.index() - offsets[lane]);
        });
        sys::sync();

        let used_up = sys::ballot(|lane| lane.index() < ranges && ends[lane] <= batch).count_ones();
        sys::each(|lane| {
            if lane.index() == used_up && used_up < ranges {
                let next = newest(used_up).at(Range::NEXT);
                next.set(next.get() + batch - starts[lane]);
            }
        });
        self.tier.ranges -= used_up;
        self.receive(sys::lowest(count), &paths, &arrivals);
        false
    }

    /// The path of child `number` of `range`, and where its arguments are.
    #[inline(always)]
    fn child_of(&self, Range { parent, block, form, .. }: Range, number: u32) -> (u32, Arrival) {
        let (pool, parent) = (self.context.pool, Parent(parent));
        if let Some(path) = form.loop_path() {
            return (path, Arrival { link: Link { parent, cell: block }, number: Some(number), ..Arrival::NONE });
        }
        let (entry, words) = if P::SHAPE.is_block_mode() {
            (pool.get(block + 2 * number), pool.get(block + 2 * number + 1))
        } else {
            (block + number * form.stride(), form.stride() - 1)
        };
        let path = if P::SHAPE.paths > 1 { pool.get(entry) } else { 0 };
        (path, Arrival { link: Link { parent, cell: entry + 1 }, arguments: entry + 1, words, number: None })
    }

    #[inline(always)]
    fn receive(&mut self, lanes: Mask, paths: &PerLane<u32>, arrivals: &PerLane<Arrival>) {
        let pool = self.context.pool;
        self.recorder.note_created(lanes.count_ones());
        self.tier.push_tasks(
            lanes,
            paths,
            #[inline(always)]
            |lane, task| {
                let (Arrival { link, arguments, words, number }, mut value) = (arrivals[lane], Value::EMPTY);
                for word in 0..P::SHAPE.argument_words {
                    value.0[word as usize] = if word < words { pool.at(arguments).word(word) } else { Word::uninit() };
                }
                value.0[0] = number.map_or(value.0[0], Word::new);
                link.write(&P::SHAPE, task);
                value.store_some(
                    task.at(P::SHAPE.link_words),
                    P::List::arguments(paths[lane]).0,
                    P::SHAPE.argument_words,
                );
            },
        );
    }

    #[inline(always)]
    fn chain(&self, lane: Lane) -> sys::Local {
        self.context.local.at(worker::DETACHED + lane.index())
    }

    /// The chains of detached children that are not empty.
    #[inline(always)]
    fn detached_chains(&self) -> Mask {
        sys::ballot(|lane| self.chain(lane).get() != 0)
    }

    /// Takes the newest child of each chain, up to a batch.
    #[inline(always)]
    pub(super) fn adopt_detached(&mut self) {
        let (context, chains) = (self.context, self.detached_chains());
        let lanes = if P::SHAPE.is_block_mode() { chains & chains.wrapping_neg() } else { chains };
        let (mut paths, mut arrivals) = (PerLane::new(|_| 0), PerLane::new(|_| Arrival::NONE));
        sys::among(lanes, |lane| {
            let entry = self.chain(lane).get();
            paths[lane] = context.pool.at(entry).get(DETACHED_PATH);
            arrivals[lane] = Arrival {
                arguments: entry + DETACHED_ARGUMENTS,
                words: context.pool.at(entry).get(DETACHED_SIZE),
                ..Arrival::NONE
            };
            self.chain(lane).set(context.pool.at(entry).get(DETACHED_NEXT));
        });
        sys::first(1, |_| _ = context.local.at(worker::UNADOPTED).add(lanes.count_ones().wrapping_neg()));
        self.receive(lanes, &paths, &arrivals);
        sys::among(lanes, |lane| {
            let Arrival { arguments, words, .. } = arrivals[lane];
            pool::free(context, arguments - DETACHED_ARGUMENTS, Class::holding((DETACHED_ARGUMENTS + words).into()));
        });
    }
}
