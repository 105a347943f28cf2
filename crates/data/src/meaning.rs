//! From a target's own labels or units to a model's outputs, and back.

use serde::{Deserialize, Serialize};

use crate::Target;

/// What a model's outputs for one target stand for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Meaning {
    /// One logit for each of these classes.
    Classes(Vec<String>),
    /// (x − mean) / deviation
    Number {
        /// The mean of the training targets.
        mean: f64,
        /// Their standard deviation.
        deviation: f64,
    },
}

impl Meaning {
    /// The number of columns that a model must give.
    pub fn width(&self) -> usize {
        match self {
            Self::Classes(names) => names.len(),
            Self::Number { .. } => 1,
        }
    }

    /// Appends the probability of each class, or the number in its own units.
    pub(crate) fn decode(&self, outputs: &[f32], values: &mut Vec<f64>) {
        let outputs = outputs.iter().map(|&output| f64::from(output));
        match self {
            Self::Classes(_) => {
                let largest = outputs.clone().fold(f64::MIN, f64::max);
                let powers = outputs.map(|logit| (logit - largest).exp());
                let total: f64 = powers.clone().sum();
                values.extend(powers.map(|power| power / total));
            }
            Self::Number { mean, deviation } => {
                values.extend(outputs.map(|x| mean + deviation * x))
            }
        }
    }

    /// The rows whose answer is NaN are masked.
    pub(crate) fn encode(&self, answers: &[f64]) -> Target {
        let filled = answers.iter().map(|&answer| if answer.is_nan() { 0.0 } else { answer });
        let target = match self {
            Self::Classes(names) => {
                Target::classes(filled.map(|place| place as usize), names.len())
            }
            Self::Number { mean, deviation } => {
                Target::values(filled.map(|x| ((x - mean) / deviation) as f32), 1)
            }
        };
        target.with_mask(answers.iter().map(|answer| !answer.is_nan()))
    }
}
