//! Exact descriptive statistics, as profile.json defines them.

use serde::Serialize;

/// Mean, population deviation and nearest-rank percentiles. All are `None` of no values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Stats<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    pub mean: Option<f64>,
    pub stddev: Option<f64>,
    pub min: Option<T>,
    pub p50: Option<T>,
    pub p95: Option<T>,
    pub p99: Option<T>,
    pub max: Option<T>,
}

impl<T> Stats<T> {
    /// `ranked` gives the value at a position, from 0, of the sorted values.
    fn new(count: u64, moments: (f64, f64), mut ranked: impl FnMut(u64) -> T) -> Self {
        let any = count > 0;
        let mut percentile = |q: u64| any.then(|| ranked((q * count).div_ceil(100).max(1) - 1));
        Self {
            count: Some(count),
            mean: any.then_some(moments.0),
            stddev: any.then_some(moments.1),
            min: percentile(0),
            p50: percentile(50),
            p95: percentile(95),
            p99: percentile(99),
            max: percentile(100),
        }
    }

    /// The same, for the places where profile.json has no `count`.
    pub fn uncounted(self) -> Self {
        Self { count: None, ..self }
    }
}

impl Stats<f64> {
    pub fn of_reals(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let moments = moments(values.iter().map(|&value| (value, 1.0)));
        Self::new(values.len() as u64, moments, |rank| values[rank as usize])
    }
}

/// The mean and the deviation of weighted values.
fn moments(values: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let (count, sum) = values.clone().fold((0.0, 0.0), |(n, sum), (x, w)| (n + w, sum + x * w));
    let mean = sum / count;
    let squares: f64 = values.map(|(x, w)| (x - mean).powi(2) * w).sum();
    (mean, (squares / count).sqrt())
}

/// A multiset of integers. Once it is large, small values are counted instead of listed, so the
/// usual profile of many short intervals needs next to no memory for exact percentiles.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    counts: Vec<u64>,
    listed: Vec<u64>,
}

const COUNTED_BELOW: usize = 1 << 16;

impl Sample {
    #[inline]
    pub fn add(&mut self, value: u64) {
        if value < self.counts.len() as u64 {
            self.counts[value as usize] += 1;
            return;
        }
        self.listed.push(value);
        if self.counts.is_empty() && self.listed.len() == COUNTED_BELOW {
            self.start_counting();
        }
    }

    #[cold]
    fn start_counting(&mut self) {
        self.counts = vec![0; COUNTED_BELOW];
        std::mem::take(&mut self.listed).into_iter().for_each(|value| self.add(value));
    }

    pub fn stats(mut self) -> Stats<u64> {
        let counted: u64 = self.counts.iter().sum();
        let small = self.counts.iter().enumerate().map(|(value, &n)| (value as f64, n as f64));
        let moments = moments(small.chain(self.listed.iter().map(|&value| (value as f64, 1.0))));
        Stats::new(counted + self.listed.len() as u64, moments, |rank| {
            if rank >= counted {
                return *self.listed.select_nth_unstable((rank - counted) as usize).1;
            }
            let mut seen = 0;
            let below = self.counts.iter().take_while(|&&count| {
                seen += count;
                seen <= rank
            });
            below.count() as u64
        })
    }
}

impl FromIterator<u64> for Sample {
    fn from_iter<I: IntoIterator<Item = u64>>(values: I) -> Self {
        let mut sample = Self::default();
        values.into_iter().for_each(|value| sample.add(value));
        sample
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_nearest_rank_and_the_deviation_is_the_populations() {
        let stats = Sample::from_iter([9, 2, 4, 4, 5, 4, 5, 7]).stats();
        assert_eq!((stats.mean, stats.stddev), (Some(5.0), Some(2.0)));
        assert_eq!([stats.min, stats.p50, stats.p95, stats.max], [2, 4, 9, 9].map(Some));
    }

    #[test]
    fn counted_and_listed_values_rank_as_one_sample() {
        let stats = (1..=100_000).rev().collect::<Sample>().stats();
        let ranked = [stats.min, stats.p50, stats.p95, stats.p99, stats.max];
        assert_eq!(ranked, [1, 50_000, 95_000, 99_000, 100_000].map(Some));
        assert_eq!(stats.mean, Some(50_000.5));
    }

    #[test]
    fn no_values_give_nulls() {
        let stats = Sample::default().stats();
        assert_eq!((stats.count, stats.mean, stats.max), (Some(0), None, None));
    }
}
