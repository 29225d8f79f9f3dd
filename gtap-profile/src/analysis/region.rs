//! The workers and the time that a picture or a trace shows.

use std::io;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::span::Span;
use super::text;
use crate::Run;

/// A part of a run. The default is all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    workers: Vec<RangeInclusive<usize>>,
    start: Option<Duration>,
    end: Option<Duration>,
}

/// A region, applied to one run.
pub(crate) struct Selection {
    pub workers: Vec<usize>,
    pub window: Span,
}

impl Region {
    /// Keeps the workers with these ids, and those of any other call.
    #[must_use]
    pub fn workers(mut self, ids: RangeInclusive<usize>) -> Self {
        self.workers.push(ids);
        self
    }

    /// Begins this long after the run's start.
    #[must_use]
    pub fn start(mut self, time: Duration) -> Self {
        self.start = Some(time);
        self
    }

    /// Ends this long after the run's start.
    #[must_use]
    pub fn end(mut self, time: Duration) -> Self {
        self.end = Some(time);
        self
    }

    pub(crate) fn select(&self, run: &Run, span: Span) -> io::Result<Selection> {
        let refuse = |cause| Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        let wanted = |id: &usize| self.workers.is_empty() || self.workers.iter().any(|ids| ids.contains(id));
        let workers: Vec<usize> = (0..run.workers.len()).filter(wanted).collect();
        if workers.is_empty() {
            let count = text::counted(run.workers.len() as u64, run.mode.unit());
            return refuse(format!("no worker is selected: the run has {count}, numbered from 0"));
        }
        let instant = |time: Duration| span.start_ns.saturating_add(time.as_nanos().try_into().unwrap_or(u64::MAX));
        let window = Span::new(self.start.map_or(0, instant), self.end.map_or(u64::MAX, instant)).within(span);
        if window.len_ns() == 0 {
            let length = text::nanos(span.len_ns());
            return refuse(format!(
                "the time window is empty: it must begin before it ends, and within the run's {length}"
            ));
        }
        Ok(Selection { workers, window })
    }
}
