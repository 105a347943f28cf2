//! Forms, on the data of Kemp and Tenenbaum and against the graphs that their code found.

use graphnets::data::Table;
use graphnets::forms::*;

use crate::*;

fn observations(name: &str) -> Observations {
    let table =
        Measurements::read(real_data().join(format!("forms/{name}.csv")), &TableLayout::default())
            .unwrap();
    let read = match name {
        "colors" | "faces" | "cities" => Observations::similarities,
        _ if table.is_pairwise() => Observations::relation,
        _ => Observations::features,
    };
    read(&table).unwrap()
}

/// From names such as `undirringnoself`.
fn hypothesis(name: &str, is_relation: bool) -> Hypothesis {
    let form = name.trim_start_matches("un").trim_start_matches("dir").trim_end_matches("noself");
    let plain = Hypothesis::of_features(form.parse().unwrap());
    let self_links = is_relation.then_some(!name.ends_with("noself"));
    Hypothesis { directed: plain.directed || name.starts_with("dir"), self_links, ..plain }
}

/// Each stored graph, with the name of its data.
fn stored() -> Vec<(String, Fit)> {
    let mut all = Vec::new();
    for kind in ["feature", "relational"] {
        let read = |what| {
            Table::read(&real_data().join(format!("forms/reference/{kind}_{what}.csv")), |_| true)
                .unwrap()
        };
        let (scores, edges) = (read("scores"), read("graphs"));
        let value = |table: &Table, row, name| {
            table.find(&[name]).map(|x| table.cell(row, x).parse::<f64>().unwrap())
        };
        for row in 0..scores.rows() {
            let entities = observations(scores.cell(row, 0)).entities().to_vec();
            let (sigma, members) =
                (value(&scores, row, "sigma").unwrap_or(1.0), vec![(0, 1.0); entities.len()]);
            let mut graph = ClusterGraph { clusters: 0, members, links: Vec::new(), sigma };
            for edge in (0..edges.rows())
                .filter(|&x| (0..2).all(|key| edges.cell(x, key) == scores.cell(row, key)))
            {
                let cluster = |column| edges.cell(edge, column)[1..].parse::<usize>().unwrap() - 1;
                let length = value(&edges, edge, "weight").map_or(1.0, f64::recip);
                match entities.iter().position(|name| name == edges.cell(edge, 2)) {
                    Some(entity) => graph.members[entity] = (cluster(3), length),
                    None => graph.links.push(([2, 3].map(cluster), length)),
                }
            }
            graph.clusters =
                value(&scores, row, "cluster_nodes").or(value(&scores, row, "k")).unwrap() as usize;
            let (hypothesis, score) = (
                hypothesis(scores.cell(row, 1), kind == "relational"),
                value(&scores, row, "score").unwrap(),
            );
            all.push((scores.cell(row, 0).into(), Fit { hypothesis, score, graph, columns: None }));
        }
    }
    all
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn stored_graphs_score_as_stored_and_the_search_reaches_them() {
    let stored = stored();
    assert_eq!(stored.len(), 33);
    for fits in stored.chunk_by(|a, b| a.0 == b.0) {
        let data = observations(&fits[0].0);
        let ranking = FormSearch::default().rank(&data).unwrap();
        for (name, Fit { hypothesis, score, graph, .. }) in fits {
            let ours = data.score(*hypothesis, graph).unwrap();
            let found = ranking.iter().find(|fit| fit.hypothesis == *hypothesis).unwrap().score;
            println!(
                "{name} {hypothesis}: off by {:.1e}, and {:+.2} by search",
                ours - score,
                found - score
            );
            assert!((ours - score).abs() < 1e-4);
            // That run's lengths stopped short of the peak, which makes Laplace's term too large.
            let goal =
                if name == "colors" { data.fit(*hypothesis, graph).unwrap().score } else { *score };
            assert!(found > goal - 0.05, "{name} {hypothesis}");
        }
    }
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn each_data_set_has_its_published_form() {
    use Form::*;
    for (names, form) in [
        (&["synthpartition", "prisoners"][..], Partition),
        (&["synthchain", "judges"], Chain),
        (&["mangabeys"], Order),
        (&["synthring", "colors", "kularing"], Ring),
        (&["bushcabinet"], Hierarchy),
        (&["synthtree"], Tree),
        (&["synthgrid", "faces"], Grid),
        (&["cities"], Cylinder),
    ] {
        for name in names {
            assert_eq!(
                FormSearch::default().rank(&observations(name)).unwrap()[0].hypothesis.form,
                form,
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn animals_are_a_partition_at_first_and_later_a_tree() {
    let animals = observations("animals");
    let best = |count| {
        FormSearch::default().rank(&animals.with_feature_count(count).unwrap()).unwrap()[0]
            .hypothesis
            .form
    };
    assert_eq!([5, 22].map(best), [Form::Partition, Form::Tree]);
}
