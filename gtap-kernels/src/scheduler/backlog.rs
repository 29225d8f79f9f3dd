//! Packets: published entries of one stack, in a block of the pool.
//!
//! A worker keeps the packets that it has published in a list of its own. It takes back the newest
//! when it runs short, and gives the oldest, which hold the largest subtrees, to idle workers.

use super::tier::Stack;
use super::{Ended, Worker};
use crate::pool::{self, Class};
use crate::program::Tasks;
use crate::range::Range;
use crate::sys::{self, Global, LANES, PerLane, Word};

/// The words of a packet: `maker << 14 | stack << 6 | entries`, its neighbours, then the entries.
const LABEL: u32 = 0;
const OLDER: u32 = 1;
const NEWER: u32 = 2;
const ENTRIES: u32 = 4;
/// Words that a lane moves together, so that their loads overlap.
const AT_ONCE: u32 = 4;

/// What to hand to idle workers.
#[derive(Clone, Copy)]
pub enum Gift {
    /// The oldest packet of the backlog.
    Oldest,
    /// At most this many pieces of the oldest range, whose parent is public.
    Pieces(u32),
}

/// A doubly linked list that only its worker touches.
pub struct Backlog {
    oldest: u32,
    newest: u32,
    len: u32,
}

impl Backlog {
    pub const EMPTY: Self = Self { oldest: 0, newest: 0, len: 0 };

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    fn push(&mut self, pool: Global, packet: u32) {
        if self.is_empty() {
            self.oldest = packet;
        } else {
            sys::first(1, |_| {
                pool.set(self.newest + NEWER, packet);
                pool.set(packet + OLDER, self.newest);
            });
        }
        self.newest = packet;
        self.len += 1;
        sys::sync();
    }

    /// Removes the packet at `end`, which becomes its neighbour on the side `inward`.
    #[inline(always)]
    fn pop(len: &mut u32, end: &mut u32, pool: Global, inward: u32) -> u32 {
        let packet = *end;
        *len -= 1;
        if *len > 0 {
            *end = pool.get(packet + inward);
        }
        packet
    }

    #[inline(always)]
    pub fn pop_newest(&mut self, pool: Global) -> u32 {
        Self::pop(&mut self.len, &mut self.newest, pool, OLDER)
    }

    #[inline(always)]
    fn pop_oldest(&mut self, pool: Global) -> u32 {
        Self::pop(&mut self.len, &mut self.oldest, pool, NEWER)
    }
}

#[inline(always)]
fn class_of(words: u32) -> Class {
    Class::holding((ENTRIES + words).into())
}

/// Copies `words` with all lanes, in rising order, so the target may overlap the source from below.
#[inline(always)]
fn copy(words: u32, read: impl Fn(u32) -> Word, write: impl Fn(u32, Word)) {
    for base in (0..words).step_by((AT_ONCE * LANES) as usize) {
        let index = |lane: sys::Lane, step: usize| base + step as u32 * LANES + lane.index();
        let values: PerLane<[Word; AT_ONCE as usize]> = PerLane::new(|lane| {
            core::array::from_fn(
                |step| if index(lane, step) < words { read(index(lane, step)) } else { Word::uninit() },
            )
        });
        sys::sync();
        sys::each(|lane| {
            for step in (0..AT_ONCE as usize).filter(|&step| index(lane, step) < words) {
                write(index(lane, step), values[lane][step]);
            }
        });
    }
    sys::sync();
}

impl<P: Tasks> Worker<P> {
    /// Allocates a packet on the calling lane; zero if the pool is spent.
    #[inline(always)]
    fn new_packet(&self, stack: Stack, count: u32, stride: u32) -> u32 {
        let packet = pool::try_allocate(self.context, class_of(count * stride));
        if packet != 0 {
            self.context.pool.set(packet + LABEL, self.context.worker() << 14 | stack.0 << 6 | count);
        }
        packet
    }

    /// Moves the oldest `count` entries of `stack`, whose parents are public, to the backlog.
    #[inline(always)]
    pub(super) fn pack(&mut self, stack: Stack, count: u32) -> Result<(), Ended> {
        let (pool, (oldest, stride, len)) = (self.context.pool, self.tier.stack(stack));
        let packet = sys::leader(|| self.new_packet(stack, count, stride));
        if packet == 0 {
            return Err(Ended);
        }
        sys::sync();
        let words = count * stride;
        copy(words, |word| oldest.at(word).word(), |word, value| pool.set_word(packet + ENTRIES + word, value));
        copy(
            len * stride - words,
            |word| oldest.at(words + word).word(),
            |word, value| oldest.at(word).set_word(value),
        );
        self.tier.set_len(stack, len - count);
        self.backlog.push(pool, packet);
        Ok(())
    }

    /// Pushes a packet's entries on their stack, which holds less than a batch, and frees it.
    #[inline(always)]
    pub(super) fn unpack(&mut self, packet: u32) {
        let pool = self.context.pool;
        let label = pool.get(packet + LABEL);
        let (stack, count) = (Stack(label >> 6 & 0xff), label & 0x3f);
        if label >> 14 != self.context.worker() {
            self.counts.steals += 1;
            self.recorder.note_stolen();
        }
        let (oldest, stride, len) = self.tier.stack(stack);
        let top = oldest.at(len * stride);
        copy(count * stride, |word| pool.word(packet + ENTRIES + word), |word, value| top.at(word).set_word(value));
        self.tier.set_len(stack, len + count);
        sys::first(1, |_| pool::free(self.context, packet, class_of(count * stride)));
    }

    #[inline(always)]
    pub(super) fn give(&mut self, gift: Gift) -> Result<(), Ended> {
        let (packets, count) = match gift {
            Gift::Pieces(most) if P::SHAPE.ranges != 0 => self.cut_oldest_range(most)?,
            _ => {
                let packet = self.backlog.pop_oldest(self.context.pool);
                (PerLane::new(|_| packet), 1)
            }
        };
        let context = self.context;
        let demand = self.exchange.give(&packets, count, || context.has_ended());
        self.heed(demand);
        Ok(())
    }

    /// Cuts the oldest range into whole batches: a piece for this worker, and `most` or fewer packets.
    #[inline(always)]
    fn cut_oldest_range(&mut self, most: u32) -> Result<(PerLane<u32>, u32), Ended> {
        let range = Range::read(self.tier.range(0));
        let batches = (range.end - range.next).div_ceil(P::SHAPE.batch);
        let share = batches.div_ceil(most + 1);
        let (size, count) = (share * P::SHAPE.batch, batches.div_ceil(share) - 1);
        let mut packets = PerLane::new(|_| 1);
        sys::sync();
        sys::first(count, |lane| {
            let next = range.next + (lane.index() + 1) * size;
            let packet = self.new_packet(Stack::RANGES, 1, Range::WORDS);
            if packet != 0 {
                let piece = Range { next, end: range.end.min(next + size), ..range };
                (0..)
                    .zip(piece.words())
                    .for_each(|(word, value)| self.context.pool.set(packet + ENTRIES + word, value));
            }
            packets[lane] = packet;
        });
        sys::first(1, |_| self.tier.range(0).at(Range::END).set(range.next + size));
        if sys::ballot(|lane| packets[lane] == 0) == 0 { Ok((packets, count)) } else { Err(Ended) }
    }
}
