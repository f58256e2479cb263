//! Means over seeds, with their intervals.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A mean with its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// Of the samples.
    pub mean: f64,
    /// Half the width of the 95% interval, by Student's t; None from a single sample.
    pub(crate) margin: Option<f64>,
}

impl Estimate {
    /// None from no samples.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Option<Self> {
        let samples: Vec<f64> = samples.into_iter().collect();
        let (mean, count) = (mean(samples.iter().copied())?, samples.len() as f64);
        let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok();
        let margin = student
            .map(|student| student.inverse_cdf(0.975) * (squares / (count - 1.0) / count).sqrt());
        Some(Self { mean, margin })
    }

    /// The interval's lower end.
    pub fn low(&self) -> f64 {
        self.mean - self.margin.unwrap_or(0.0)
    }

    /// Its upper end.
    pub fn high(&self) -> f64 {
        self.mean + self.margin.unwrap_or(0.0)
    }

    /// Whether the interval leaves out zero.
    pub(crate) fn is_clear(&self) -> bool {
        self.margin.is_some_and(|margin| self.mean.abs() > margin)
    }
}

pub(crate) fn mean(samples: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = samples
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), sample| {
            (sum + sample, count + 1.0)
        });
    (count > 0.0).then(|| sum / count)
}

/// The index of the first of the greatest.
pub(crate) fn greatest(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    let best = values
        .into_iter()
        .enumerate()
        .min_by(|a, b| b.1.total_cmp(&a.1));
    best.map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use swarmfloor_base::random::Random;

    use super::*;

    #[test]
    fn margins_match_the_table_of_students_t() {
        // Standard errors of 1 and √½; t is 12.706 for one degree of freedom and 2.776 for four.
        for (samples, mean, margin) in [
            (&[1.0, 3.0][..], 2.0, 12.706),
            (&[1.0, 2.0, 3.0, 4.0, 5.0], 3.0, 2.776 * 0.5f64.sqrt()),
        ] {
            let estimate = Estimate::of(samples.iter().copied()).unwrap();
            assert_eq!(estimate.mean, mean);
            assert!(
                (estimate.margin.unwrap() - margin).abs() < 1e-3,
                "{estimate:?}"
            );
        }
        assert_eq!(
            Estimate::of([7.0]),
            Some(Estimate {
                mean: 7.0,
                margin: None
            })
        );
        assert_eq!(Estimate::of([]), None);
    }

    #[test]
    fn nineteen_intervals_in_twenty_hold_the_true_mean() {
        let mut random = Random::new(5);
        let mut bell = || (0..12).map(|_| f64::from(random.below(1001))).sum::<f64>() - 6000.0;
        let misses =
            (0..2000).filter(|_| Estimate::of([(); 5].map(|()| bell())).unwrap().is_clear());
        assert!((70..130).contains(&misses.count()));
    }
}
