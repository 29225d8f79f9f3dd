//! Packets: published entries of one stack, in a block of the pool.
//!
//! A worker keeps the packets that it has published in a list of its own. It takes back the newest
//! when it runs short, and gives the oldest, which hold the largest subtrees, to idle workers.

use super::ledger::{Count, Note};
use super::publish::Publish;
use super::tier::Stack;
use super::{Ended, Worker};
use crate::pool::{self, Class};
use crate::program::Tasks;

use crate::sys::{self, LANES, PerLane, Word};

/// The words of a packet: `maker << 14 | stack << 6 | entries`, its neighbours, then the entries.
const LABEL: u32 = 0;
const OLDER: u32 = 1;
const NEWER: u32 = 2;
const ENTRIES: u32 = 4;
/// Words that a lane moves together, so that their loads overlap.
const AT_ONCE: u32 = 4;

/// The oldest entries of a stack: `packets` lots of `each`, at most 32 in all.
#[derive(Clone, Copy)]
pub struct Parcel {
    pub stack: Stack,
    pub each: u32,
    pub packets: u32,
}

impl Parcel {
    #[inline(always)]
    pub fn one(stack: Stack, each: u32) -> Self {
        Self { stack, each, packets: 1 }
    }
}

/// What leaves the private tier, and for where.
#[derive(Clone, Copy)]
pub enum Share {
    /// One packet, for the backlog.
    Spill(Parcel),
    /// Every frame that has unfinished children, to the pool.
    SpillFrames,
    /// Packets for idle workers.
    Give(Parcel),
    /// The oldest packet of the backlog, for an idle worker.
    Backlog,
    /// Pieces of the oldest range: this many, or more if more than 32 workers are idle.
    Pieces(u32),
}

#[inline(always)]
fn class_of(words: u32) -> Class {
    Class::holding((ENTRIES + words).into())
}

/// Copies `words` with all lanes, in rising order, so the target may overlap the source from below.
#[inline(always)]
fn copy(words: u32, read: impl Fn(u32) -> Word, write: impl Fn(u32, Word)) {
    for base in (0..words).step_by((AT_ONCE * LANES) as usize) {
        sys::rolled();
        let own = PerLane::new(|lane| sys::opaque(base + lane.index()));
        let index = |lane: sys::Lane, step: usize| own[lane] + step as u32 * LANES;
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
    /// Makes `packet` the newest of the backlog, a doubly linked list that only this worker touches.
    #[inline(always)]
    fn push_packet(&self, packet: u32) {
        let (pool, ledger) = (self.context.pool, self.ledger());
        let (len, newest) = (ledger.get(Note::Packets), ledger.get(Note::Newest));
        sys::first(len.min(1), |_| {
            pool.set(newest + NEWER, packet);
            pool.set(packet + OLDER, newest);
        });
        let oldest = if len == 0 { packet } else { ledger.get(Note::Oldest) };
        ledger.set([(Note::Oldest, oldest), (Note::Newest, packet), (Note::Packets, len + 1)]);
    }

    /// Removes the packet at `end` of the backlog: [`Note::Oldest`] or [`Note::Newest`].
    #[inline(always)]
    pub(super) fn pop_packet(&self, end: Note) -> u32 {
        let ledger = self.ledger();
        let (len, packet) = (ledger.get(Note::Packets), ledger.get(end));
        let inward = if matches!(end, Note::Oldest) { NEWER } else { OLDER };
        ledger.set([(end, if len > 1 { self.context.pool.get(packet + inward) } else { 0 }), (Note::Packets, len - 1)]);
        packet
    }

    /// Allocates a packet on the calling lane; zero if the pool is spent.
    #[inline(always)]
    fn new_packet(&self, stack: Stack, count: u32, stride: u32) -> u32 {
        let packet = pool::try_allocate(self.context, class_of(count * stride));
        if packet != 0 {
            self.context.pool.set(packet + LABEL, self.context.worker() << 14 | stack.0 << 6 | count);
        }
        packet
    }

    /// Moves the oldest entries of a stack, whose parents are public, into packets, one on each lane.
    #[inline(always)]
    fn pack(&mut self, Parcel { stack, each, packets }: Parcel) -> Result<PerLane<u32>, Ended> {
        let (pool, (oldest, stride, len)) = (self.context.pool, self.tier.stack(stack));
        let made = PerLane::new(|lane| if lane.index() < packets { self.new_packet(stack, each, stride) } else { 1 });
        if sys::ballot(|lane| made[lane] == 0) != 0 {
            return Err(Ended);
        }
        sys::sync();
        // With several packets, `each` is a power of two.
        let shift = if packets > 1 { each.trailing_zeros() } else { LANES.ilog2() };
        let homes = made.gather(|lane| lane.index() >> shift);
        let count = each * packets;
        sys::first(count, |lane| {
            let from = oldest.at(lane.index() * stride);
            let to = pool.at(homes[lane] + ENTRIES + (lane.index() & ((1 << shift) - 1)) * stride);
            (0..stride).for_each(|word| to.set_word(word, from.at(word).word()));
        });
        let kept = oldest.at(count * stride);
        copy((len - count) * stride, |word| kept.at(word).word(), |word, value| oldest.at(word).set_word(value));
        self.tier.set_len(stack, len - count);
        Ok(made)
    }

    /// Pushes a packet's entries on their stack, which holds less than a batch, and frees it.
    #[inline(always)]
    pub(super) fn unpack(&mut self, packet: u32) {
        let pool = self.context.pool;
        let label = pool.get(packet + LABEL);
        let (stack, count) = (Stack(label >> 6 & 0xff), label & 0x3f);
        if label >> 14 != self.context.worker() {
            self.ledger().add(Count::Steals, 1);
            self.recorder.note_stolen();
        }
        let (oldest, stride, len) = self.tier.stack(stack);
        let (top, entries) = (oldest.at(len * stride), pool.at(packet + ENTRIES));
        copy(count * stride, |word| entries.word(word), |word, value| top.at(word).set_word(value));
        self.tier.set_len(stack, len + count);
        sys::first(1, |_| pool::free(self.context, packet, class_of(count * stride)));
    }

    #[inline(always)]
    pub(super) fn share(&mut self, share: Share) -> Result<(), Ended> {
        self.ledger().set([(Note::Reclaimed, 0)]);
        if !matches!(share, Share::Backlog) {
            self.publish(match share {
                Share::Spill(parcel) | Share::Give(parcel) => {
                    Publish::ParentsOf(parcel.stack, parcel.each * parcel.packets)
                }
                Share::Pieces(_) => Publish::ParentsOf(Stack::RANGES, 1),
                _ => Publish::AllWaiting,
            })?;
        }
        let (is_cut, mut most) = (P::SHAPE.ranges != 0 && matches!(share, Share::Pieces(_)), 0);
        let (packets, count) = match share {
            Share::Spill(parcel) | Share::Give(parcel) => (self.pack(parcel)?, parcel.packets),
            Share::Pieces(count) if is_cut => {
                let cut = self.new_cut()?;
                most = self.oldest_batches() - 1;
                (PerLane::new(|_| cut), count)
            }
            Share::Backlog => {
                let packet = self.pop_packet(Note::Oldest);
                (PerLane::new(|_| packet), 1)
            }
            _ => return Ok(()),
        };
        if let Share::Spill(_) = share {
            self.push_packet(packets.on(0));
            return Ok(());
        }
        let places = self.exchange.reserve(count, most);
        if is_cut {
            self.describe_cut(packets.on(0), places.count);
        }
        let context = self.context;
        let demand = self.exchange.give(places, &packets, || context.has_ended());
        self.ledger().set([(Note::Since, self.timer.looked)]);
        self.heed(demand);
        Ok(())
    }
}
