//! Link prediction, and targets of several columns.

use std::collections::HashSet;

use graphnets::data::{
    ColumnChoice, Encoding, GraphTables, Labels, LinkExamples, Split, Subset, Task,
};
use graphnets::prelude::*;
use graphnets::train::{Metric, loss};

use crate::paths::*;
use crate::samples::*;
use crate::tables::read;

/// A synthetic ring of 60 nodes, each joined to the next three, with each edge listed both ways.
fn lattice() -> GraphTables {
    let pairs = (0..60).flat_map(|node| (1..=3).map(move |step| (node, (node + step) % 60)));
    let edges: String = pairs.map(|(a, b)| format!("{a},{b}\n{b},{a}\n")).collect();
    read(&[("edges.csv", format!("source,target\n{edges}").as_bytes())]).unwrap()
}

fn both_ways(edges: impl Iterator<Item = (usize, usize)>) -> HashSet<(usize, usize)> {
    edges.flat_map(|(a, b)| [(a, b), (b, a)]).collect()
}

#[test]
fn no_message_passes_over_a_link_that_is_asked_about_or_held_out() {
    let tables = lattice();
    let labels = Labels::new(&tables, &[] as &[&str], Some(Task::Links)).unwrap();
    let split = Split::random(&tables, &labels, 0).unwrap();
    let encoding = Encoding::fit(&tables, &labels, &split, &ColumnChoice::default()).unwrap();
    let (training, [validation, test]) = LinkExamples::new(&encoding, &tables, &split, 0).unwrap();
    let (all, ends) = (both_ways(tables.edges()), Vec::from_iter(tables.edges()));
    let trained = both_ways(split.rows(Subset::Train).into_iter().map(|row| ends[row]));

    let [first, later] = [0, 1].map(|epoch| training.example(epoch, 0).unwrap().into_owned());
    assert_ne!(first.pairs().unwrap().topology(), later.pairs().unwrap().topology());
    for (example, known) in [(&first, &trained), (&validation[0], &all), (&test[0], &all)] {
        let (passed, pairs) =
            (both_ways(example.graph().topology().edges()), example.pairs().unwrap().topology());
        assert!(passed.is_subset(&trained) && pairs.edges().all(|pair| !passed.contains(&pair)));
        let truth = pairs.edges().map(|pair| usize::from(known.contains(&pair)));
        assert_eq!(example.targets().edges, Some(Target::classes(truth, 2)));
    }
}

#[test]
fn what_was_measured_on_the_edges_is_no_feature_for_links() {
    let edges: String = (1..40).map(|node| format!("{node},{}\n", node / 3)).collect();
    let degree =
        |node: usize| usize::from(node > 0) + (1..40).filter(|other| other / 3 == node).count();
    let nodes: String =
        (0..40).map(|k| format!("{k},{},0.{},{}.5\n", degree(k), k % 7, k % 5)).collect();
    let [nodes, edges] =
        [format!("id,friends,PageRank_score,age\n{nodes}"), format!("u,v\n{edges}")];
    let tables = read(&[("nodes.csv", nodes.as_bytes()), ("edges.csv", edges.as_bytes())]).unwrap();
    let labels = Labels::new(&tables, &[] as &[&str], Some(Task::Links)).unwrap();
    let split = Split::random(&tables, &labels, 0).unwrap();
    let roles = Encoding::fit(&tables, &labels, &split, &ColumnChoice::default()).unwrap().roles();
    let measured = roles.iter().filter(|x| x.role == "unused: measured on the edges");
    assert!(measured.map(|x| &x.column).eq(["nodes.friends", "nodes.PageRank_score"]));
}

#[test]
fn any_network_scores_pairs_by_dot_products_and_ties_count_half_in_the_auc() {
    let graph = bare(4, &[]).with_nodes(column(&[1.0, 2.0, 3.0, -1.0], &cpu())).unwrap();
    let pairs = bare(4, &[(1, 2), (0, 1), (1, 0), (0, 3)]);
    let example =
        Example::of_pairs(graph.clone(), pairs, Target::classes([1, 1, 0, 0], 2)).unwrap();
    let identity = build(&BlockConfig::new(), graph.widths(), &cpu());
    assert_eq!(
        evaluate(&identity, &[example]).unwrap().metrics.edges,
        Some(Metric::Auc(3.5 / 4.0))
    );
}

#[test]
fn several_targets_weigh_the_same_and_keep_their_own_masks() {
    let output = Tensor::from_data([[0.0, 0.0, 1.0], [9.0, 0.0, 4.0]], &cpu());
    let graph = bare(2, &[]).with_nodes(output).unwrap();
    let classes = Target::classes([1, 1], 2).with_mask([true, false]);
    let target = Target::several([classes, Target::values([0.0, 1.0], 1)]);
    let example = Example::new(graph.clone(), Level::Nodes, target).unwrap();
    let expected = (2f32.ln() + (1.0 + 9.0) / 2.0) / 2.0;
    assert_close(&values(loss(&graph, &example).unwrap()), &[expected], 1e-6);
    let scores = evaluate(&build(&BlockConfig::new(), graph.widths(), &cpu()), &[example]).unwrap();
    assert_close(&[scores.loss as f32], &[expected], 1e-6);
}
