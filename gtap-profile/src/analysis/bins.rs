//! Averages of `N` quantities over equal slices of time.

use super::span::Span;

pub(crate) struct Bins<const N: usize> {
    window: Span,
    bins_per_ns: f64,
    /// What was added to a part of each bin.
    partial: Vec<[f64; N]>,
    /// How what was added to whole bins changes at each, so a long span costs what a short one does.
    steps: Vec<[f64; N]>,
}

impl<const N: usize> Bins<N> {
    pub fn new(window: Span, count: usize) -> Self {
        let zeros = vec![[0.0; N]; count + 1];
        Self { window, bins_per_ns: count as f64 / window.len_ns().max(1) as f64, partial: zeros.clone(), steps: zeros }
    }

    /// Raises each quantity by its level for the length of `span`.
    #[inline]
    pub fn add(&mut self, span: Span, levels: [f64; N]) {
        let span = span.within(self.window);
        if span.len_ns() == 0 {
            return;
        }
        let position = |time| self.window.offset_ns(time) as f64 * self.bins_per_ns;
        let (from, to) = (position(span.start_ns), position(span.end_ns));
        let bin = |position: f64| (position as u32 as usize).min(self.partial.len() - 1);
        let (first, last) = (bin(from), bin(to));
        let raise = |sums: &mut [f64; N], weight: f64| {
            sums.iter_mut().zip(levels).for_each(|(sum, level)| *sum += level * weight);
        };
        if first == last {
            return raise(&mut self.partial[first], to - from);
        }
        raise(&mut self.partial[first], (first + 1) as f64 - from);
        raise(&mut self.steps[first + 1], 1.0);
        raise(&mut self.steps[last], -1.0);
        raise(&mut self.partial[last], to - last as f64);
    }

    /// Each bin's mean level of each quantity.
    pub fn finish(mut self) -> Vec<[f64; N]> {
        const ROUNDING: f64 = 1e-9;
        self.partial.pop();
        let mut level = [0.0; N];
        for (bin, step) in self.partial.iter_mut().zip(&self.steps) {
            for i in 0..N {
                level[i] += step[i];
                bin[i] = if bin[i] + level[i] > ROUNDING { bin[i] + level[i] } else { 0.0 };
            }
        }
        self.partial
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bin_is_weighted_by_the_time_covered() {
        let mut bins = Bins::new(Span::new(1000, 1512), 4);
        bins.add(Span::new(1032, 1064), [1.0]);
        bins.add(Span::new(1192, 9000), [2.0]);
        bins.add(Span::new(0, 1000), [7.0]);
        assert_eq!(bins.finish(), [[0.25], [1.0], [2.0], [2.0]]);
    }
}
