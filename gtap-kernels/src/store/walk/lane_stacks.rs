//! The newest entries of the walk that a worker is running: a short stack for each lane.

use core::marker::PhantomData;
use core::mem::ManuallyDrop;

use crate::abi::LANES;
use crate::sys::{self, Address, Lane, Local, Mask, Number, PerLane, Word, invariant};
use crate::task::{Children, Entry};

/// Each lane pushes and pops only its own stack, so a step needs no vote or barrier. A stack is a ring, so
/// that its oldest entry, which holds its largest subtree, can leave too.
///
/// Between the counts `oldest` and `next`, which wrap and are at most [`Entry::DEPTH`] apart, each place
/// holds an entry. The lanes' quads are interleaved, which keeps their accesses in different banks.
pub struct LaneStacks<I> {
    start: Local,
    oldest: PerLane<u32>,
    next: PerLane<u32>,
    entries: PhantomData<I>,
}

impl<I: Children> LaneStacks<I> {
    pub const DEPTH: u32 = Entry::<I>::DEPTH;

    /// # Safety
    /// `start` is aligned to four words, and [`Entry::STACKS_WORDS`] from there on are used only by this.
    #[inline(always)]
    pub unsafe fn new(start: Local) -> Self {
        Self { start, oldest: PerLane::new(|_| 0), next: PerLane::new(|_| 0), entries: PhantomData }
    }

    #[inline(always)]
    pub fn len(&self, lane: Lane) -> u32 {
        self.next[lane].wrapping_sub(self.oldest[lane])
    }

    /// The word at which a lane's place for `count` starts.
    #[inline(always)]
    fn place(lane: Lane, count: u32) -> u32 {
        LANES + (count % Self::DEPTH * Entry::<I>::QUADS * LANES + lane.index()) * 4
    }

    /// # Safety
    /// `place` came from [`place`](Self::place), and `quad` is one of an entry's.
    #[inline(always)]
    unsafe fn read(&self, place: u32, quad: u32) -> [Word; 4] {
        // SAFETY: the quad is aligned, and inside the stacks.
        unsafe { self.start.at(place).at(quad * 4 * LANES).read_quad() }
    }

    /// Adds a place to the lane's stack, and gives the function that writes its quads.
    ///
    /// # Safety
    /// The stack has room, and the function is called with each quad of an entry.
    #[inline(always)]
    pub(super) unsafe fn push_quads(&mut self, lane: Lane) -> impl Fn(u32, [Word; 4]) + use<I> {
        invariant!(self.len(lane) < Self::DEPTH, "a lane's stack is full");
        let place = self.start.at(Self::place(lane, self.next[lane]));
        self.next[lane] = self.next[lane].wrapping_add(1);
        // SAFETY: the place is free, and the quad is aligned and inside it.
        #[inline(always)]
        move |quad, words| unsafe { place.at(quad * 4 * LANES).write_quad(words) }
    }

    /// # Safety
    /// The lane's stack has room.
    #[inline(always)]
    pub unsafe fn push(&mut self, lane: Lane, entry: Entry<I>) {
        // SAFETY: there is room, and the entry writes all its quads.
        entry.into_quads(unsafe { self.push_quads(lane) });
    }

    /// The lane's newest entry.
    ///
    /// # Safety
    /// Its stack is not empty.
    #[inline(always)]
    pub unsafe fn pop(&mut self, lane: Lane) -> Entry<I> {
        invariant!(self.len(lane) > 0, "a lane's stack is empty");
        self.next[lane] = self.next[lane].wrapping_sub(1);
        let place = Self::place(lane, self.next[lane]);
        // SAFETY: the place held an entry, and has just left the stack.
        unsafe { Entry::from_quads(|quad| self.read(place, quad)) }
    }

    /// Removes the lane's oldest entry, and calls `write` with each of its quads.
    ///
    /// # Safety
    /// The stack is not empty.
    #[inline(always)]
    pub(super) unsafe fn move_oldest(&mut self, lane: Lane, write: impl Fn(u32, [Word; 4])) {
        invariant!(self.len(lane) > 0, "a lane's stack is empty");
        let place = Self::place(lane, self.oldest[lane]);
        self.oldest[lane] = self.oldest[lane].wrapping_add(1);
        // SAFETY: they are the quads of one of this lane's places.
        (0..Entry::<I>::QUADS).for_each(|quad| write(quad, unsafe { self.read(place, quad) }));
    }

    /// The lanes that have more than `kept` entries.
    #[inline(always)]
    pub fn longer_than(&self, kept: u32) -> Mask {
        sys::ballot(|lane| self.len(lane) > kept)
    }

    /// The lanes whose only entry can be divided.
    #[inline(always)]
    fn divisible(&self) -> Mask {
        sys::ballot(|lane| {
            let place = Self::place(lane, self.oldest[lane]);
            // SAFETY: the place holds an entry, whose copy is only looked at.
            self.len(lane) == 1
                && ManuallyDrop::new(unsafe { Entry::<I>::from_quads(|quad| self.read(place, quad)) }).places() > 1
        })
    }

    /// Has each lane whose only entry can be divided make two of it, with the later children in the older; if
    /// there are at `least` that many such lanes.
    #[inline(always)]
    pub fn halve(&mut self, least: u32) {
        let lanes = self.divisible();
        sys::among(if lanes.count_ones() < least { 0 } else { lanes }, |lane| {
            // SAFETY: the stack has one entry, which has several places, and room for two.
            unsafe {
                let mut earlier = self.pop(lane);
                let mut later = core::ptr::read(&earlier);
                earlier.keep_part(0, 1);
                later.keep_part(1, 1);
                self.push(lane, later);
                self.push(lane, earlier);
            }
        });
    }

    /// Has the `idle` lanes take parts of the other lanes' only entries, and says whether there were any to divide.
    #[inline(always)]
    pub fn divide(&mut self, idle: Mask) -> bool {
        let (givers, start) = (self.divisible(), self.start);
        if givers == 0 {
            return false;
        }
        // Each of `count` givers keeps the first part, and has a taker for every other.
        let count = givers.count_ones().min(idle.count_ones());
        let log = (1..=LANES.ilog2()).map(|log| u32::from((count << log) - count <= idle.count_ones())).sum::<u32>();
        // SAFETY: the stacks start with a word for each rank, and a taker reads only one that a giver wrote.
        let offer = |rank: u32| unsafe { Number::new(start.at(rank)) };
        sys::among(givers, |lane| offer(lane.rank(givers)).set(Self::place(lane, self.oldest[lane])));
        sys::sync();
        let mut parts = PerLane::uninit();
        let lanes = sys::ballot(|lane| {
            let (giver, part) = match lane.is_in(idle) {
                true => (lane.rank(idle) % count.max(1), 1 + lane.rank(idle) / count.max(1)),
                false => (lane.rank(givers), 0),
            };
            lane.is_in(idle | givers) && giver < count && part >> log == 0 && {
                let place = offer(giver).get();
                // SAFETY: the place holds an entry with several places. Each of its parts goes to one lane.
                unsafe { parts[lane].write(Entry::<I>::from_quads(|quad| self.read(place, quad))).keep_part(part, log) }
            }
        });
        sys::sync();
        sys::among(lanes, |lane| {
            self.next[lane] = self.oldest[lane];
            // SAFETY: the lane has made a part, which takes the place of the whole if it had that.
            unsafe { self.push(lane, parts[lane].assume_init_read()) };
        });
        true
    }

    /// Has lanes with no entry each take the oldest of a lane that has many, and gives those that still have none.
    #[inline(always)]
    pub fn even_out(&mut self) -> Mask {
        loop {
            let (idle, mut givers) = (!self.longer_than(0), self.longer_than(1));
            if idle == 0 || givers == 0 {
                return idle;
            }
            // The longest stacks hold the largest subtrees, and a lane that got a small one would soon be back.
            for kept in 2..Self::DEPTH {
                let longer = self.longer_than(kept);
                givers = if longer.count_ones() >= idle.count_ones() { longer } else { givers };
            }
            self.hand_over(givers, idle);
        }
    }

    /// Has each of the `idle` lanes take the oldest entry of one of the `givers`, as far as both go.
    #[inline(always)]
    fn hand_over(&mut self, givers: Mask, idle: Mask) {
        let (pairs, start) = (idle.count_ones().min(givers.count_ones()), self.start);
        // SAFETY: the stacks start with a word for each rank, and a taker reads only one that a giver wrote.
        let offer = |rank: u32| unsafe { Number::new(start.at(rank)) };
        sys::among(givers, |lane| {
            if lane.rank(givers) < pairs {
                offer(lane.rank(givers)).set(Self::place(lane, self.oldest[lane]));
                self.oldest[lane] = self.oldest[lane].wrapping_add(1);
            }
        });
        sys::sync();
        sys::among(idle, |lane| {
            if lane.rank(idle) < pairs {
                let place = offer(lane.rank(idle)).get();
                // SAFETY: that place's entry has left its stack for this lane alone, whose own stack is empty.
                unsafe { self.push(lane, Entry::from_quads(|quad| self.read(place, quad))) };
            }
        });
        sys::sync();
    }

    /// Has lanes that are not `busy` and have no entry take the last entries of those that are, and says whether any did.
    #[inline(always)]
    pub fn pass_on(&mut self, busy: Mask) -> bool {
        let holders = self.longer_than(0);
        let (givers, idle) = (holders & busy, !(holders | busy));
        if givers != 0 && idle != 0 {
            self.hand_over(givers, idle);
        }
        givers != 0 && idle != 0
    }
}
