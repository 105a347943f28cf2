//! How the learning rate changes during a run.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

/// How the learning rate changes during a run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Schedule {
    /// It stays as it is.
    Constant,
    /// It rises linearly, and then falls towards 0 along half a cosine.
    Cosine {
        /// The share of all steps during which it rises.
        warm_up: f64,
    },
}

impl Schedule {
    /// What multiplies the learning rate at a step, counted from 0, of a run of `steps`. After
    /// those it starts again.
    pub fn factor(self, step: usize, steps: usize) -> f64 {
        let Self::Cosine { warm_up } = self else { return 1.0 };
        let (step, steps) = ((step % steps.max(1)) as f64, steps as f64);
        let rising = (warm_up * steps).floor();
        if step < rising {
            (step + 1.0) / rising
        } else {
            0.5 + 0.5 * (PI * (step - rising) / (steps - rising)).cos()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cosine_rises_to_one_and_falls_towards_zero() {
        let factor = |step| Schedule::Cosine { warm_up: 0.1 }.factor(step, 100);
        assert_eq!([factor(0), factor(9), factor(10)], [0.1, 1.0, 1.0]);
        assert!((factor(55) - 0.5).abs() < 1e-12);
        assert!(factor(99) > 0.0 && factor(99) < 1e-3);
        assert_eq!(factor(155), factor(55));
    }
}
