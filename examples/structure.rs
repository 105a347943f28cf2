//! Finds the form, the clusters, the latent features and a function of synthetic data.
use graphnets::forms::*;
use graphnets::prelude::{Generator, SeedableRng};

fn main() -> Result<(), StructureError> {
    let mut rng = Generator::seed_from_u64(1);
    // With a file, this is `Measurements::read(path, &TableLayout::default())?`.
    let table = ClusterGraph::random(Form::Ring, 12, &mut rng)?.sample_features(1000, &mut rng);

    let ranking = FormSearch::default().rank(&Observations::features(&table)?)?;
    for fit in &ranking {
        println!("{:10} {:.1}", fit.hypothesis, fit.score);
    }
    println!("{}", ranking[0].to_dot(table.entities()));

    let rows = [[0.0, 0.1], [0.2, 0.0], [0.1, 0.2], [5.0, 0.1], [5.1, 0.3], [4.9, 0.0]];
    let (table, sampling) = (Measurements::from_rows(&rows)?, Sampling::default());
    println!("clusters: {:?}", Clustering::of_features(&table, &sampling)?.labels());
    println!("features: {:?}", LatentFeatures::find(&table, &sampling)?.features());

    let point = |x: f64| (x, 0.1 * x + x.sin() + 0.1 * (x * x).cos());
    let process = KernelSearch::default().fit(&Series::new((0..60).map(f64::from).map(point))?)?;
    let [mean, spread] = process.predict(&[70.0])[0];
    println!("{}: {mean:.2} ± {spread:.2} at 70", process.kernel());
    Ok(())
}
