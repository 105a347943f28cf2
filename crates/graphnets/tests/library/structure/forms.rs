//! The search for forms.

use graphnets::petgraph::Undirected;

use super::*;

/// So many entities on each of the `homes`.
fn planted(homes: usize, each: usize, links: impl IntoIterator<Item = [usize; 2]>) -> ClusterGraph {
    let links: Vec<_> = links.into_iter().map(|ends| (ends, 0.5)).collect();
    let clusters =
        links.iter().flat_map(|link| link.0).fold(homes, |count, end| count.max(end + 1));
    let members = (0..homes * each).map(|entity| (entity % homes, 0.1)).collect();
    ClusterGraph { clusters, members, links, sigma: 3.0 }
}

fn lattice(rows: usize, columns: usize, closed: bool) -> Vec<[usize; 2]> {
    let down = (columns..rows * columns).map(|cell| [cell - columns, cell]);
    let across =
        (0..rows * columns).map(|cell| [cell, cell - cell % columns + (cell + 1) % columns]);
    down.chain(across.filter(|[from, to]| closed || from < to)).collect()
}

fn best(data: &Observations) -> Fit {
    FormSearch::default().rank(data).unwrap().remove(0)
}

#[test]
fn each_planted_form_wins_and_scores_no_less_than_the_truth() {
    let mut rng = Generator::seed_from_u64(0);
    for (form, truth) in [
        (Form::Partition, planted(4, 3, [])),
        (Form::Chain, planted(6, 2, lattice(1, 6, false))),
        (Form::Ring, planted(6, 2, lattice(1, 6, true))),
        (Form::Hierarchy, planted(6, 2, [[0, 1], [0, 2], [0, 3], [3, 4], [3, 5]])),
        (Form::Tree, planted(5, 2, [[5, 0], [5, 1], [5, 6], [6, 2], [6, 7], [7, 3], [7, 4]])),
        (Form::Grid, planted(12, 1, lattice(3, 4, false))),
        (Form::Cylinder, planted(12, 1, lattice(2, 6, true))),
    ] {
        let data = Observations::features(&truth.sample_features(3000, &mut rng)).unwrap();
        let (found, truth) =
            (best(&data), data.fit(Hypothesis::of_features(form), &truth).unwrap());
        assert_eq!(found.hypothesis.form, form);
        assert!(found.score > truth.score - 0.05, "{form}: {} and {}", found.score, truth.score);
        assert_eq!(data.score(found.hypothesis, &found.graph).unwrap(), found.score);
    }
}

#[test]
fn missing_cells_twins_and_units_leave_the_form() {
    let mut rng = Generator::seed_from_u64(1);
    let full = planted(6, 1, lattice(1, 6, true)).sample_features(600, &mut rng);
    let twins = table(8, 600, |row, column| full.cell(row % 6, column));
    let units = table(6, 600, |row, x| full.cell(row, x) * if x == 0 { 1e6 } else { 1.0 });
    let ring = |a: usize, b: usize| {
        (0.6 * ((a as f64 - b as f64) * std::f64::consts::TAU / 8.0).cos() - 0.6).exp()
    };
    let half = table(8, 8, |a, b| {
        if a <= b || [(4, 0), (6, 1)].contains(&(a, b)) { f64::NAN } else { ring(a, b) }
    });
    let levels = table(6, 600, |row, x| full.cell(row, x) + (x % 70) as f64);
    let features =
        [with_gaps(&full, 0.1, &mut rng), twins, units, levels].map(|x| Observations::features(&x));
    for data in features.into_iter().chain([Observations::similarities(&half)]) {
        let found = best(&data.unwrap());
        assert!(found.hypothesis.form == Form::Ring && found.score.is_finite(), "{found:?}");
    }
}

#[test]
fn few_features_favour_a_partition_and_distinct_forms_differ() {
    let features =
        planted(6, 2, lattice(1, 6, false)).sample_features(500, &mut Generator::seed_from_u64(2));
    let data = Observations::features(&features).unwrap();
    assert_eq!(best(&data.with_feature_count(5).unwrap()).hypothesis.form, Form::Partition);
    let columns = |distinct| {
        let search = FormSearch { forms: vec![Form::Grid], distinct, ..FormSearch::default() };
        let found = search.rank(&data).unwrap().remove(0);
        found.columns.map(|columns| columns.min(found.graph.clusters / columns))
    };
    assert_eq!([false, true].map(columns), [Some(1), Some(2)]);
}

#[test]
fn planted_relations_are_found_with_their_direction() {
    type Rule = fn(usize, usize) -> bool;
    let rules: [(_, _, _, Rule); 4] = [
        (Form::Partition, false, true, |a, b| a == b),
        (Form::Order, true, false, |a, b| a < b),
        (Form::Ring, true, false, |a, b| (a + 1) % 5 == b),
        (Form::Hierarchy, true, true, |a, b| a == b || (b > 0 && (b - 1) / 2 == a)),
    ];
    let mut rng = Generator::seed_from_u64(3);
    for ((form, directed, own, rule), most) in rules.into_iter().zip([1, 9, 1, 9]) {
        let ties = table(15, 15, |a, b| {
            if rule(a % 5, b % 5) { f64::from(rng.random_range(1..=most)) } else { 0.0 }
        });
        let found = best(&Observations::relation(&with_gaps(&ties, 0.05, &mut rng)).unwrap());
        assert_eq!(
            (found.hypothesis, found.graph.clusters),
            (Hypothesis { form, directed, self_links: Some(own) }, 5)
        );
    }
}

#[test]
fn random_graphs_have_their_form_and_threads_change_nothing() {
    let mut rng = Generator::seed_from_u64(4);
    let data = Observations::features(&table(9, 30, |_, _| normal(&mut rng))).unwrap();
    for form in Form::OF_FEATURES.repeat(20) {
        let graph = ClusterGraph::random(form, 9, &mut rng).unwrap();
        assert!(data.score(Hypothesis::of_features(form), &graph).unwrap().is_finite());
    }
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| FormSearch::default().rank(&data).unwrap())
    });
    assert_eq!(one, three);
}

#[test]
fn two_entities_are_enough_and_their_names_stay_text() {
    let names = ["a\"]; <b>", "c\\"].map(String::from);
    let found = best(&Observations::features(&table(2, 9, |row, x| (row * x % 3) as f64)).unwrap());
    let graph = found.to_petgraph::<Undirected>(&names);
    assert_eq!(graph.node_weights().last(), Some(&Node::Entity(names[1].clone())));
    assert_eq!(graph.edge_count(), 2 + found.graph.links.len());
    let dot = found.to_dot(&names);
    assert!(dot.contains(r#""a\"]; <b>""#) && dot.contains(r#""c\\""#), "{dot}");
    assert!(found.draw(&names).unwrap().svg().contains("&lt;b&gt;"));
}

#[test]
fn what_cannot_be_scored_is_refused_with_its_cause() {
    let data = Observations::features(&table(4, 5, |row, x| (row * x % 3) as f64)).unwrap();
    let score = |form, graph| refusal(data.score(Hypothesis::of_features(form), &graph));
    let distances = table(4, 4, |a, b| a.abs_diff(b) as f64);
    for (message, cause) in [
        (score(Form::Ring, planted(4, 1, lattice(1, 4, false))), "not of the form `ring`"),
        (score(Form::Tree, planted(4, 1, lattice(1, 4, false))), "not of the form `tree`"),
        (score(Form::Partition, planted(5, 1, [])), "has 5 entities"),
        (score(Form::Connected, planted(4, 1, [])), "no form `connected`"),
        (refusal(Observations::similarities(&distances)), "distances"),
        (refusal(Observations::similarities(&table(3, 4, |_, _| 1.0))), "3 rows and 4 columns"),
        (refusal(Observations::relation(&table(3, 3, |_, _| 0.5))), "needs 0 and 1, or counts"),
        (refusal(Observations::features(&table(3, 3, |_, _| 1.0))), "no two entities differ"),
        (refusal(Observations::features(&table(201, 2, |row, _| row as f64))), "2 to 200 entities"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}
