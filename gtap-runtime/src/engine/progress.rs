//! Reading how far a run has come, from the words that its workers keep in the pool.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use gtap_kernels::abi::{Report, WalkCounts, control};

use super::{Engine, Prepared, Started};
use crate::device::{Allocation, Stream};
use crate::error::Result;

const END_NS: u64 = std::mem::offset_of!(Report, end_ns) as u64;
/// No run that is still going on is said to have done more than this share.
const NEARLY_DONE: f64 = 0.99;

/// How far a run has come, from [`Monitor::progress`](crate::Monitor::progress). Its counts lag by about a millisecond.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Since the call that started the run.
    pub elapsed: Duration,
    /// Tasks started. A walk is one task.
    pub tasks: u64,
    /// Nodes that resumable walks have visited, with those before the checkpoint that the run resumed.
    pub nodes: u64,
    /// Nodes a second over the time elapsed; or tasks, if no nodes were counted.
    pub rate: f64,
    /// The workers that are not waiting for work.
    pub busy_workers: u32,
    /// The key of a best-so-far among the root's arguments, as the nearest `f64`, once an offer has beaten its bound.
    /// It is `None` unless just one of them has a number for its key.
    pub best: Option<f64>,
    /// An *estimate* of the share of its nodes that a resumable root walk has visited, from 0 to 1. It comes at the end
    /// of the first slice, is renewed after those in which the progress was read, and never comes for a tree that is many hundreds of levels deep.
    pub estimated_share: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    tasks: u64,
    nodes: u64,
    busy_workers: u32,
}

/// What a walk in slices has done before the one that is running.
#[derive(Clone)]
pub struct SlicedProgress {
    began: Instant,
    resumed_nodes: u64,
    pub nodes: u64,
    pub tasks: u64,
    /// The run whose counts add to those, unlike the counts of an estimate's runs.
    pub slice: Option<u64>,
    pub estimated_nodes: Option<f64>,
    best: Option<Weak<Allocation>>,
    /// Whether anyone has read it since the last estimate; before the first, whether anyone could.
    pub is_watched: bool,
}

#[derive(Default)]
pub struct Watch {
    /// Whether the runtime has given out a monitor.
    is_monitored: bool,
    sliced: Option<SlicedProgress>,
    /// A run's number and its last counts, which stand while it has none in the pool.
    seen: (u64, Counts),
}

/// The one best-so-far among `buffers` whose key is a number.
pub fn only_best(buffers: &[Arc<Allocation>]) -> Option<Weak<Allocation>> {
    let mut bests = buffers.iter().filter(|buffer| buffer.best.get().is_some_and(|best| best.is_number()));
    bests.next().filter(|_| bests.next().is_none()).map(Arc::downgrade)
}

/// Makes a new pool look like that of a run that has ended, so that its other words are not read before the first.
pub fn mark_unused(pool: &Allocation) -> Result<()> {
    if pool.bytes > 0 { pool.write(END_NS as usize, &[1_u64]) } else { Ok(()) }
}

/// Ends the watch on a walk in slices when it is dropped, as it is if the user's merge panics.
pub struct WatchedSlices<'a>(&'a Engine);

impl Drop for WatchedSlices<'_> {
    fn drop(&mut self) {
        self.0.watch.with(|watch| watch.sliced = None);
    }
}

impl Engine {
    pub fn note_monitor(&self) {
        self.watch.with(|watch| watch.is_monitored = true);
    }

    pub fn is_monitored(&self) -> bool {
        self.watch.with(|watch| watch.is_monitored)
    }

    /// Has the runs that follow count as slices of `call`, which has `visited` nodes already.
    pub fn watch_slices(&self, call: &Prepared, visited: u64) -> WatchedSlices<'_> {
        let is_watched = self.is_monitored();
        let sliced = SlicedProgress {
            began: Instant::now(),
            resumed_nodes: visited,
            nodes: visited,
            tasks: 1,
            slice: None,
            estimated_nodes: None,
            best: only_best(&call.buffers),
            is_watched,
        };
        self.watch.with(|watch| watch.sliced = Some(sliced));
        WatchedSlices(self)
    }

    /// Calls `update` with the progress of the walk in slices, if there is one.
    pub fn publish<R: Default>(&self, update: impl FnOnce(&mut SlicedProgress) -> R) -> R {
        self.watch.with(|watch| watch.sliced.as_mut().map(update)).unwrap_or_default()
    }

    /// `None` if no run is going on, or the device fails.
    pub fn progress(&self) -> Option<Progress> {
        let sliced = self.watch.with(|watch| {
            watch.sliced.as_mut()?.is_watched = true;
            watch.sliced.clone()
        });
        let (running, stream) = (self.last().filter(|last| !last.fence.is_done()), self.device.new_stream().ok()?);
        let (began, best) = match (&sliced, &running) {
            (Some(sliced), _) => (sliced.began, &sliced.best),
            (None, Some(running)) => (running.began, &running.best),
            (None, None) => return None,
        };
        let best = best.as_ref().and_then(Weak::upgrade).and_then(|best| {
            let mut rank = [0];
            // SAFETY: a best-so-far starts with its key's rank, which offers change atomically.
            unsafe { self.device.peek(&stream, &best, 0, &mut rank) }?;
            best.best.get()?.number(rank[0])
        });
        let counted = sliced.as_ref().map_or(running.as_ref().map(|running| running.id), |sliced| sliced.slice);
        let Counts { tasks, nodes, busy_workers } =
            counted.map(|id| self.counts_of(id, running.as_deref(), &stream)).unwrap_or_default();
        let mut progress =
            Progress { elapsed: began.elapsed(), tasks, nodes, busy_workers, best, ..Progress::default() };
        let mut new_nodes = nodes;
        if let Some(sliced) = sliced {
            // Each slice has started the walk as a task.
            progress.tasks = sliced.tasks + tasks.saturating_sub(1);
            progress.nodes += sliced.nodes;
            new_nodes = progress.nodes - sliced.resumed_nodes;
            progress.estimated_share = sliced.estimated_nodes.map(|all| (progress.nodes as f64 / all).min(NEARLY_DONE));
        }
        let count = if progress.nodes > 0 { new_nodes } else { progress.tasks };
        Some(Progress { rate: count as f64 / progress.elapsed.as_secs_f64().max(1e-9), ..progress })
    }

    /// The latest counts that can be had of run number `id`.
    fn counts_of(&self, id: u64, running: Option<&Started>, stream: &Stream<'_>) -> Counts {
        let is_last = || self.last().is_some_and(|last| last.id == id);
        // If a later run has been started by now, the counts may be that one's.
        let read = running.filter(|run| run.id == id).and_then(|_| self.read_counts(stream)).filter(|_| is_last());
        self.watch.with(|watch| {
            if let Some(counts) = read {
                watch.seen = (id, counts);
            }
            if watch.seen.0 == id { watch.seen.1 } else { Counts::default() }
        })
    }

    /// `None` if the pool has the words of a run that has ended, or each run is lent its own.
    fn read_counts(&self, stream: &Stream<'_>) -> Option<Counts> {
        self.own_pool().ok()?;
        // SAFETY: each of these is a control word that workers change atomically. The end's time is written when the
        // pool is made, and is zero only once a run has zeroed the others too.
        let peek = |offset, values: &mut [u64]| unsafe { self.device.peek(stream, &self.pool, offset, values) };
        let read = |offset| {
            let mut value = [0];
            peek(offset, &mut value).map(|()| value[0])
        };
        read(END_NS).filter(|&end| end == 0)?;
        let workers = self.settings.workers;
        let idle = control::demand(read(4 * u64::from(control::TICKETS))?, workers).clamp(0, workers as i32) as u32;
        let nodes = read(4 * u64::from(control::WALK_COUNTS) + std::mem::offset_of!(WalkCounts, visited) as u64)?;
        let mut tasks = vec![0; workers as usize];
        peek(4 * u64::from(control::tasks_of(0, self.settings.ring_slots)), &mut tasks)?;
        Some(Counts { tasks: tasks.iter().sum::<u64>().max(1), nodes, busy_workers: workers - idle })
    }
}
