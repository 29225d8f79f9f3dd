//! The real code of the protocols in `docs/protocols.md`, under loom's model of the memory.
//!
//! Each thread is a worker. What a protocol hands over is a [`Payload`], so loom fails the test if
//! two workers' accesses to one are not ordered.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::vec::Vec;

use loom::cell::Cell;
use loom::sync::atomic::{AtomicU32, AtomicU64, fence};
use loom::thread;

use super::best::{self, claim_digits, claim_rank, digits_lead};
use super::cancel::{OUTERMOST, cancel, is_cancelled};
use super::deposit::{add_pieces, deposit, leave};
use super::draw::draw;
use super::exchange::Exchange;
use super::free_list::FreeList;
use super::join::{self, waits_for_one};
use super::turn::Turn;
use crate::sys::{self, Atomic, Mask, PerLane};

const WORDS: usize = 4;
/// The address of the one 64-bit word.
const WIDE: u32 = 64;
const END_FLAG: u32 = 3;

/// Plain memory, such as a packet's entries or a child's result.
type Payload = Cell<u32>;

struct Memory {
    words: [AtomicU32; WORDS],
    wide: AtomicU64,
    /// Those of a best-so-far.
    cells: [AtomicU64; WORDS],
    payloads: [Payload; WORDS],
    /// The failed polls left. Loom lets two polling workers starve a third for ever, so such an
    /// interleaving is cut short. With two workers there is no limit, and a hang fails the test.
    patience: core::cell::Cell<u32>,
}

impl Memory {
    fn word(&self, at: u32) -> impl Atomic<u32> {
        &self.words[at as usize]
    }

    fn exchange(&self, slots: u32, workers: u32) -> Exchange<&Self> {
        // SAFETY: this memory checks every address.
        unsafe { Exchange::new(self, WIDE, 0, slots, workers) }
    }

    fn free_list(&self) -> FreeList<&Self> {
        // SAFETY: this memory checks every address.
        unsafe { FreeList::new(self, WIDE) }
    }

    fn count_off(&self, counters: &[u32]) -> Mask {
        // SAFETY: this memory checks every address.
        unsafe { join::count_off(self, &on_lanes(counters), counters.len() as u32) }
    }

    fn payload(&self, at: u32) -> &Payload {
        &self.payloads[at as usize]
    }

    fn is_starved(&self) -> bool {
        self.patience.get() == 0
    }
}

/// Each has the ordering of the instruction in `sys/cuda/memory.rs`, and no more.
macro_rules! atomic {
    ($type:ty, $atomic:ident) => {
        impl Atomic<$type> for &$atomic {
            fn load(self) -> $type {
                $atomic::load(self, Relaxed)
            }

            fn load_acquire(self) -> $type {
                $atomic::load(self, Acquire)
            }

            fn store(self, value: $type) {
                $atomic::store(self, value, Relaxed);
            }

            fn swap(self, value: $type) -> $type {
                $atomic::swap(self, value, Relaxed)
            }

            fn add(self, value: $type) -> $type {
                self.fetch_add(value, Relaxed)
            }

            fn add_ordered(self, value: $type) -> $type {
                self.fetch_add(value, AcqRel)
            }

            fn max(self, value: $type) -> $type {
                self.fetch_max(value, Relaxed)
            }

            fn compare_swap(self, expected: $type, value: $type) -> $type {
                self.compare_exchange(expected, value, Relaxed, Relaxed).unwrap_or_else(|found| found)
            }
        }
    };
}

atomic!(u32, AtomicU32);
atomic!(u64, AtomicU64);

/// It checks every address, so no use of it here is really unsafe.
impl sys::Memory for &Memory {
    unsafe fn atomic(self, at: u32) -> impl Atomic<u32> {
        &self.words[at as usize]
    }

    unsafe fn atomic64(self, at: u32) -> impl Atomic<u64> {
        assert_eq!(at, WIDE);
        &self.wide
    }

    fn fence(self) {
        fence(AcqRel);
    }

    fn relax(self, _: u32) {
        self.patience.set(self.patience.get().saturating_sub(1));
        thread::yield_now();
    }
}

/// Tries the interleavings of `workers` that have at most three preemptions, and has `check` judge
/// what the workers return.
fn explore<R: 'static>(
    workers: u32,
    prepare: fn(&Memory),
    work: fn(&Memory, u32) -> R,
    check: impl Fn(&Memory, Vec<R>) + Send + Sync + 'static,
) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(3);
    let judged = Arc::new(OnceLock::new());
    let was_judged = judged.clone();
    model.check(move || {
        let (words, payloads) = ([0; WORDS].map(AtomicU32::new), [0; WORDS].map(Cell::new));
        let patience = if workers > 2 { 6 } else { u32::MAX }.into();
        let memory = Rc::new(Memory {
            words,
            wide: AtomicU64::new(0),
            cells: [0; WORDS].map(AtomicU64::new),
            payloads,
            patience,
        });
        prepare(&memory);
        let spawn = |worker| {
            let memory = memory.clone();
            thread::spawn(move || work(&memory, worker))
        };
        let others = Vec::from_iter((1..workers).map(spawn));
        let first = work(&memory, 0);
        let found = [first].into_iter().chain(others.into_iter().map(|other| other.join().unwrap())).collect();
        if !memory.is_starved() {
            check(&memory, found);
            judged.get_or_init(|| ());
        }
    });
    assert!(was_judged.get().is_some(), "no interleaving finished");
}

fn on_lanes(values: &[u32]) -> PerLane<u32> {
    PerLane::new(|lane| values.get(lane.index() as usize).copied().unwrap_or(0))
}

#[test]
fn steal_hands_each_packet_and_its_entries_to_one_worker() {
    let work = |memory: &Memory, worker: u32| {
        let exchange = memory.exchange(2, 3);
        if worker > 0 {
            let packet = exchange.receive(u32::MAX.wrapping_add(worker - 1), || memory.is_starved());
            return packet.map_or(0, |packet| memory.payload(packet).replace(0));
        }
        exchange.open(u32::MAX);
        assert_eq!(exchange.demand(), 2);
        [1, 2].into_iter().for_each(|packet| memory.payload(packet).set(10 * packet));
        exchange.give(exchange.reserve(2, 2), &on_lanes(&[1, 2]), || false) as u32
    };
    explore(3, |_| (), work, |_, found| assert_eq!(found, [0, 10, 20]));
}

/// Runs packets until the run ends, and gives how many it ran and whether it ended the run.
///
/// Worker 0 starts with packet 1, and packet `n` makes packet `n + 1`, up to `LAST`. The ring has one
/// slot, so tickets of different laps share it.
fn work_to_the_end<const WORKERS: u32, const LAST: u32>(memory: &Memory, worker: u32) -> (u32, bool) {
    let exchange = memory.exchange(1, WORKERS);
    let has_ended = || memory.is_starved() || memory.word(END_FLAG).load() != 0;
    let (mut packet, mut ran) = (if worker == 0 { Some(1) } else { exchange.receive(worker - 1, has_ended) }, 0);
    while let Some(number) = packet {
        ran += 1;
        memory.payload(0).set(number);
        if number < LAST {
            exchange.give(exchange.reserve(1, 1), &on_lanes(&[number + 1]), has_ended);
        }
        let Some(ticket) = exchange.join_queue() else {
            memory.word(END_FLAG).store(1);
            return (ran, true);
        };
        packet = exchange.receive(ticket, has_ended);
    }
    (ran, false)
}

fn ends_once_after(packets: u32) -> impl Fn(&Memory, Vec<(u32, bool)>) {
    move |memory, found| {
        assert_eq!(found.iter().map(|&(ran, _)| ran).sum::<u32>(), packets, "the run ended early");
        assert_eq!((found.iter().filter(|&&(_, ended)| ended).count(), memory.payload(0).get()), (1, packets));
    }
}

#[test]
fn termination_comes_once_and_after_the_last_packet() {
    explore(2, |_| (), work_to_the_end::<2, 3>, ends_once_after(3));
}

#[test]
fn termination_waits_for_all_of_three_workers() {
    explore(3, |_| (), work_to_the_end::<3, 2>, ends_once_after(2));
}

/// Frame 1 waits for four children on three workers, and frame 2 for two. Worker `n` writes result `n`.
#[test]
fn join_gives_each_frame_and_all_its_results_to_one_worker() {
    const PARENTS: [&[u32]; 3] = [&[1, 2, 1], &[2, 1], &[1]];
    let prepare =
        |memory: &Memory| [(1, 4), (2, 2)].into_iter().for_each(|(frame, count)| memory.word(frame).store(count));
    let work = |memory: &Memory, worker: u32| {
        let parents = PARENTS[worker as usize];
        memory.payload(worker).set(1);
        let last = memory.count_off(parents);
        let frames =
            Vec::from_iter((0..).zip(parents).filter(|(lane, _)| last >> lane & 1 != 0).map(|(_, &frame)| frame));
        for frame in &frames {
            let mut children = (0..).zip(PARENTS).filter(|(_, parents)| parents.contains(frame));
            assert!(children.all(|(child, _)| memory.payload(child).get() == 1));
        }
        frames
    };
    explore(3, prepare, work, |_, found| {
        let mut frames = found.concat();
        frames.sort_unstable();
        assert_eq!(frames, [1, 2]);
    });
}

/// Frame 1 waits for a child on each worker. Worker 0 has not finished its own, and tries to take the frame early.
#[test]
fn a_frame_that_waits_for_one_child_has_the_results_of_the_others() {
    let work = |memory: &Memory, worker: u32| {
        if worker == 0 && waits_for_one(memory.word(1)) {
            return (1..3).all(|child| memory.payload(child).get() == 1);
        }
        memory.payload(worker).set(1);
        memory.count_off(&[1]) != 0
    };
    let check = |_: &Memory, owns: Vec<bool>| assert_eq!(owns.into_iter().filter(|&owns| owns).count(), 1);
    explore(3, |memory| memory.word(1).store(3), work, check);
}

/// Each worker reads a cut and draws a piece. Freeing the cut writes to it.
#[test]
fn draw_gives_each_piece_once_and_frees_the_cut_after_every_read() {
    let work = |memory: &Memory, _| {
        assert_eq!(memory.payload(0).get(), 0);
        let number = draw(memory.word(0));
        if number == 1 {
            memory.payload(0).set(1);
        }
        number
    };
    explore(
        3,
        |memory| memory.word(0).store(3),
        work,
        |_, mut numbers| {
            numbers.sort_unstable();
            assert_eq!(numbers, [1, 2, 3]);
        },
    );
}

/// Worker 0 has a walk, and gives a piece to each of the others. Worker `n` deposits `1 << n`, in block `n + 1`.
#[test]
fn a_walk_ends_once_after_its_last_piece_with_every_total() {
    const PIECES: u32 = 2;
    const CELL: u32 = 3;
    let work = |memory: &Memory, worker: u32| {
        let exchange = memory.exchange(2, 3);
        if worker == 0 {
            add_pieces(memory.word(PIECES), 2);
            exchange.give(exchange.reserve(2, 2), &on_lanes(&[1, 1]), || false);
        } else {
            exchange.receive(worker - 1, || memory.is_starved())?;
        }
        let own = memory.payload(worker + 1);
        own.set(1 << worker);
        deposit(memory, memory.word(CELL), worker + 1, |found| own.set(own.get() + memory.payload(found).replace(0)));
        leave(memory.word(PIECES)).then(|| memory.payload(memory.word(CELL).load()).replace(0))
    };
    let check = |_: &Memory, totals: Vec<Option<u32>>| assert_eq!(Vec::from_iter(totals.into_iter().flatten()), [7]);
    explore(3, |memory| memory.word(PIECES).store(1), work, check);
}

fn push(memory: &Memory, block: u32) {
    // SAFETY: this memory checks every address.
    while unsafe { memory.free_list().try_push(block) }.is_none() {
        sys::Memory::relax(memory, 0);
    }
}

/// Pops a block and writes to it, as its new owner.
fn pop(memory: &Memory) -> Option<u32> {
    let (block, _) = FreeList::pop(|| Some(memory.free_list()).filter(|list| list.is_stocked()))?;
    memory.payload(block).set(block);
    Some(block)
}

/// While worker 0 pops, worker 1 takes two blocks and puts the first back: the same top, another next.
#[test]
fn free_list_gives_each_block_to_one_owner_at_a_time() {
    let prepare = |memory: &Memory| (1..=3).for_each(|block| push(memory, block));
    let work = |memory: &Memory, worker: u32| {
        let first = pop(memory).unwrap();
        if worker == 0 {
            return first;
        }
        let second = pop(memory).unwrap();
        push(memory, first);
        second
    };
    explore(2, prepare, work, |memory, mut held| {
        held.extend(core::iter::from_fn(|| pop(memory)).take(3));
        held.sort_unstable();
        assert_eq!(held, [1, 2, 3]);
    });
}

/// The record that the last two cells hold.
fn record(memory: &Memory) -> Option<[u32; 2]> {
    let cells = [2, 3].map(|cell| memory.cells[cell].load(Relaxed));
    best::is_whole(&cells).then(|| cells.map(|cell| cell as u32))
}

/// Worker `n`'s record is `[n, !n]`, so neither word's own order picks the winner.
fn write_record(memory: &Memory, worker: u32, tag: Option<u32>) {
    if let Some(tag) = tag {
        best::write(&memory.cells[2], tag, worker);
        best::write(&memory.cells[3], tag, !worker);
    }
}

#[test]
fn the_best_rank_keeps_its_whole_record() {
    let work = |memory: &Memory, worker: u32| {
        write_record(memory, worker, claim_rank(&memory.cells[0], &memory.cells[1], [5, 9, 7][worker as usize]));
    };
    explore(3, |_| {}, work, |memory, _| assert_eq!(record(memory).unwrap(), [1, !1]));
}

/// Two keys begin alike, and the worst has the best second digit.
#[test]
fn the_first_digits_keep_their_whole_record_and_are_never_pruned() {
    let work = |memory: &Memory, worker: u32| {
        let digits = || [[4, 0], [3, 5], [3, 6]][worker as usize].into_iter().zip(&memory.cells);
        assert!(worker != 1 || digits_lead(digits()));
        write_record(memory, worker, claim_digits(digits()));
    };
    explore(3, |_| {}, work, |memory, _| assert_eq!(record(memory).unwrap(), [1, !1]));
}

/// Scope 1 holds scope 2, in which worker 0 makes scope 3 while the others cancel scope 2 and count themselves off.
#[test]
fn a_cancel_reaches_the_scopes_within_and_no_other() {
    const COUNTER: u32 = 0;
    let prepare = |memory: &Memory| {
        [(COUNTER, 3), (1, OUTERMOST), (2, 1)].into_iter().for_each(|(at, word)| memory.word(at).store(word));
    };
    let work = |memory: &Memory, worker: u32| {
        // SAFETY: this memory checks every address.
        let is_cancelled = |scope| unsafe { is_cancelled(memory, scope) };
        let was_first = worker > 0 && cancel(memory.word(2));
        if worker == 0 {
            memory.word(3).store(2);
            let [before, after] = [3, 3].map(is_cancelled);
            assert!(after || !before, "a cancel was undone");
        }
        if memory.count_off(&[COUNTER]) != 0 {
            assert_eq!([1, 2, 3].map(is_cancelled), [false, true, true]);
        }
        was_first
    };
    explore(3, prepare, work, |_, firsts| assert_eq!(firsts.iter().filter(|&&first| first).count(), 1));
}

/// Each worker takes the turn or helps. A holder prepares payload 0, which a helper reads, and reads payload 1, which a helper writes.
#[test]
fn a_turn_has_one_holder_who_sees_all_that_its_helpers_did() {
    let work = |memory: &Memory, _| {
        // SAFETY: this memory checks every address.
        let turn = unsafe { Turn::new(memory, 0) };
        if !turn.try_take() {
            turn.wait(|| memory.payload(1).set(memory.payload(0).get()), || false);
            return 0;
        }
        memory.payload(0).set(memory.payload(0).get() + 1);
        turn.with_help(|| ());
        memory.payload(1).set(0);
        turn.end();
        1
    };
    explore(2, |_| (), work, |memory, found| assert_eq!(memory.payload(0).get(), found.iter().sum::<u32>().max(1)));
}
