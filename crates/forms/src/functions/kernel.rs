//! Covariance functions of one input, as sums of products.

use std::f64::consts::PI;
use std::fmt;

use faer::Mat;
use graphnets_report::rounded;

/// k(x, x′) = the sum of the terms, plus the noise where both are one observation.
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    /// Each is a part of the function.
    pub terms: Vec<Term>,
    /// The variance of the noise.
    pub noise: f64,
}

/// A variance times some factors.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// The variance.
    pub variance: f64,
    /// Without any, the term is a constant offset.
    pub factors: Vec<Factor>,
}

/// A base kernel. r is |x − x′|.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "each formula explains its fields")]
pub enum Factor {
    /// SE = exp(−r² / 2 length²): a smooth curve.
    SquaredExponential { length: f64 },
    /// LIN = (x − origin)(x′ − origin): a straight line, or a growing amplitude.
    Linear { origin: f64 },
    /// PER = exp(−2 sin²(π r / period) / length²): a pattern that repeats.
    Periodic { period: f64, length: f64 },
    /// RQ = (1 + r² / (2 alpha length²))^−alpha: a curve with detail at many scales.
    RationalQuadratic { length: f64, alpha: f64 },
}

impl Factor {
    /// The part that depends on r alone, and the slopes of its logarithm along each parameter's.
    pub(super) fn at_distance(self, r: f64) -> (f64, [f64; 2]) {
        match self {
            Self::SquaredExponential { length } => {
                let square = (r / length).powi(2);
                (faint(-square / 2.0), [square, 0.0])
            }
            Self::Linear { .. } => (1.0, [0.0; 2]),
            Self::Periodic { period, length } => {
                let (angle, sharpness) = (PI * r / period, 4.0 / (length * length));
                let (sin, cos) = angle.sin_cos();
                (
                    faint(-sharpness * sin * sin / 2.0),
                    [sharpness * sin * cos * angle, sharpness * sin * sin],
                )
            }
            Self::RationalQuadratic { length, alpha } => {
                let share = (r / length).powi(2) / (2.0 * alpha);
                let (ln, part) = (share.ln_1p(), share / (1.0 + share));
                (faint(-alpha * ln), [2.0 * alpha * part, alpha * (part - ln)])
            }
        }
    }

    /// The part that each of the two inputs gives alone.
    pub(super) fn at_place(self, x: f64) -> f64 {
        if let Self::Linear { origin } = self { x - origin } else { 1.0 }
    }

    pub(super) fn parameters(&mut self) -> Vec<&mut f64> {
        match self {
            Self::SquaredExponential { length: one } | Self::Linear { origin: one } => vec![one],
            Self::Periodic { period: first, length: second }
            | Self::RationalQuadratic { length: first, alpha: second } => vec![first, second],
        }
    }

    pub(super) fn is_linear(self) -> bool {
        matches!(self, Self::Linear { .. })
    }

    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::SquaredExponential { .. } => "SE",
            Self::Linear { .. } => "LIN",
            Self::Periodic { .. } => "PER",
            Self::RationalQuadratic { .. } => "RQ",
        }
    }
}

/// exp, or 0 where products of it would be subnormal, and slow.
fn faint(ln: f64) -> f64 {
    if ln < -50.0 { 0.0 } else { ln.exp() }
}

impl Term {
    pub(super) fn at_distance(&self, r: f64) -> f64 {
        self.factors.iter().fold(self.variance, |product, factor| product * factor.at_distance(r).0)
    }

    pub(super) fn at_place(&self, x: f64) -> f64 {
        self.factors.iter().map(|factor| factor.at_place(x)).product()
    }

    pub(super) fn is_line(&self) -> bool {
        matches!(self.factors[..], [Factor::Linear { .. }])
    }

    /// What it says of the function, in words.
    pub fn meaning(&self) -> String {
        let (mut periods, mut reach, mut rough, mut powers) = (Vec::new(), f64::INFINITY, false, 0);
        for &factor in &self.factors {
            match factor {
                Factor::Periodic { period, .. } => periods.push(rounded(period, 4).to_string()),
                Factor::SquaredExponential { length } => reach = reach.min(length),
                Factor::RationalQuadratic { length, .. } => {
                    (reach, rough) = (reach.min(length), true)
                }
                Factor::Linear { .. } => powers += 1,
            }
        }
        let (growing, reach) =
            (if powers > 0 { ", with a changing amplitude" } else { "" }, rounded(reach, 4));
        match (periods.is_empty(), reach.is_finite(), powers) {
            (true, false, 0) => "a constant".into(),
            (true, false, 1) => "a linear trend".into(),
            (true, false, _) => format!("a polynomial trend of degree {powers}"),
            (true, true, _) => format!(
                "{} variation over about {reach}{growing}",
                if rough { "uneven" } else { "smooth" }
            ),
            (false, false, _) => format!("a period of {}{growing}", periods.join(" and ")),
            (false, true, _) => format!(
                "a period of {}, whose shape drifts over about {reach}{growing}",
                periods.join(" and ")
            ),
        }
    }
}

impl Kernel {
    /// The lower half, with the noise.
    pub(crate) fn covariance(&self, x: &[f64]) -> Mat<f64> {
        let entry = |a: usize, b: usize| self.between(x[a], x[b]) + f64::from(a == b) * self.noise;
        Mat::from_fn(x.len(), x.len(), |a, b| if a < b { 0.0 } else { entry(a, b) })
    }

    /// Without the noise.
    pub(super) fn between(&self, a: f64, b: f64) -> f64 {
        self.terms
            .iter()
            .map(|term| term.at_distance(a - b) * term.at_place(a) * term.at_place(b))
            .sum()
    }

    /// The same for inputs `shift` + `stretch` × x, and outputs that are `height` times as large.
    pub(super) fn rescaled(mut self, [shift, stretch]: [f64; 2], height: f64) -> Self {
        self.noise *= height * height;
        for Term { variance, factors } in &mut self.terms {
            *variance *= height * height;
            for factor in factors {
                match factor {
                    Factor::Linear { origin } => {
                        (*origin, *variance) =
                            (shift + stretch * *origin, *variance / (stretch * stretch));
                    }
                    other => *other.parameters()[0] *= stretch,
                }
            }
        }
        self
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut symbols: Vec<_> = self.factors.iter().map(|factor| factor.symbol()).collect();
        symbols.sort_unstable();
        f.pad(&if symbols.is_empty() { "C".into() } else { symbols.join(" × ") })
    }
}

/// The structure, such as `LIN + PER × SE`, without constants and noise.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms: Vec<_> =
            self.terms.iter().filter(|x| !x.factors.is_empty()).map(Term::to_string).collect();
        terms.sort_unstable();
        f.pad(&if terms.is_empty() { "noise".into() } else { terms.join(" + ") })
    }
}
