//! Running a piece of a walk on all the lanes of a warp.
//!
//! The piece is a task like any other, but has the warp to itself. Its entry stays on top of its stack
//! meanwhile, so that publishing finds its link.
//!
//! In a slice, the root is a whole [`Frontier`], from which a piece draws whenever it has no entry left. To pause,
//! it goes on making children, and leaves them there in place of visiting them.

use core::mem::MaybeUninit;

use super::Runner;
use super::deliver::deliver;
use super::outcome::{Held, Outcome};
use super::slice::Slicing;
use crate::abi::{LANES, worker};
use crate::observe::{Recorder, WalkTiming};
use crate::run::{Context, Ended, all_lanes_alive};
use crate::store::walk::{Frontier, LaneStacks, Rows, SharedWalk, gift_of};
use crate::store::{Link, Parent, Publish, Tier};
use crate::sys::{self, Lane, Mask, PerLane, Subset, Word};
use crate::task::{Children, Entry, Place, State, Tasks, Value, Visit, Walk, entry_words};
use crate::tuning::{DIVISIBLE_GIFT, LANES_WORTH_HALVING, LONG_BATCH, LOOK_AHEAD_BYTES, WALK_REBALANCE_PERIOD};

/// A piece of the walk `W`, whose iterator is `I`.
///
/// Before each step no lane's stack is full. If the piece has a `shared` walk, that counts it.
pub struct Walker<W: Walk, I> {
    context: Context,
    path: u32,
    /// Whether the next step visits the root, which is still in the task's entry; or nodes of the frontier.
    is_at_root: bool,
    /// The ticks of the last rebalancing, less a whole period if it left lanes with no entry.
    balanced_at: u32,
    /// Whether it has just done so, and the ticks up to which the step may then find them some.
    lanes_were_idle: bool,
    spread_until: u32,
    arguments: W::Shared,
    shared: Option<SharedWalk<W>>,
    stacks: LaneStacks<I>,
    rows: Rows<I>,
    totals: PerLane<W::Output>,
    timing: WalkTiming,
    /// Only a resumable walk uses it.
    slicing: Slicing,
}

/// The link of the walk's task, and its arguments.
///
/// # Safety
/// `path` is that of `W`, and its stack is not empty.
#[inline(always)]
unsafe fn task<P: Tasks, W: Walk>(tier: &Tier<P>, path: u32) -> (Link, Value) {
    // SAFETY: the stack has an entry, with the arguments of `W`.
    let ((link, words), mut value) = (unsafe { tier.stacks.newest(path, const { entry_words::<W>() }) }, Value::EMPTY);
    value.load(words);
    (link, value)
}

/// The frontier, if the walk's task is a piece of the root of a slice.
///
/// # Safety
/// As for [`task`].
#[inline(always)]
unsafe fn frontier<P: Tasks, W: Walk>(runner: &Runner<P>, path: u32) -> Option<Frontier> {
    // SAFETY: the stack has the task, and the frontier is made only if it exists.
    unsafe {
        (Frontier::exists() && task::<P, W>(&runner.tier, path).0.parent == Parent::HOST)
            .then(|| Frontier::of(runner.context.afresh()))
    }
}

impl<W: Walk, I: Children<Item = W::Node>> Walker<W, I> {
    /// Takes up the newest task of `W`.
    ///
    /// # Safety
    /// `W` is at `place` in `P`, and has a task. Until this [finishes](Self::finish) or is [set aside](Self::set_aside),
    /// nothing else changes the runner's tier, and every method is given that runner.
    #[inline(always)]
    pub unsafe fn start<P: Tasks>(runner: &mut Runner<P>, place: Place) -> Self {
        let (context, path) = (runner.context, place.first_path);
        if P::SHAPE.tasks > 1 {
            context.words().set_together([(worker::TASK, place.index)]);
        }
        // SAFETY: the first word is zero in a call of `W`. In any other of its tasks, it is a ring of its rows
        // that names a shared walk, and both are the task's own.
        let (rows, shared, arguments) = unsafe {
            let (_, value) = task::<P, W>(&runner.tier, path);
            let rows = Rows::new(context, value.0[0].assume_init());
            let shared = (!rows.is_empty()).then(|| SharedWalk::<W>::at(context, rows.walk()));
            let arguments = match &shared {
                Some(shared) => shared.shared(),
                // The root stays where it is.
                None => core::mem::ManuallyDrop::new(value.take::<W>().split()).1,
            };
            (rows, shared, arguments)
        };
        let is_at_root = shared.is_none();
        runner.tally.batches += 1;
        runner.tally.started += u32::from(is_at_root);
        runner.tally.resumed += u32::from(!is_at_root);
        // SAFETY: the layout has room for the stacks of the program's largest walk, and one runs at a time.
        let stacks = unsafe { LaneStacks::new(runner.tier.lane_stacks(context)) };
        let (totals, timing) = (PerLane::new(|_| W::Output::default()), Recorder::begin_walk());
        let mut slicing = Slicing::new();
        if W::RESUMABLE
            // SAFETY: the walk's task is on top of its stack.
            && let Some(frontier) = unsafe { frontier::<P, W>(runner, path) }
        {
            slicing.look(frontier);
        }
        let (balanced_at, lanes_were_idle, spread_until) = (sys::ticks().wrapping_sub(WALK_REBALANCE_PERIOD), false, 0);
        Self {
            context,
            path,
            is_at_root,
            balanced_at,
            lanes_were_idle,
            spread_until,
            arguments,
            shared,
            stacks,
            rows,
            totals,
            timing,
            slicing,
        }
    }

    /// Has a resumable walk report its visits, and find whether it is time to pause.
    #[inline(always)]
    pub fn check_slice<P: Tasks>(&mut self, runner: &Runner<P>) {
        self.slicing.report_visits(self.context);
        // SAFETY: the walk's task is on top of its stack.
        if let Some(frontier) = unsafe { frontier::<P, W>(runner, self.path) } {
            self.slicing.look(frontier);
            if self.slicing.is_pausing() {
                Slicing::end_if_void(self.context, frontier);
            }
        }
    }

    /// Writes the node that `lane` starts from, and says whether there is one: from the frontier, or the root.
    ///
    /// # Safety
    /// The walk's task is on top of its stack. If it is a call that has no frontier, each lane comes here only once.
    #[inline(always)]
    unsafe fn first_node<P: Tasks>(&self, runner: &Runner<P>, lane: Lane, node: &mut MaybeUninit<W::Node>) -> bool {
        // SAFETY: the stack has the task. The root of a slice is a call of `W`, and so is a task that has not been shared.
        unsafe {
            if W::RESUMABLE
                && let Some(frontier) = frontier::<P, W>(runner, self.path)
            {
                return frontier.draw(|drawn| _ = node.write(drawn));
            }
            if lane.index() == 0 {
                node.write(task::<P, W>(&runner.tier, self.path).1.take::<W>().split().0);
            }
        }
        lane.index() == 0
    }

    /// Writes the next child of the lane's newest entry, and says whether there is one.
    #[inline(always)]
    fn next_node(&mut self, lane: Lane, node: &mut MaybeUninit<W::Node>) -> bool {
        if self.stacks.len(lane) == 0 {
            return false;
        }
        // SAFETY: the stack has an entry.
        let mut parent = unsafe { self.stacks.pop(lane) };
        let has_child = parent.next_into(node);
        if has_child && parent.ready() {
            // SAFETY: it takes the place that was just freed.
            unsafe { self.stacks.push(lane, parent) };
        }
        has_child
    }

    /// Whether idle lanes should take entries in the middle of this step, and make the next children. Those are made one
    /// after another, so it pays only while that takes less time than visiting them at once: half of the last step.
    #[inline(always)]
    fn has_time_to_spread(&self) -> bool {
        !I::DIVIDES && sys::ballot(|_| (self.spread_until.wrapping_sub(sys::ticks()) as i32) < 0) == 0
    }

    /// Has each lane that has an entry make one child, and visit it.
    ///
    /// # Safety
    /// Since the last step, [`is_steady`](Self::is_steady) or [`rebalance`](Self::rebalance) has returned true.
    #[inline(always)]
    pub unsafe fn step<P: Tasks>(&mut self, runner: &Runner<P>, visit: &impl Visit<W, I>) {
        self.timing.begin_step();
        let mut nodes = PerLane::new(|_| MaybeUninit::zeroed());
        let mut made = Subset::of(0);
        if core::mem::take(&mut self.is_at_root) {
            core::hint::cold_path();
            // SAFETY: the walk's task is on top of its stack, and the flag lets its root be taken this once.
            made = Subset::of(Mask::MAX).filter(
                #[inline(always)]
                |lane| unsafe { self.first_node(runner, lane, &mut nodes[lane]) },
            );
        } else {
            loop {
                sys::each(
                    #[inline(always)]
                    |lane| {
                        if !made.has(lane) {
                            let has_child = self.next_node(lane, &mut nodes[lane]);
                            made.insert_if(lane, has_child);
                        }
                    },
                );
                if !(self.lanes_were_idle && self.has_time_to_spread() && self.stacks.pass_on(made.mask())) {
                    break;
                }
                sys::rolled();
            }
            if W::RESUMABLE && self.slicing.is_pausing() {
                core::hint::cold_path();
                // SAFETY: only a piece of a slice's root pauses, and those lanes have written their nodes.
                made.each(
                    #[inline(always)]
                    |lane| unsafe { Frontier::of(self.context.afresh()).keep(nodes[lane].assume_init_ref()) },
                );
                return self.timing.note_step(made);
            }
        }
        self.lanes_were_idle = false;
        // SAFETY: those lanes have written their nodes, and their stacks were not full.
        unsafe { self.visit_nodes(made, &nodes, visit) };
    }

    /// Whether the next steps may be [plain](Self::plain_step) ones. A second copy of the user's code pays only where
    /// steps are short, as those of small nodes tend to be, and it can keep large functions from being inlined.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        size_of::<W::Node>() <= LOOK_AHEAD_BYTES
            && !(self.is_at_root | self.lanes_were_idle | (W::RESUMABLE && self.slicing.is_pausing()))
    }

    /// A step with nothing else to see to.
    ///
    /// # Safety
    /// As for [`step`](Self::step), and [`is_plain`](Self::is_plain) holds.
    #[inline(always)]
    pub unsafe fn plain_step(&mut self, visit: &impl Visit<W, I>) {
        self.timing.begin_step();
        let mut nodes = PerLane::new(|_| MaybeUninit::zeroed());
        let made = Subset::of(Mask::MAX).filter(
            #[inline(always)]
            |lane| self.next_node(lane, &mut nodes[lane]),
        );
        // SAFETY: those lanes have written their nodes, and their stacks were not full.
        unsafe { self.visit_nodes(made, &nodes, visit) };
    }

    /// # Safety
    /// The lanes that have `made` a node have room for an entry, and each node is taken this once.
    #[inline(always)]
    unsafe fn visit_nodes(&mut self, made: Subset, nodes: &PerLane<MaybeUninit<W::Node>>, visit: &impl Visit<W, I>) {
        // Lanes that parted in making their nodes would else each run the user's function on their own.
        sys::sync();
        made.each(
            #[inline(always)]
            |lane| {
                if W::RESUMABLE {
                    self.slicing.note_visit(lane);
                }
                self.timing.note_visit(lane);
                // SAFETY: the lane has written its node, which is taken this once.
                let node = unsafe { nodes[lane].assume_init_read() };
                let mut entry = Entry::new(visit(node, &mut self.totals[lane], self.arguments));
                if entry.ready() {
                    // SAFETY: the stack was not full before this step.
                    unsafe { self.stacks.push(lane, entry) };
                }
            },
        );
        self.timing.note_step(made);
    }

    /// Whether every lane is alive, has room for another entry, and says that it `may_go_on`; and has an entry, unless
    /// `now` is too soon after the last rebalancing.
    #[inline(always)]
    pub fn is_steady(&self, may_go_on: bool, now: u32) -> bool {
        let least = u32::from(now.wrapping_sub(self.balanced_at) >= WALK_REBALANCE_PERIOD);
        sys::ballot(|lane| {
            may_go_on & (self.stacks.len(lane) >= least) & (self.stacks.len(lane) < LaneStacks::<I>::DEPTH)
        }) == Mask::MAX
    }

    /// Moves the oldest entry of each lane that has more than `kept` to a new row, and says whether any had.
    #[inline(always)]
    fn spill(&mut self, kept: u32) -> Result<bool, Ended> {
        let lanes = self.stacks.longer_than(kept);
        if lanes != 0 {
            // SAFETY: each of those lanes has an entry, and the one row goes to the ring.
            unsafe {
                let rows = self.rows.deal::<W>(&mut self.stacks, lanes, 1)?;
                self.rows.push(rows.on(0));
            }
        }
        Ok(lanes != 0)
    }

    /// Finds entries for idle lanes, and room for full ones. It says whether the piece has anything left to do.
    #[inline(always)]
    pub fn rebalance(&mut self) -> Result<bool, Ended> {
        all_lanes_alive()?;
        let mut idle = self.stacks.even_out();
        while idle != 0 && !self.rows.is_empty() {
            sys::rolled();
            // SAFETY: there is a row, and those lanes have no entry.
            unsafe { self.rows.refill(&mut self.stacks, idle) };
            idle = !self.stacks.longer_than(0);
        }
        while I::DIVIDES && idle != 0 && self.stacks.divide(idle) {
            sys::rolled();
            idle = !self.stacks.longer_than(0);
        }
        if self.stacks.longer_than(LaneStacks::<I>::DEPTH - 1) != 0 {
            // What leaves is out of idle lanes' reach until they have shared out all that stays.
            self.spill(LaneStacks::<I>::DEPTH - 2)?;
        }
        let now = sys::ticks();
        let balanced_at = now.wrapping_sub(if idle == 0 { 0 } else { WALK_REBALANCE_PERIOD });
        let last_step = balanced_at.wrapping_sub(core::mem::replace(&mut self.balanced_at, balanced_at));
        if !I::DIVIDES && idle != 0 {
            (self.lanes_were_idle, self.spread_until) =
                (true, now.wrapping_add((last_step as i32).clamp(0, LONG_BATCH as i32) as u32 / 2));
        }
        self.timing.note_idle(idle);
        if W::RESUMABLE && idle == Mask::MAX {
            self.is_at_root = self.slicing.draws_left(self.context.afresh()) > 0;
            return Ok(self.is_at_root);
        }
        Ok(idle != Mask::MAX)
    }

    #[inline(always)]
    fn share(&mut self) -> Result<SharedWalk<W>, Ended> {
        let shared = match self.shared {
            Some(shared) => shared,
            None => SharedWalk::new(self.context, self.arguments)?,
        };
        self.shared = Some(shared);
        Ok(shared)
    }

    /// Splits off the oldest entries as at most `most` pieces, for other workers, and says how many it made.
    /// Each lane keeps an entry. While the frontier lasts, the pieces are empty, and draw from that.
    #[inline(always)]
    pub fn split<P: Tasks>(&mut self, runner: &mut Runner<P>, most: u32) -> Result<(PerLane<u32>, u32), Ended> {
        if I::DIVIDES && self.rows.is_empty() {
            self.stacks.halve(LANES_WORTH_HALVING);
        }
        let mut lanes = self.stacks.longer_than(1);
        let draws = if W::RESUMABLE { self.slicing.draws_left(self.context) } else { 0 };
        let oldest = if W::RESUMABLE && draws > 0 { None } else { self.rows.pop_oldest() };
        let (mut rows, count) = match oldest {
            Some(row) => (PerLane::new(|_| row), 1),
            None if lanes == 0 && (!W::RESUMABLE || draws == 0) => return Ok((PerLane::new(|_| 0), 0)),
            None => {
                let mut count = most.min(lanes.count_ones() / if I::DIVIDES { DIVISIBLE_GIFT } else { 1 }).max(1);
                if W::RESUMABLE && draws > 0 {
                    (lanes, count) = (0, most.clamp(1, LANES).min(draws.div_ceil(LANES)));
                }
                // SAFETY: each of those lanes has entries, and there are no more rows than lanes, unless all are empty.
                (unsafe { self.rows.deal::<W>(&mut self.stacks, lanes, count) }?, count)
            }
        };
        let (context, path) = (self.context, self.path);
        // SAFETY: the walk's task is still on top of its stack.
        let link = |runner: &Runner<P>| unsafe { task::<P, W>(&runner.tier, path) }.0;
        if P::SHAPE.future_words > 0 && link(runner).parent.is_private() {
            // SAFETY: it names no stack.
            unsafe { runner.tier.publish(context, Publish::AllWaiting) }?;
        }
        let shared = self.share()?;
        shared.add_pieces(count);
        sys::first(count, |lane| {
            // SAFETY: each of those lanes has a row of its own, and the link's parent is public now.
            rows[lane] = unsafe { gift_of(context, rows[lane], shared.address(), path, link(runner)) }
        });
        Ok((rows, count))
    }

    /// # Safety
    /// The piece is ending, and its task is on top of its stack.
    #[inline(always)]
    unsafe fn record<P: Tasks>(&self, runner: &mut Runner<P>) {
        #[cfg(feature = "profiling")]
        // SAFETY: the task is there, and a piece leaves its shared walk only afterwards.
        unsafe {
            super::span::end_piece::<P, W>(runner, self.path, &self.timing)
        };
        runner.recorder.record_walk(self.context, &self.timing, self.path);
    }

    /// If the piece has only the frontier left, leaves that to others or to the next slice, and says so. It then
    /// finishes after its next step.
    #[inline(always)]
    pub fn give_up_frontier(&mut self) -> bool {
        if self.is_at_root {
            self.slicing.stop_drawing();
        }
        core::mem::take(&mut self.is_at_root)
    }

    /// Leaves the rest of the piece as a task, where the one that it started from was.
    ///
    /// # Safety
    /// It has an entry left.
    #[inline(always)]
    pub unsafe fn set_aside<P: Tasks>(mut self, runner: &mut Runner<P>) -> Result<(), Ended> {
        // SAFETY: the piece's task is still on top of its stack.
        unsafe { self.record(runner) };
        while self.spill(0)? {
            sys::rolled();
        }
        let total = self.totals.merged(W::merge);
        all_lanes_alive()?;
        let shared = self.share()?;
        shared.deposit(total)?;
        let walk = shared.address();
        let rows = self.rows.leave(walk);
        // SAFETY: the walk's task is on top of its stack, and its first word says where its entries are.
        let (_, first_word) = unsafe { runner.tier.stacks.newest(self.path, const { entry_words::<W>() }) };
        sys::first(1, |_| first_word.write_up_to(1, |_| Some(Word::new(rows))));
        sys::sync();
        Ok(())
    }

    /// Ends a piece that has no entry left. The walk's last one delivers the total.
    ///
    /// # Safety
    /// The tier has the room that the policy keeps for a batch of starts.
    #[inline(always)]
    pub unsafe fn finish<P: Tasks>(mut self, runner: &mut Runner<P>) -> Result<(), Ended> {
        if W::RESUMABLE {
            self.slicing.report_visits(self.context);
        }
        // SAFETY: the piece's task is still on top of its stack.
        unsafe { self.record(runner) };
        // SAFETY: the walk's task is on top of its stack, and leaves it here.
        let link = unsafe {
            let (link, _) = task::<P, W>(&runner.tier, self.path);
            runner.tier.stacks.pop(self.path, 1);
            link
        };
        let mut total = self.totals.merged(W::merge);
        all_lanes_alive()?;
        if let Some(shared) = self.shared {
            shared.deposit(total)?;
            // SAFETY: the piece ends here.
            let Some(whole) = (unsafe { shared.leave() }) else { return Ok(()) };
            total = whole;
            all_lanes_alive()?;
        }
        sys::sync();
        #[cfg(feature = "profiling")]
        // SAFETY: this was the walk's last piece.
        let link = unsafe { super::span::end_walk(self.context, link) };
        let mut states: PerLane<MaybeUninit<State>> = PerLane::uninit();
        let (done, waiting) = Subset::split_first(1, |lane| {
            State::reset(&mut states[lane], false).value.put(total);
            true
        });
        let outcome = Outcome { done, waiting, held: PerLane::new(|_| Held { link, pinned: 0 }), states: &states };
        // SAFETY: it is the outcome of a batch of one task of `W`, and of all the walk's pieces only this one delivers.
        unsafe { deliver::<P, W>(self.context, &mut runner.tier.frames, &mut runner.tier.completions, None, &outcome) };
        sys::sync();
        Ok(())
    }
}
