//! A confidence interval for a difference of means.

const RESAMPLES: usize = 2000;

/// The same runs always give the same interval.
const SEED: u64 = 0x6774_6170;

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The 95% percentile bootstrap interval of `mean(b) - mean(a)`, if each has two values or more.
pub(super) fn interval(a: &[f64], b: &[f64]) -> Option<[f64; 2]> {
    if a.len() < 2 || b.len() < 2 {
        return None;
    }
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut resampled_mean = |values: &[f64]| {
        let draws = values.iter().map(|_| values[random.u32(..values.len() as u32) as usize]);
        draws.sum::<f64>() / values.len() as f64
    };
    let mut differences: Vec<f64> = (0..RESAMPLES).map(|_| resampled_mean(b) - resampled_mean(a)).collect();
    differences.sort_unstable_by(f64::total_cmp);
    let cut = RESAMPLES / 40;
    Some([differences[cut], differences[RESAMPLES - 1 - cut]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_sample_gives_the_normal_interval() {
        // Each side has a deviation of 1, so the difference's standard error is sqrt(2 / 200).
        let around = |centre: f64| [centre - 1.0, centre + 1.0].repeat(100);
        let [low, high] = interval(&around(10.0), &around(13.0)).unwrap();
        assert!((low - (3.0 - 0.196)).abs() < 0.025 && (high - (3.0 + 0.196)).abs() < 0.025, "{low} {high}");
    }

    #[test]
    fn one_run_on_either_side_gives_none() {
        assert_eq!(interval(&[1.0], &[1.0, 2.0]), None);
        assert_eq!(interval(&[1.0, 2.0], &[1.0]), None);
    }
}
