//! Link prediction: examples that hide some edges, and ask about them and about other pairs.

mod neighbours;
mod pairs;

use std::borrow::Cow;

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use graphnets_ops::{Index, Part, gather, head_dots};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::encoding::Encoder;
use crate::example::generator_for;
use crate::table::FastMap;
use crate::{
    DataError, Encoding, Example, Examples, Generator, GraphTables, Split, Subset, Target,
};
use neighbours::Neighbours;

/// A training example hides one link in this many.
const HIDDEN: usize = 10;
const MOST_HIDDEN: usize = 10_000;
/// How often a pair without an edge is looked for, for each link.
const ATTEMPTS: usize = 50;

/// All nodes of some tables with some of their edges, as one graph, about whose pairs a model is asked.
pub struct LinkGraph<'a> {
    tables: &'a GraphTables,
    graph: Graph,
    /// The row behind each edge of the graph.
    rows: Vec<usize>,
    /// The rows that it was given.
    edges: Vec<usize>,
    /// The node features, scaled to a length of 1.
    directions: Tensor<2>,
    directed: bool,
}

impl<'a> LinkGraph<'a> {
    /// The graph with every edge.
    pub fn new(encoding: &Encoding, tables: &'a GraphTables) -> Result<Self, DataError> {
        Self::with_edges(encoding, tables, (0..tables.count(Level::Edges)).collect())
    }

    fn with_edges(
        encoding: &Encoding,
        tables: &'a GraphTables,
        edges: Vec<usize>,
    ) -> Result<Self, DataError> {
        let rows = [edges.clone(), (0..tables.count(Level::Nodes)).collect(), Vec::new()];
        let (graph, rows) = Encoder::new(encoding, tables)?.graph(rows, &Device::flex())?;
        let nodes = Part::from(graph.nodes()?);
        let directions =
            nodes.table().clone() / head_dots(&nodes, &nodes, 1).sqrt().clamp_min(1e-20);
        Ok(Self { tables, graph, rows, edges, directions, directed: encoding.is_directed() })
    }

    /// The number of attributes that [`pairs`](Self::pairs) gives each pair.
    pub fn pair_width(encoding: &Encoding) -> usize {
        Self::width(encoding.is_directed())
    }

    fn width(directed: bool) -> usize {
        1 + Neighbours::MEASURES + if directed { Neighbours::DIRECTED_MEASURES } else { 0 }
    }

    /// The graph over which messages pass.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// A graph whose edges are these pairs of rows of the nodes. Their first attribute is the
    /// cosine of the two nodes' features, and the others measure how near the edges bring them.
    pub fn pairs(&self, pairs: &[(usize, usize)]) -> Result<Graph, DataError> {
        self.measured(&Neighbours::new(self.tables, self.edges.iter().copied()), pairs)
    }

    fn measured(
        &self,
        neighbours: &Neighbours,
        pairs: &[(usize, usize)],
    ) -> Result<Graph, DataError> {
        let topology = Topology::new(self.graph.topology().node_count(), pairs.iter().copied())?;
        let width = Self::width(self.directed) - 1;
        let mut measures = vec![0.0; pairs.len() * width];
        neighbours.measure(pairs, self.directed, &mut measures, width);
        let measures =
            Tensor::from_data(TensorData::new(measures, [pairs.len(), width]), &Device::flex());
        let [from, to] = [topology.senders(), topology.receivers()]
            .map(|x| Part::gathered(self.directions.clone(), x));
        let attributes = Part::concat(&[head_dots(&from, &to, 1).into(), measures.into()]);
        Ok(Graph::new(topology).with_edges(attributes)?)
    }

    /// Asks about the links, and about as many pairs of the same graphs that `known` does not join.
    fn example(
        &self,
        (graph, seen): (Graph, &Neighbours),
        mut pairs: Vec<(usize, usize)>,
        known: &Neighbours,
        generator: &mut Generator,
    ) -> Result<Example, DataError> {
        let (links, graphs) = (pairs.len(), self.tables.graphs(Level::Nodes));
        let mut members = FastMap::<u32, Vec<usize>>::default();
        for link in 0..links {
            let graph = graphs.ids()[pairs[link].0];
            let nodes =
                members.entry(graph).or_insert_with(|| graphs.members(graph as usize).collect());
            let mut draw = || nodes[generator.random_range(0..nodes.len())];
            let mut drawn = std::iter::repeat_with(|| (draw(), draw())).take(ATTEMPTS);
            pairs.extend(drawn.find(|&(from, to)| from != to && !known.are_joined((from, to))));
        }
        if pairs.len() == links {
            return Err(DataError::NoUnlinkedPairs);
        }
        let target = Target::classes((0..pairs.len()).map(|place| usize::from(place < links)), 2);
        Example::of_pairs(graph, self.measured(seen, &pairs)?, target)
    }
}

/// Training examples for link prediction. Each hides a fresh tenth of the training edges, in both
/// directions, and asks about them and about as many random pairs.
pub struct LinkExamples<'a> {
    whole: LinkGraph<'a>,
    known: Neighbours,
    /// For each row of the edges, the number of its pair of nodes.
    pair_numbers: Vec<usize>,
    /// For each such number, the links between the two nodes.
    links: Vec<Vec<(usize, usize)>>,
    seed: u64,
}

impl<'a> LinkExamples<'a> {
    /// The number of examples in an epoch. Each is the whole graph, so a step should take one.
    pub const PER_EPOCH: usize = 4;

    /// The training examples, and one example each for validation and for the test, unless those
    /// are empty. Messages only ever pass over the training edges.
    pub fn new(
        encoding: &Encoding,
        tables: &'a GraphTables,
        split: &Split,
        seed: u64,
    ) -> Result<(Self, [Vec<Example>; 2]), DataError> {
        let whole = LinkGraph::with_edges(encoding, tables, split.rows(Subset::Train))?;
        let known = Neighbours::new(tables, whole.edges.iter().copied());
        let all = Neighbours::new(tables, 0..tables.count(Level::Edges));
        let held_out = |subset: Subset| {
            let mut links = distinct_links(tables, &split.rows(subset), whole.directed).1.concat();
            // A split column may put the two directions of an edge in different parts.
            links.retain(|&link| !known.are_joined(link));
            let mut generator = generator_for(seed, usize::MAX, subset as usize);
            let example =
                |links| whole.example((whole.graph.clone(), &known), links, &all, &mut generator);
            Some(links)
                .filter(|links| !links.is_empty())
                .into_iter()
                .map(example)
                .collect::<Result<_, _>>()
        };
        let held_out = [held_out(Subset::Validation)?, held_out(Subset::Test)?];
        let (pair_numbers, links) = distinct_links(tables, &whole.edges, whole.directed);
        Ok((Self { whole, known, pair_numbers, links, seed }, held_out))
    }
}

/// The number of each row's pair of nodes, and for each number its one or two links.
fn distinct_links(
    tables: &GraphTables,
    rows: &[usize],
    directed: bool,
) -> (Vec<usize>, Vec<Vec<(usize, usize)>>) {
    let (mut numbers, mut links) = (vec![0; tables.count(Level::Edges)], Vec::<Vec<_>>::new());
    let mut places = FastMap::default();
    for &row in rows {
        let (from, to) = tables.ends_of(row);
        numbers[row] = *places.entry((from.min(to), from.max(to))).or_insert(links.len());
        match links.get_mut(numbers[row]) {
            None => links.push(vec![(from, to)]),
            Some(both) if directed && !both.contains(&(from, to)) => both.push((from, to)),
            Some(_) => {}
        }
    }
    (numbers, links)
}

impl Examples for LinkExamples<'_> {
    fn count(&self) -> usize {
        Self::PER_EPOCH
    }

    fn example(&self, epoch: usize, position: usize) -> Result<Cow<'_, Example>, DataError> {
        let Self { whole, links, .. } = self;
        let mut generator = generator_for(self.seed, epoch, position);
        let (mut numbers, mut hidden) = (Vec::from_iter(0..links.len()), vec![false; links.len()]);
        let (chosen, _) =
            numbers.partial_shuffle(&mut generator, links.len().div_ceil(HIDDEN).min(MOST_HIDDEN));
        chosen.iter().for_each(|&number| hidden[number] = true);
        let stays = |row: usize| !hidden[self.pair_numbers[row]];

        let old = whole.graph.topology();
        let kept = old.edges().zip(0u32..).filter(|&(_, edge)| stays(whole.rows[edge as usize]));
        let (ends, kept): (Vec<_>, Vec<_>) = kept.unzip();
        let mut graph =
            Graph::new(Topology::new(old.node_count(), ends)?).with_nodes(whole.graph.nodes()?)?;
        if let Ok(edges) = whole.graph.edges() {
            let kept = Index::new(kept, old.edge_count()).map_err(GraphError::from)?;
            graph = graph.with_edges(gather(edges, &kept))?;
        }
        let seen =
            Neighbours::new(whole.tables, whole.edges.iter().copied().filter(|&row| stays(row)));
        let asked = chosen.iter().flat_map(|&number| &links[number]).copied().collect();
        whole.example((graph, &seen), asked, &self.known, &mut generator).map(Cow::Owned)
    }
}
