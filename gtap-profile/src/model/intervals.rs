//! Intervals, and the packed list that lets tens of millions of them stay in memory.

use std::fmt;

/// The execute phase of one scheduler cycle: a batch of up to 32 task segments in thread mode,
/// one segment in block mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interval {
    /// When the batch began.
    pub start_ns: u64,
    /// When its last lane was done.
    pub end_ns: u64,
    /// The task segments in it.
    pub tasks: u8,
    /// An index into [`Run::function_names`](super::Run::function_names).
    pub function: Option<u16>,
    /// The queue that it came from.
    pub queue: Option<u16>,
    /// Whether its tasks went on after a wait, rather than started.
    pub resumed: Option<bool>,
    /// Whether it was stolen, rather than popped.
    pub stolen: Option<bool>,
    /// The sum of each lane's own running time: about 32 times the duration when all lanes ran
    /// throughout, about the duration when one ran while the others waited.
    pub busy_lane_ns: Option<u64>,
}

impl Interval {
    /// A batch of `tasks` segments of which nothing more is known.
    pub fn new(start_ns: u64, end_ns: u64, tasks: u8) -> Self {
        Self { start_ns, end_ns, tasks, function: None, queue: None, resumed: None, stolen: None, busy_lane_ns: None }
    }

    /// The time from start to end.
    pub fn duration_ns(&self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }
}

/// A list of intervals, packed to about ten bytes each.
///
/// ```
/// use gtap_profile::__private::{Interval, Intervals};
///
/// let mut intervals = Intervals::default();
/// intervals.push(Interval::new(100, 350, 32));
/// intervals.push(Interval::new(400, 450, 7));
/// assert_eq!(intervals.iter().map(|i| i.duration_ns()).sum::<u64>(), 300);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Intervals {
    // For each interval: a byte of flags, the batch size, then as LEB128 the gap since the last
    // end, the duration, and whichever optional numbers the flags announce. Differences wrap, so
    // any interval comes back as it went in, ordered or not.
    bytes: Vec<u8>,
    len: usize,
    first_start_ns: u64,
    last_end_ns: u64,
}

const FUNCTION: u8 = 1;
const QUEUE: u8 = 1 << 1;
const BUSY: u8 = 1 << 2;
const RESUMED_SHIFT: u8 = 3;
const STOLEN_SHIFT: u8 = 5;

impl Intervals {
    /// Appends an interval.
    #[inline]
    pub fn push(&mut self, interval: Interval) {
        let flag = |present: bool, bit: u8| if present { bit } else { 0 };
        let ternary = |value: Option<bool>| value.map_or(0, |value| 2 | u8::from(value));
        let flags = flag(interval.function.is_some(), FUNCTION)
            | flag(interval.queue.is_some(), QUEUE)
            | flag(interval.busy_lane_ns.is_some(), BUSY)
            | ternary(interval.resumed) << RESUMED_SHIFT
            | ternary(interval.stolen) << STOLEN_SHIFT;
        self.bytes.extend([flags, interval.tasks]);
        self.put(interval.start_ns.wrapping_sub(self.last_end_ns));
        self.put(interval.end_ns.wrapping_sub(interval.start_ns));
        if let Some(function) = interval.function {
            self.put(function.into());
        }
        if let Some(queue) = interval.queue {
            self.put(queue.into());
        }
        if let Some(busy) = interval.busy_lane_ns {
            self.put(busy);
        }
        if self.len == 0 {
            self.first_start_ns = interval.start_ns;
        }
        self.last_end_ns = interval.end_ns;
        self.len += 1;
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The intervals, in the order in which they were pushed.
    pub fn iter(&self) -> IntervalIter<'_> {
        IntervalIter { bytes: self.bytes.iter(), left: self.len, last_end_ns: 0 }
    }

    /// The first one's start and the last one's end.
    pub(crate) fn bounds(&self) -> Option<(u64, u64)> {
        (self.len > 0).then_some((self.first_start_ns, self.last_end_ns))
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
    }

    #[inline]
    fn put(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }
}

impl fmt::Debug for Intervals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl FromIterator<Interval> for Intervals {
    fn from_iter<I: IntoIterator<Item = Interval>>(intervals: I) -> Self {
        let mut list = Self::default();
        intervals.into_iter().for_each(|interval| list.push(interval));
        list.shrink_to_fit();
        list
    }
}

impl<'a> IntoIterator for &'a Intervals {
    type Item = Interval;
    type IntoIter = IntervalIter<'a>;

    fn into_iter(self) -> IntervalIter<'a> {
        self.iter()
    }
}

/// The iterator of [`Intervals::iter`].
#[derive(Clone, Debug)]
pub struct IntervalIter<'a> {
    bytes: std::slice::Iter<'a, u8>,
    left: usize,
    last_end_ns: u64,
}

impl IntervalIter<'_> {
    #[inline(always)]
    fn number(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        for &byte in &mut self.bytes {
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
            shift += 7;
        }
        value
    }
}

impl Iterator for IntervalIter<'_> {
    type Item = Interval;

    #[inline(always)]
    fn next(&mut self) -> Option<Interval> {
        let (flags, tasks) = (*self.bytes.next()?, *self.bytes.next()?);
        let ternary = |shift: u8| (flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
        let start_ns = self.last_end_ns.wrapping_add(self.number());
        self.last_end_ns = start_ns.wrapping_add(self.number());
        self.left -= 1;
        Some(Interval {
            start_ns,
            end_ns: self.last_end_ns,
            tasks,
            function: (flags & FUNCTION != 0).then(|| self.number() as u16),
            queue: (flags & QUEUE != 0).then(|| self.number() as u16),
            resumed: ternary(RESUMED_SHIFT),
            stolen: ternary(STOLEN_SHIFT),
            busy_lane_ns: (flags & BUSY != 0).then(|| self.number()),
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for IntervalIter<'_> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extreme_and_unordered_intervals_come_back_unchanged() {
        let full = Interval {
            function: Some(u16::MAX),
            queue: Some(0),
            resumed: Some(false),
            stolen: Some(true),
            busy_lane_ns: Some(u64::MAX),
            ..Interval::new(u64::MAX - 1, u64::MAX, 255)
        };
        let original = [full, Interval::new(0, 0, 0), Interval::new(900, 128, 1), full];
        let packed: Intervals = original.into_iter().collect();
        assert_eq!(packed.iter().collect::<Vec<_>>(), original);
        assert_eq!(packed.iter().len(), 4);
    }
}
