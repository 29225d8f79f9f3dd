//! Where idle workers and packets meet: the steal and termination protocols of `docs/protocols.md`.
//!
//! Both queue by ticket. An idle worker takes the next ticket and polls that slot of a ring; a giver
//! takes the next of its own series and fills that slot. One 64-bit word holds both series, as
//! `packets given << 32` plus a signed balance, tickets taken less packets given. The count of
//! packets wraps off the top; the balance stays within the ring's size of zero.

use crate::sys::{self, Atomics, PerLane};

#[derive(Clone, Copy)]
pub struct Exchange<M> {
    memory: M,
    tickets: u32,
    ring: u32,
    slots: u32,
    workers: u32,
}

impl<M: Atomics> Exchange<M> {
    /// The word at `tickets` and the `slots` words at `ring` start as zero. Every worker but the
    /// first starts in the queue, holding one of the first tickets.
    #[inline(always)]
    pub fn new(memory: M, tickets: u32, ring: u32, slots: u32, workers: u32) -> Self {
        Self { memory, tickets, ring, slots, workers }
    }

    /// Starts the numbering at `first_ticket`. The first worker calls it, before any gift.
    #[inline(always)]
    pub fn open(self, first_ticket: u32) {
        if first_ticket != 0 {
            sys::first(1, |_| _ = self.memory.add64(self.tickets, u64::from(first_ticket) << 32));
        }
    }

    /// The packets given so far, and idle workers less waiting packets.
    #[inline(always)]
    fn decode(self, word: u64) -> (u32, i32) {
        let balance = word as i32;
        ((word.wrapping_sub(i64::from(balance) as u64) >> 32) as u32, balance + self.workers as i32 - 1)
    }

    /// Neighbouring tickets get slots in different cache lines; the odd factor keeps them distinct.
    #[inline(always)]
    fn slot(self, ticket: u32) -> u32 {
        self.ring + (ticket.wrapping_mul(33) & (self.slots - 1))
    }

    /// Idle workers less waiting packets. It is only a hint, so relaxed.
    #[inline(always)]
    pub fn demand(self) -> i32 {
        self.decode(self.memory.load64(self.tickets)).1
    }

    /// Gives away the packets on the first `count` lanes, and says what demand is left.
    #[inline(always)]
    pub fn give(self, packets: &PerLane<u32>, count: u32, has_ended: impl Fn() -> bool) -> i32 {
        // Relaxed: a ticket only picks a slot. It goes first so that the fence hides its latency.
        let mut word = 0;
        sys::first(1, |_| word = self.memory.add64(self.tickets, (u64::from(count) << 32) - u64::from(count)));
        // Release: all that any lane wrote, the packets and their frames included, comes before the
        // stores to the slots. The warp barrier brings the other lanes' writes under each fence.
        sys::sync();
        self.memory.fence();
        let (first, demand) = self.decode(sys::leader64(|| word));
        sys::first(count, |lane| {
            let (slot, mut attempts) = (self.slot(first.wrapping_add(lane.index())), 0);
            // The slot is still full only if its taker has slept through a whole lap of the ring.
            while self.memory.compare_swap(slot, 0, packets[lane]) != 0 && !has_ended() {
                self.memory.relax(attempts);
                attempts += 1;
            }
        });
        demand - count as i32
    }

    /// Queues a worker that has no work and owes nothing. `None` if the run has just finished.
    ///
    /// Only a worker outside the queue can give, so once all are in it with no packet waiting, none
    /// will ever leave. Relaxed: read-modify-writes of one word are totally ordered, and the host
    /// reads the results only after the workers end.
    #[inline(always)]
    pub fn join_queue(self) -> Option<u32> {
        let (given, demand) = self.decode(sys::leader64(|| self.memory.add64(self.tickets, 1)));
        (demand + 1 != self.workers as i32).then(|| given.wrapping_add(demand as u32))
    }

    /// Waits for the packet of `ticket`. `None` if the run ends first.
    #[inline(always)]
    pub fn receive(self, ticket: u32, mut has_ended: impl FnMut() -> bool) -> Option<u32> {
        let packet = sys::leader(|| {
            let mut attempts = 0u32;
            loop {
                let packet = self.memory.swap(self.slot(ticket), 0);
                if has_ended() {
                    return 0;
                }
                if packet != 0 {
                    // Acquire: pairs with the fence in `give`; the warp barrier extends it to all lanes.
                    self.memory.fence();
                    return packet;
                }
                self.memory.relax(attempts);
                attempts = attempts.saturating_add(1);
            }
        });
        sys::sync();
        (packet != 0).then_some(packet)
    }
}
