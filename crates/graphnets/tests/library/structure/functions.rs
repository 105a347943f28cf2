//! Gaussian processes, and the search for their kernels.

use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;

use super::*;

/// The figures are from `GaussianProcessRegressor` of scikit-learn 1.9.1, on y less its mean, with
/// `ConstantKernel(0.5) + 0.3 * DotProduct(0) * RBF(4) + 1.2 * ExpSineSquared(0.9, 3)
/// + 0.4 * RationalQuadratic(0.8, 1.5) + WhiteKernel(0.05)`, `alpha=0` and `optimizer=None`.
#[test]
fn the_likelihood_and_the_predictions_are_scikit_learns() {
    let point = |i: i32| {
        let x = 0.37 * f64::from(i) + 0.05 * f64::from(i * i % 7);
        (x, 0.4 * x + (2.1 * x).sin() + 0.1 * f64::from(i * 5 % 11))
    };
    let terms = [
        (0.5, vec![]),
        (0.3, vec![Factor::Linear { origin: 0.0 }, Factor::SquaredExponential { length: 4.0 }]),
        (1.2, vec![Factor::Periodic { period: 3.0, length: 0.9 }]),
        (0.4, vec![Factor::RationalQuadratic { length: 0.8, alpha: 1.5 }]),
    ];
    let kernel = Kernel {
        terms: terms.map(|(variance, factors)| Term { variance, factors }).into(),
        noise: 0.05,
    };
    let process = GaussianProcess::new(&Series::new((0..30).map(point)).unwrap(), kernel).unwrap();
    assert_abs_diff_eq!(process.log_likelihood(), -38.53731146116044, epsilon = 1e-9);
    let expected = [0.6068230167651283, 0.2853636797546164, 3.924908730009072, 2.637786023945683];
    assert_abs_diff_eq!(
        process.predict(&[2.5, 13.0]).as_flattened(),
        &expected[..],
        epsilon = 1e-9
    );
}

#[test]
fn the_search_finds_trend_plus_period_and_extrapolates() {
    let mut rng = Generator::seed_from_u64(0);
    let truth = |x: f64| 300.0 + 4.0 * (x - 1990.0) + 9.0 * (TAU * x / 1.7).sin();
    let places: Vec<f64> = (0..120).map(|_| rng.random_range(1990.0..2002.0)).collect();
    let series =
        Series::new(places.into_iter().map(|x| (x, truth(x) + 1.5 * normal(&mut rng)))).unwrap();
    let process = KernelSearch::default().fit(&series).unwrap();
    assert_eq!(process.kernel().to_string(), "LIN + PER");
    let mut factors = process.kernel().terms.iter().flat_map(|term| &term.factors);
    assert!(
        factors
            .any(|x| matches!(x, Factor::Periodic { period, .. } if (period - 1.7).abs() < 0.01))
    );
    for x in [2003.0, 2004.4, 2008.0] {
        let [mean, spread] = process.predict(&[x])[0];
        assert!((mean - truth(x)).abs() < 2.0 && (1.2..2.2).contains(&spread), "{mean} ± {spread}");
    }
}

#[test]
fn the_search_finds_nothing_in_noise_and_a_line_without_noise() {
    let mut rng = Generator::seed_from_u64(1);
    let noise = Series::new((0..80).map(|x| (f64::from(x), normal(&mut rng)))).unwrap();
    let line = Series::new((0..20).map(|x| (f64::from(x), f64::from(3 * x + 1)))).unwrap();
    let found =
        [noise, line].map(|x| KernelSearch::default().fit(&x).unwrap().kernel().to_string());
    assert_eq!(found, ["noise", "LIN"]);
}
