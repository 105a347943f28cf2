//! A small symbolic regression, over sums of products of powers.

use std::fmt;

use faer::Mat;

use crate::least_squares::fit;
use crate::particles::all_pairs;

/// What the force between two particles may depend on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pair {
    /// r, which is above 0.
    pub distance: f64,
    /// The masses of the receiver and of the sender.
    pub masses: [f64; 2],
}

/// coefficient × m₁ᵖ m₂ᵠ rᵏ
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Term {
    /// The factor in front.
    pub coefficient: f64,
    /// p and q, from −1 to 1.
    pub mass_exponents: [i32; 2],
    /// k, from −3 to 3.
    pub exponent: i32,
}

/// A sum of one or two terms, of which the first has the higher power of r.
#[derive(Debug, Clone, PartialEq)]
pub struct Formula(pub Vec<Term>);

impl Term {
    fn all() -> Vec<Self> {
        // Where the masses do not vary, the first of the terms that tie is kept.
        const POWERS: [i32; 3] = [0, 1, -1];
        let masses = || POWERS.into_iter().flat_map(|p| POWERS.map(|q| [p, q]));
        let terms = |exponent| {
            masses().map(move |mass_exponents| Self { coefficient: 1.0, mass_exponents, exponent })
        };
        (-3..=3).rev().flat_map(terms).collect()
    }

    fn at(&self, Pair { distance, masses: [a, b] }: Pair) -> f64 {
        let [p, q] = self.mass_exponents;
        self.coefficient * a.powi(p) * b.powi(q) * distance.powi(self.exponent)
    }
}

impl Formula {
    /// Fits the attraction of each pair. It tries all 63 terms and all pairs of them. A second term must cut the squared error tenfold.
    /// Errors count relative to the force plus its median, so that a few large ones do not decide.
    ///
    /// `None` if there are fewer than 3 samples, or no fit is finite.
    pub fn fit(samples: &[(Pair, f64)]) -> Option<Self> {
        let mut sizes: Vec<_> = samples.iter().map(|(_, force)| force.abs()).collect();
        sizes.sort_by(f64::total_cmp);
        let median = *sizes.get(sizes.len() / 2).filter(|_| sizes.len() > 2)?;
        let scaled = |value: f64, row: usize| value / (samples[row].1.abs() + median);
        let forces = Mat::from_fn(samples.len(), 1, |row, _| scaled(samples[row].1, row));
        let fitted = |mut terms: Vec<Term>| {
            let inputs = Mat::from_fn(samples.len(), terms.len(), |row, term| {
                scaled(terms[term].at(samples[row].0), row)
            });
            let (weights, residuals) = fit(&inputs, &forces);
            terms
                .iter_mut()
                .zip(weights.col(0).iter())
                .for_each(|(term, &weight)| term.coefficient = weight);
            let price = 10f64.powi(terms.len() as i32);
            (price * (residuals.squared_norm_l2() + 1e-12), Self(terms))
        };
        let terms = Term::all();
        let pairs = all_pairs(terms.len()).map(|(a, b)| vec![terms[a], terms[b]]);
        let fits = terms.iter().map(|&term| vec![term]).chain(pairs).map(fitted);
        fits.filter(|(cost, _)| cost.is_finite())
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, formula)| formula)
    }

    /// The force that it gives for this distance and these masses.
    pub fn at(&self, pair: Pair) -> f64 {
        self.0.iter().map(|term| term.at(pair)).sum()
    }

    /// The power of r that is furthest from 0.
    pub fn exponent(&self) -> i32 {
        self.0.iter().map(|term| term.exponent).max_by_key(|exponent| exponent.abs()).unwrap_or(0)
    }
}

/// Prints `2.00 r^1 - 2.00`, or `1.00 m1 m2 r^-1`.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, &Term { coefficient, mass_exponents: [p, q], exponent }) in
            self.0.iter().enumerate()
        {
            f.write_str([["", "-"], [" + ", " - "]][place.min(1)][usize::from(coefficient < 0.0)])?;
            match coefficient.abs() {
                size @ 0.1..1000.0 => write!(f, "{size:.2}")?,
                size => write!(f, "{size:.2e}")?,
            }
            for (name, power) in [("m1", p), ("m2", q), ("r", exponent)] {
                match power {
                    0 => {}
                    1 if name != "r" => write!(f, " {name}")?,
                    _ => write!(f, " {name}^{power}")?,
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use graphnets_data::Generator;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn laws_are_found_through_noise() {
        let mut rng = Generator::seed_from_u64(0);
        let mut found = |law: fn(f64, [f64; 2]) -> f64| {
            let sample = |_| {
                let [distance, a, b] = [(); 3].map(|()| rng.random_range(0.2..3.0));
                let force = law(distance, [a, b]) * rng.random_range(0.99..1.01);
                (Pair { distance, masses: [a, b] }, force)
            };
            let formula = Formula::fit(&(0..300).map(sample).collect::<Vec<_>>()).unwrap();
            (formula.to_string(), formula.exponent())
        };
        assert_eq!(found(|r, [a, b]| a * b / (r * r)), ("1.00 m1 m2 r^-2".into(), -2));
        assert_eq!(found(|r, [_, b]| 0.5 * r.powi(3) - b), ("0.50 r^3 - 1.00 m2".into(), 3));
        let unit_masses = [1.0, 2.0, 4.0, 8.0]
            .map(|distance| (Pair { distance, masses: [1.0; 2] }, 1e-3 / distance));
        assert_eq!(Formula::fit(&unit_masses).unwrap().to_string(), "1.00e-3 r^-1");
        assert_eq!(Formula::fit(&[]), None);
    }
}
