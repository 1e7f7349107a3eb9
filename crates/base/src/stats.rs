//! Estimates with intervals, for measuring and reporting alike.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

/// A value and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The best single value.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

impl Estimate {
    /// A value whose interval has no width.
    pub const fn exact(value: f64) -> Self {
        Self { value, low: value, high: value }
    }

    /// The same with the log factor `noise` added to each arm, in quadrature.
    pub fn widened(self, noise: f64) -> Self {
        let Self { value, low, high } = self;
        if noise == 0.0 {
            return self;
        }
        let arm = |end: f64| if value > 0.0 { (end / value).ln().hypot(noise).exp() } else { 1.0 };
        Self { value, low: value / arm(low), high: high.max(value * arm(high)) }
    }

    /// The same value, with an interval that covers that of `other` too.
    pub fn covering(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), ..self }
    }
}

/// The value below which `share` of `sorted` lies, interpolated. `None` if it is empty.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let position = share * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    Some(below + (above - below) * position.fract())
}

/// The median with its sign-test interval, which assumes no distribution. Under six samples the
/// interval is their range, and covers less than 95%. `None` if there are no samples.
pub fn median(samples: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    by_rank(samples, 0.5)
}

/// The same for the first quartile. Other work only adds time, so this stays put until three
/// samples in four are disturbed.
pub fn lower_quartile(samples: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    by_rank(samples, 0.25)
}

fn by_rank(samples: impl IntoIterator<Item = f64>, share: f64) -> Option<Estimate> {
    let mut sorted: Vec<f64> = samples.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    let value = quantile(&sorted, share)?;
    let outside = |share| {
        let signs = Binomial::new(share, sorted.len() as u64).ok()?;
        Some((1..).take_while(|&rank| signs.cdf(rank) <= 0.025).count())
    };
    let (low, high) = (outside(share)?, sorted.len() - 1 - outside(1.0 - share)?);
    Some(Estimate { value, low: sorted[low], high: sorted[high] })
}

/// The mean with Student's interval, which has no width for one sample. `None` if there are none.
pub fn mean(samples: &[f64]) -> Option<Estimate> {
    let count = samples.len() as f64;
    let value = (!samples.is_empty()).then(|| samples.iter().sum::<f64>() / count)?;
    let squares: f64 = samples.iter().map(|sample| (sample - value).powi(2)).sum();
    let reach = StudentsT::new(0.0, 1.0, count - 1.0)
        .map_or(0.0, |t| t.inverse_cdf(0.975) * (squares / (count - 1.0) / count).sqrt());
    Some(Estimate { value, low: value - reach, high: value + reach })
}

/// How many times as long the arms of 95% intervals must be, for `comparisons` of them to cover their
/// values all together as often as one does alone. This is Bonferroni's bound.
pub fn stretch_for(comparisons: usize) -> f64 {
    let reach = |count: usize| Normal::standard().inverse_cdf(1.0 - 0.025 / count as f64);
    reach(comparisons.max(1)) / reach(1)
}

/// The median of `numerators[i] / denominators[i]`, for samples taken in the same rounds.
pub fn paired_ratio(numerators: &[f64], denominators: &[f64]) -> Option<Estimate> {
    median(numerators.iter().zip(denominators).map(|(top, bottom)| top / bottom))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_of_twenty_samples_runs_from_the_sixth_to_the_fifteenth() {
        let estimate = median((1..=20).rev().map(f64::from));
        assert_eq!(estimate, Some(Estimate { value: 10.5, low: 6.0, high: 15.0 }));
    }

    #[test]
    fn the_lower_quartile_ignores_samples_that_were_slowed() {
        let slowed = (1..=33).map(|rank| if rank > 14 { 1e3 } else { f64::from(rank) });
        assert_eq!(lower_quartile(slowed), Some(Estimate { value: 9.0, low: 4.0, high: 14.0 }));
    }

    #[test]
    fn no_samples_give_no_estimate() {
        assert_eq!(median([]), None);
    }

    #[test]
    fn fifty_comparisons_need_the_intervals_of_one_at_a_thousand_to_one() {
        assert_eq!(stretch_for(0), 1.0);
        assert!((stretch_for(50) - 3.2905 / 1.96).abs() < 1e-3);
    }

    #[test]
    fn pairing_cancels_drift() {
        let ratio = paired_ratio(&[2.0, 20.0, 200.0], &[1.0, 10.0, 100.0]);
        assert_eq!(ratio, Some(Estimate { value: 2.0, low: 2.0, high: 2.0 }));
    }
}
