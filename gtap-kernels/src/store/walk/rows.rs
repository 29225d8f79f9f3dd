//! The older entries of a walk: *rows* of up to 32, each in a block of the pool.

use core::marker::PhantomData;

use super::lane_stacks::LaneStacks;
use crate::pool::{self, Class};
use crate::run::{Context, Ended};
use crate::store::link::{Link, Parent};
use crate::store::stacks::Stacks;
use crate::sys::{self, Address, Global, Mask, Numbers, PerLane, Word};
use crate::task::{Children, Entry, Tasks, Walk};

/// The words of a row: its neighbours, its entries now and when it was made, then what a task needs to take it
/// up: the shared walk, and the path and link of its task. The entries follow.
const OLDER: u32 = 0;
const NEWER: u32 = 1;
const LEN: u32 = 2;
const ROOM: u32 = 3;
const WALK: u32 = 4;
const PATH: u32 = 5;
const PARENT: u32 = 6;
const CELL: u32 = 7;
const ENTRIES: u32 = 8;

/// Set in the address of a row, to tell it from a packet's or a cut's.
const ROW: u32 = 2;

/// # Safety
/// This worker owns the row.
#[inline(always)]
unsafe fn fields(context: Context, row: u32) -> Numbers<ENTRIES, Global> {
    // SAFETY: a row's block starts with these words, each of which is read only after it was written.
    unsafe { Numbers::new(context.pool().at(row)) }
}

/// A ring of rows that only this worker can reach. The one after the newest is the oldest.
///
/// A row is empty only if it was given so, to a piece that has the [`Frontier`](super::Frontier) to draw from.
pub struct Rows<I> {
    context: Context,
    /// Zero if there is none.
    newest: u32,
    entries: PhantomData<I>,
}

impl<I: Children> Rows<I> {
    const WORDS: u32 = 4 * Entry::<I>::QUADS;

    /// # Safety
    /// `newest` is zero, or the newest of a ring of rows of this walk that nobody else has.
    #[inline(always)]
    pub unsafe fn new(context: Context, newest: u32) -> Self {
        Self { context, newest, entries: PhantomData }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.newest == 0
    }

    #[inline(always)]
    fn class(room: u32) -> Class {
        Class::holding((ENTRIES + room * Self::WORDS).into())
    }

    #[inline(always)]
    fn fields(&self, row: u32) -> Numbers<ENTRIES, Global> {
        // SAFETY: each caller has the row from the ring, or has just made it.
        unsafe { fields(self.context, row) }
    }

    /// The address of the [`SharedWalk`](super::SharedWalk) of a ring that was [left](Self::leave) or given.
    #[inline(always)]
    pub fn walk(&self) -> u32 {
        if self.is_empty() { 0 } else { self.fields(self.newest).get(WALK) }
    }

    /// Deals the oldest entry of each of `lanes` among `count` new rows, which the first lanes get. Each is a ring of one.
    ///
    /// # Safety
    /// Each of those lanes has an entry, and `count` is from one to their number. A resumable walk may also
    /// name no lane, and then gets up to 32 empty rows.
    #[inline(always)]
    pub unsafe fn deal<W: Walk>(
        &self,
        stacks: &mut LaneStacks<I>,
        lanes: Mask,
        count: u32,
    ) -> Result<PerLane<u32>, Ended> {
        // Saying so spares the divisions a test.
        let count = count.max(1);
        let rows = PerLane::new(|lane| {
            if lane.index() >= count {
                return 1;
            }
            let len = if W::RESUMABLE && lanes == 0 { 0 } else { (lanes.count_ones() - lane.index()).div_ceil(count) };
            let row = pool::try_allocate(self.context, Self::class(len));
            if row != 0 {
                let fields = self.fields(row);
                fields.set(OLDER, row);
                fields.set(NEWER, row);
                fields.set(LEN, len);
                fields.set(ROOM, len);
            }
            row
        });
        if sys::ballot(|lane| rows[lane] == 0) != 0 {
            return Err(Ended);
        }
        sys::sync();
        let targets = rows.gather(|lane| lane.rank(lanes) % count);
        sys::among(lanes, |lane| {
            let entry = self.context.pool().at(targets[lane] + ENTRIES + lane.rank(lanes) / count * Self::WORDS);
            // SAFETY: the lane has an entry, and its row was made with an aligned place for each that it is dealt.
            unsafe { stacks.move_oldest(lane, |quad, words| entry.at(4 * quad).write_quad(words)) };
        });
        sys::sync();
        Ok(rows)
    }

    /// Makes `row` the newest.
    ///
    /// # Safety
    /// [`deal`](Self::deal) gave it, and it goes nowhere else.
    #[inline(always)]
    pub unsafe fn push(&mut self, row: u32) {
        sys::first((!self.is_empty()).into(), |_| {
            let oldest = self.fields(self.newest).get(NEWER);
            self.fields(row).set(OLDER, self.newest);
            self.fields(row).set(NEWER, oldest);
            self.fields(self.newest).set(NEWER, row);
            self.fields(oldest).set(OLDER, row);
        });
        self.newest = row;
        sys::sync();
    }

    /// Takes one of the ring's rows out, and leaves it a ring of one.
    #[inline(always)]
    fn unlink(&mut self, row: u32) {
        let (older, newer) = (self.fields(row).get(OLDER), self.fields(row).get(NEWER));
        sys::sync();
        sys::first((older != row).into(), |_| {
            self.fields(older).set(NEWER, newer);
            self.fields(newer).set(OLDER, older);
            self.fields(row).set(OLDER, row);
            self.fields(row).set(NEWER, row);
        });
        if row == self.newest {
            self.newest = if older == row { 0 } else { older };
        }
        sys::sync();
    }

    /// Takes out the oldest row, which holds the largest subtrees.
    #[inline(always)]
    pub fn pop_oldest(&mut self) -> Option<u32> {
        let oldest = (!self.is_empty()).then(|| self.fields(self.newest).get(NEWER))?;
        self.unlink(oldest);
        Some(oldest)
    }

    /// Gives each of the `idle` lanes an entry of the newest row, as far as it has any.
    ///
    /// # Safety
    /// There is a row, and those lanes' stacks are empty.
    #[inline(always)]
    pub unsafe fn refill(&mut self, stacks: &mut LaneStacks<I>, idle: Mask) {
        let (row, fields) = (self.newest, self.fields(self.newest));
        let (len, room) = (fields.get(LEN), fields.get(ROOM));
        let left = len.saturating_sub(idle.count_ones());
        sys::among(idle, |lane| {
            if left + lane.rank(idle) < len {
                let entry = self.context.pool().at(row + ENTRIES + (left + lane.rank(idle)) * Self::WORDS);
                // SAFETY: the row has that entry, which goes to this lane alone and is cut from the row below.
                unsafe { stacks.push(lane, Entry::from_quads(|quad| entry.at(4 * quad).read_quad())) };
            }
        });
        if left > 0 {
            return fields.set_together([(LEN, left)]);
        }
        self.unlink(row);
        // SAFETY: the row has left the ring, every lane has read it, and it was made for this many entries.
        sys::first(1, |_| unsafe { pool::free(self.context, row, Self::class(room)) });
    }

    /// Gives the ring up, as the address from which a task can take up `walk` again.
    #[inline(always)]
    pub fn leave(self, walk: u32) -> u32 {
        if !self.is_empty() {
            self.fields(self.newest).set_together([(WALK, walk)]);
        }
        self.newest
    }
}

/// Makes a row into a gift, which its taker runs as a task on `path`.
///
/// # Safety
/// This worker owns the row, which is a ring of one, and the link's parent is not private.
#[inline(always)]
pub unsafe fn gift_of(context: Context, row: u32, walk: u32, path: u32, link: Link) -> u32 {
    // SAFETY: the row is still this worker's.
    let fields = unsafe { fields(context, row) };
    fields.set(WALK, walk);
    fields.set(PATH, path);
    fields.set(PARENT, link.parent.0);
    fields.set(CELL, link.cell);
    row | ROW
}

/// Whether what came from the exchange is a row.
#[inline(always)]
pub fn is_row(gift: u32) -> bool {
    gift & ROW != 0
}

/// Pushes the task that takes up a row.
///
/// # Safety
/// The exchange gave this worker the row, and each stack has room.
#[inline(always)]
pub unsafe fn receive_row<P: Tasks>(context: Context, stacks: &mut Stacks<P>, gift: u32) {
    // SAFETY: the row is this worker's now.
    let (row, fields) = (gift - ROW, unsafe { fields(context, gift - ROW) });
    let (path, link) = (fields.get(PATH), Link { parent: Parent(fields.get(PARENT)), cell: fields.get(CELL) });
    // SAFETY: `gift_of` wrote one of this program's paths. Its parent counts the walk, and the walk counts this piece.
    unsafe {
        stacks.push(1, &PerLane::new(|_| path), |_, arguments| {
            arguments.0[0] = Word::new(row);
            link
        });
    }
}
