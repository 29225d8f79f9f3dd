//! One rank's part in a walk: a meeting, a slice, a meeting, and so on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::checkpoint::Checkpoint;
use super::frontier::Frontier;
use super::identity::Identity;
use super::launches::{Ending, Launches};
use super::meeting::{self, Halt, Meeting, News};
use super::team::{Balancer, Gift, Team, share};
use super::walk::Total;
use super::written::Written;
use super::{Request, estimate};
use crate::device::Allocation;
use crate::error::{Error, Result};

/// Estimates take at most one part in this many of a long run's time.
const ESTIMATES_SHARE: u32 = 200;
/// The first slice of a walk that may be watched, so that it soon has an estimate.
const FIRST_WATCHED_SLICE: Duration = Duration::from_millis(20);

pub struct SlicedWalk<'a> {
    request: &'a Request<'a>,
    team: &'a Team,
    pub launches: Launches<'a>,
    /// Only the first rank has one.
    checkpoint: Option<Checkpoint<'a>>,
    pub frontier: Frontier,
    written: Written,
    /// The best-so-fars that other ranks share, in an order that all know.
    bests: Vec<Arc<Allocation>>,
    /// This rank's nodes and their total, or the value with which it has stopped.
    visited: u64,
    total: Total,
    is_stopped: bool,
}

impl<'a> SlicedWalk<'a> {
    /// The first rank starts at the root, or where its checkpoint left off. The others start idle.
    pub fn begin(request: &'a Request<'a>, team: &'a Team, spare_room: Option<Arc<Allocation>>) -> Result<Self> {
        let &Request { engine, start, walk, call, .. } = request;
        let launches = Launches::new(engine, call, start)?;
        let (path, mut checkpoint, mut bests) = (request.checkpoint.filter(|_| team.rank() == 0), None, Vec::new());
        if path.is_some() || team.size() > 1 {
            let (identity, written) = Identity::of(request)?;
            if team.size() > 1 {
                meeting::agree_on(team, &identity, &written)?;
                bests.clone_from(&written);
            }
            checkpoint = path.map(|path| Checkpoint::new(path, identity, written));
        }
        let saved = checkpoint.as_mut().map(Checkpoint::load).transpose()?.flatten();
        let (nodes, len, visited) = match &saved {
            Some(saved) => (&saved.frontier[..], saved.header.frontier, saved.header.visited),
            None if team.rank() == 0 => (bytemuck::cast_slice(&call.launch.arguments[..walk.node_words]), 1, 0),
            None => (&[][..], 0, 0),
        };
        let total = saved.as_ref().map_or_else(walk.empty_total, |saved| walk.total_from(&saved.header.total));
        let frontier =
            Frontier::new(&engine.device, (nodes, len, walk.node_words), engine.settings.workers, spare_room)?;
        let (written, is_stopped) = (Written::among(&call.buffers)?, saved.is_some() && len == 0);
        Ok(Self { request, team, launches, checkpoint, frontier, written, bests, visited, total, is_stopped })
    }

    /// Runs slices of at most `slice` until all ranks have ended or one halts, and saves at each `interval`.
    pub fn finish(&mut self, slice: Duration, interval: Duration) -> Result<Result<Total, Halt>> {
        let (engine, has_checkpoint) = (self.request.engine, self.checkpoint.is_some());
        let longest_slice = if has_checkpoint { slice.min(interval) } else { slice };
        let (mut balancer, mut watch) = (Balancer::new(self.team.size()), None);
        // Saving at once finds a path that cannot be written before any work is done.
        let (mut saved_at, mut estimate_at) = (None::<Instant>, Instant::now());
        let (mut news, mut last_visits) = (News::default(), 0);
        loop {
            news.wants_save = has_checkpoint && saved_at.is_none_or(|at| at.elapsed() >= interval);
            news.wants_estimate =
                last_visits > 0 && estimate_at <= Instant::now() && engine.publish(|progress| progress.is_watched);
            let is_brief = watch.is_none() && engine.is_monitored();
            let longest_slice = if is_brief { longest_slice.min(FIRST_WATCHED_SLICE) } else { longest_slice };
            let meeting = self.meet(News { has_checkpoint, longest_slice, ..std::mem::take(&mut news) })?;
            let (leader, is_first) = (meeting.leader(), watch.is_none());
            watch.get_or_insert_with(|| engine.watch_slices(self.request.call, meeting.visited()));
            engine.publish(|progress| {
                progress.nodes = meeting.visited();
                progress.estimated_nodes = meeting.estimated_nodes().or(progress.estimated_nodes);
            });
            let is_news = if meeting.is_over() { !is_first } else { leader.wants_save || meeting.halt().is_some() };
            if leader.has_checkpoint && is_news {
                self.save(&meeting)?;
                saved_at = Some(Instant::now());
            }
            if meeting.is_over() {
                return Ok(Ok(meeting.total(self.request.walk)));
            } else if let Some(halt) = meeting.halt() {
                return Ok(Err(halt));
            }

            let (gifts, slice) = balancer.plan(&meeting.lens(), leader.elapsed, meeting.longest_slice());
            self.trade(&gifts, &meeting.lens())?;
            self.written.back_up(self.request.stream)?;
            let step = if meeting.wants_estimate() {
                let began = Instant::now();
                let estimated = self.estimate(std::mem::take(&mut last_visits));
                estimate_at = began + began.elapsed() * ESTIMATES_SHARE;
                estimated.map(|left| news.nodes_left = left)
            } else {
                self.walk(slice).map(|visits| last_visits = visits)
            };
            news.halt = match step {
                Err(Error::Cancelled) => Some(Halt::Cancelled),
                Err(Error::TimedOut { limit }) => Some(Halt::TimedOut(limit)),
                step => step.map(|()| None)?,
            };
            if news.halt.is_some() && leader.has_checkpoint {
                self.written.restore(self.request.stream)?;
            }
        }
    }

    /// Adds this rank's state to `news`, hears the other ranks', and takes their best offers.
    fn meet(&self, news: News) -> Result<Meeting> {
        let cells = |best: &Arc<Allocation>| Ok(bytemuck::pod_collect_to_vec(&best.download(0, best.bytes)?));
        let news = News {
            frontier: self.frontier.nodes.len,
            visited: self.visited,
            total: self.total[..self.request.walk.total_words].to_vec(),
            is_stopped: self.is_stopped,
            bests: self.bests.iter().map(cells).collect::<Result<_>>()?,
            elapsed: self.launches.stats().host_time,
            ..news
        };
        let meeting = Meeting::hold(self.team, news)?;
        meeting.spread(&self.bests)?;
        Ok(meeting)
    }

    /// Has the first rank write every rank's frontier to its checkpoint.
    fn save(&self, meeting: &Meeting) -> Result<()> {
        let (mut own, len) = if meeting.is_over() {
            (Vec::new(), 0)
        } else {
            (self.frontier.download()?, meeting.lens().into_iter().map(u64::from).sum())
        };
        // The first rank comes first, and takes all.
        let nodes = self.team.exchange(|_| std::mem::take(&mut own))?;
        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        checkpoint.save((nodes.concat(), len), meeting.visited(), &meeting.total(self.request.walk))
    }

    /// Deals out this rank's frontier, or takes a share of another's, if `gifts` say so.
    fn trade(&mut self, gifts: &[Gift], lens: &[u32]) -> Result<()> {
        if gifts.is_empty() {
            return Ok(());
        }
        let (rank, node_bytes) = (self.team.rank(), 4 * self.request.walk.node_words);
        let hand_of = |gift: &Gift, rank| gift.hands().position(|hand| hand == rank);
        let share_of = |gift: &Gift, rank| hand_of(gift, rank).map(|hand| share(gift, hand, lens[gift.giver as usize]));
        let giving = gifts.iter().find(|gift| gift.giver == rank);
        let nodes = giving.map(|_| self.frontier.download()).transpose()?.unwrap_or_default();
        let received = self.team.exchange(|other| {
            let places = giving.and_then(|gift| share_of(gift, other)).into_iter().flatten();
            Vec::from_iter(places.map(|place| &nodes[place * node_bytes..][..node_bytes])).concat()
        })?;
        match gifts.iter().find_map(|gift| Some((gift.giver, share_of(gift, rank)?.len()))) {
            Some((giver, len)) => self.frontier.replace(&received[giver as usize], len as u32),
            None => Ok(()),
        }
    }

    /// Runs one slice, if this rank has nodes, and gives the number by which it has advanced.
    fn walk(&mut self, duration: Duration) -> Result<u64> {
        let (&Request { engine, stream, walk, .. }, len) = (self.request, self.frontier.nodes.len);
        if len == 0 {
            return self.launches.time_left().map(|_| 0);
        }
        let (ending, counts) = self.launches.walk(&self.frontier.nodes, &self.frontier.room, duration)?;
        let visits = if matches!(ending, Ending::Void) { 0 } else { counts.visited };
        match ending {
            Ending::Void => self.written.restore(stream)?,
            Ending::Stopped(value) => (self.total, self.is_stopped) = (value, true),
            Ending::Paused(total) => {
                self.frontier.advance(counts.drawn.min(len), counts.kept, stream)?;
                self.total = (walk.merge)(&self.total, &total);
            }
        }
        self.visited += visits;
        let tasks = self.launches.stats().tasks;
        engine.publish(|progress| {
            (progress.nodes, progress.tasks, progress.slice) = (progress.nodes + visits, tasks, None)
        });
        if self.frontier.nodes.len > 0 && !self.is_stopped {
            self.frontier.widen_for(counts.kept)?;
        }
        Ok(visits)
    }

    /// Estimates the nodes under the frontier, with samples of at most `affordable` nodes, and undoes what they wrote.
    fn estimate(&mut self, affordable: u64) -> Result<Option<f64>> {
        if self.frontier.nodes.len == 0 {
            return Ok(Some(0.0));
        }
        let left = estimate::nodes_under(&self.frontier, affordable, |nodes, stride, room| {
            match self.launches.descend(nodes, stride, room) {
                Ok((Ending::Paused(_) | Ending::Void, counts)) => Ok(Some(counts.kept)),
                // The walk itself may never come to that node, and will report it if it does.
                Ok((Ending::Stopped(_), _)) | Err(Error::Fault(_) | Error::TaskMemory { .. }) => Ok(None),
                Err(error) => Err(error),
            }
        });
        self.written.restore(self.request.stream)?;
        self.request.engine.publish(|progress| progress.is_watched = false);
        Ok(left?.filter(|left| left.is_finite()))
    }
}
