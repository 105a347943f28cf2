//! The named models against their equations, worked out with plain loops.

use graphnets::burn::module::{ModuleMapper, Param};
use graphnets::prelude::*;

use crate::paths::*;
use crate::samples::*;

type Row = Vec<f32>;

/// A block with no weight left at 0, its input, and its output.
struct Case {
    weights: Vec<Weight>,
    graph: Graph,
    nodes: Vec<Row>,
    output: Graph,
}

impl Case {
    fn new(config: BlockConfig) -> Self {
        struct Scramble(Generator);
        impl ModuleMapper for Scramble {
            fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
                param.map(|tensor| noise(tensor.dims(), &mut self.0, &tensor.device()))
            }
        }
        let block = build(&config, ALL, &cpu()).map(&mut Scramble(Generator::seed_from_u64(0)));
        let graph = awkward(ALL, &cpu());
        let (nodes, output) =
            (graph.to_rows(Level::Nodes).unwrap(), block.forward(&graph).unwrap());
        Self { weights: weights(&block, None), graph, nodes, output }
    }

    fn weight(&self, path: &str) -> Option<&[f32]> {
        self.weights.iter().find(|weight| weight.path == path).map(|weight| &weight.values[..])
    }

    fn linear(&self, path: &str, inputs: &[&Row]) -> Row {
        let (x, weight) =
            (inputs.iter().copied().flatten(), self.weight(&format!("{path}.weight")).unwrap());
        let width = weight.len() / x.clone().count();
        let bias = self.weight(&format!("{path}.bias")).map(<[f32]>::to_vec);
        sum(x.zip(weight.chunks(width)).map(|(&x, row)| scaled(row, x)).chain(bias), width)
    }

    /// The one linear layer of an update function.
    fn phi(&self, level: &str, inputs: &[&Row]) -> Row {
        self.linear(&format!("{level}.update.layers.0"), inputs)
    }

    /// The edges into a node, each with its sender.
    fn received(&self, node: usize) -> Vec<(Row, usize)> {
        let edges = self
            .graph
            .to_rows(Level::Edges)
            .unwrap()
            .into_iter()
            .zip(self.graph.topology().edges());
        edges.filter(|(_, ends)| ends.1 == node).map(|(row, ends)| (row, ends.0)).collect()
    }

    fn senders(&self, node: usize) -> Vec<usize> {
        self.received(node).into_iter().map(|(_, sender)| sender).collect()
    }

    fn senders_and_self(&self, node: usize) -> Vec<usize> {
        let senders = self.senders(node);
        [senders.clone(), if senders.contains(&node) { vec![] } else { vec![node] }].concat()
    }

    #[track_caller]
    fn expect_nodes(&self, equation: impl Fn(usize, &Row) -> Row) {
        let expected: Vec<_> =
            self.nodes.iter().enumerate().flat_map(|(node, row)| equation(node, row)).collect();
        assert_close(&values(self.output.nodes().unwrap()), &expected, 1e-5);
        assert_eq!(self.output.topology(), self.graph.topology());
    }
}

fn layer() -> MlpConfig {
    MlpConfig::new([WIDTH])
}

fn scaled(row: &[f32], factor: f32) -> Row {
    row.iter().map(|x| x * factor).collect()
}

fn sum(rows: impl IntoIterator<Item = Row>, width: usize) -> Row {
    rows.into_iter()
        .fold(vec![0.0; width], |sum, row| sum.iter().zip(row).map(|(a, b)| a + b).collect())
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// Two heads of width 2. `logit` is given a sender and a head's columns.
fn attend(
    senders: &[usize],
    logit: impl Fn(usize, std::ops::Range<usize>) -> f32,
    value: impl Fn(usize) -> Row,
) -> Row {
    let head = |columns: std::ops::Range<usize>| {
        let power = |sender: usize| logit(sender, columns.clone()).exp();
        let total: f32 = senders.iter().copied().map(power).sum();
        sum(
            senders
                .iter()
                .map(|&sender| scaled(&value(sender)[columns.clone()], power(sender) / total)),
            2,
        )
    };
    [head(0..2), head(2..4)].concat()
}

#[test]
fn independent() {
    let case = Case::new(BlockConfig::independent(layer()));
    case.expect_nodes(|_, own| case.phi("nodes", &[own]));
}

#[test]
fn interaction_network() {
    let case = Case::new(BlockConfig::interaction_network(layer(), layer()));
    case.expect_nodes(|node, own| {
        let effects = case
            .received(node)
            .into_iter()
            .map(|(edge, from)| case.phi("edges", &[&edge, own, &case.nodes[from]]));
        case.phi("nodes", &[&sum(effects, WIDTH), own])
    });
}

#[test]
fn relation_network() {
    let case = Case::new(BlockConfig::relation_network(layer(), layer()));
    let pairs = case
        .graph
        .topology()
        .edges()
        .map(|(from, to)| case.phi("edges", &[&case.nodes[to], &case.nodes[from]]));
    assert_close(
        &values(case.output.globals().unwrap()),
        &case.phi("globals", &[&sum(pairs, WIDTH)]),
        1e-5,
    );
    assert_eq!(case.output.to_rows(Level::Edges), case.graph.to_rows(Level::Edges));
}

#[test]
fn deep_sets() {
    let case = Case::new(BlockConfig::deep_sets(layer(), layer()));
    let global = values(case.graph.globals().unwrap());
    let members = case.nodes.iter().map(|own| case.phi("nodes", &[own, &global]));
    assert_close(
        &values(case.output.globals().unwrap()),
        &case.phi("globals", &[&sum(members, WIDTH)]),
        1e-5,
    );
}

#[test]
fn comm_net_and_graph_sage() {
    let (comm_net, sage) = (
        Case::new(BlockConfig::comm_net(layer(), layer())),
        Case::new(BlockConfig::graph_sage(layer())),
    );
    let messages: Vec<_> = comm_net.nodes.iter().map(|row| comm_net.phi("edges", &[row])).collect();
    for (case, messages) in [(&comm_net, &messages), (&sage, &sage.nodes)] {
        case.expect_nodes(|node, own| {
            let senders = case.senders(node);
            let shares =
                senders.iter().map(|&sender| scaled(&messages[sender], 1.0 / senders.len() as f32));
            case.phi("nodes", &[&sum(shares, WIDTH), own])
        });
    }
}

#[test]
fn mpnn() {
    let case = Case::new(BlockConfig::mpnn(layer(), WIDTH));
    case.expect_nodes(|node, h| {
        let messages = case
            .received(node)
            .into_iter()
            .map(|(edge, from)| case.phi("edges", &[&edge, h, &case.nodes[from]]));
        let x = sum(messages, WIDTH);
        let gate = |name: &str| {
            [("input", &x), ("state", h)]
                .map(|(side, row)| case.linear(&format!("nodes.update.{name}.{side}"), &[row]))
        };
        let [reset, update, candidate] = ["reset", "update", "candidate"].map(gate);
        let unit = |k: usize| {
            let [r, z] = [&reset, &update].map(|[a, b]| 1.0 / (1.0 + (-a[k] - b[k]).exp()));
            (1.0 - z) * (candidate[0][k] + r * candidate[1][k]).tanh() + z * h[k]
        };
        (0..WIDTH).map(unit).collect()
    });
}

#[test]
fn self_attention() {
    let case = Case::new(BlockConfig::self_attention(2, 2));
    let project = |name: &str, node: usize| {
        case.linear(&format!("edges.update.{name}"), &[&case.nodes[node]])
    };
    case.expect_nodes(|node, _| {
        let logit = |from, head: std::ops::Range<usize>| {
            dot(&project("query", node)[head.clone()], &project("key", from)[head]) / 2f32.sqrt()
        };
        case.phi("nodes", &[&attend(&case.senders(node), logit, |from| project("value", from))])
    });
}

#[test]
fn gat() {
    let case = Case::new(BlockConfig::gat(2, 2, None));
    let value = |node: usize| case.linear("edges.update.value", &[&case.nodes[node]]);
    case.expect_nodes(|node, _| {
        let logit = |from, head: std::ops::Range<usize>| {
            let score = |end: &str, node| {
                dot(
                    &case.weight(&format!("edges.update.{end}")).unwrap()[head.clone()],
                    &value(node)[head.clone()],
                )
            };
            let raw = score("receiver", node) + score("sender", from);
            raw.max(0.2 * raw)
        };
        sum(
            [
                attend(&case.senders_and_self(node), logit, value),
                case.weight("nodes.update.bias").unwrap().to_vec(),
            ],
            WIDTH,
        )
    });
}

#[test]
fn gcn() {
    let case = Case::new(BlockConfig::gcn(3, Some(Activation::Relu)));
    let degree = |node| case.senders_and_self(node).len() as f32;
    case.expect_nodes(|node, _| {
        let term = |from: usize| {
            scaled(
                &case.linear("edges.update.linear", &[&case.nodes[from]]),
                (degree(from) * degree(node)).powf(-0.5),
            )
        };
        let terms = case
            .senders_and_self(node)
            .into_iter()
            .map(term)
            .chain([case.weight("nodes.update.bias").unwrap().to_vec()]);
        sum(terms, 3).iter().map(|x| x.max(0.0)).collect()
    });
}

#[test]
fn gin() {
    let case = Case::new(BlockConfig::gin(layer()));
    case.expect_nodes(|node, own| {
        let own = scaled(own, 1.0 + case.weight("nodes.update.epsilon").unwrap()[0]);
        let terms =
            case.senders(node).into_iter().map(|from| case.nodes[from].clone()).chain([own]);
        case.linear("nodes.update.mlp.layers.0", &[&sum(terms, WIDTH)])
    });
}
