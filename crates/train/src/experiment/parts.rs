//! The examples of one split, as a model sees them and as the baseline does.

use std::borrow::Cow;
use std::sync::Arc;

use burn::tensor::Device;
use graphnets_data::{
    DataError, Encoding, Example, Examples, GraphTables, Labels, LinkExamples, Split,
};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use graphnets_ops::{Index, gather};

pub(super) struct Parts<'a> {
    pub training: Training<'a>,
    pub validation: Vec<Example>,
    pub test: Vec<Example>,
}

pub(super) enum Training<'a> {
    Stored(Vec<Example>),
    Links { examples: Arc<LinkExamples<'a>>, blind: bool },
}

impl<'a> Parts<'a> {
    pub fn new(
        tables: &'a GraphTables,
        labels: &Labels,
        split: &Split,
        encoding: &Encoding,
        seed: u64,
    ) -> Result<Self, DataError> {
        if encoding.is_for_links() {
            let (examples, [validation, test]) = LinkExamples::new(encoding, tables, split, seed)?;
            return Ok(Self {
                training: Training::Links { examples: Arc::new(examples), blind: false },
                validation,
                test,
            });
        }
        // Batching is quicker on the CPU, and a batch is one upload.
        let [training, validation, test] =
            encoding.examples(tables, labels, split, &Device::flex())?;
        Ok(Self { training: Training::Stored(training), validation, test })
    }

    /// Without what a model that passes no messages must not read, or cannot.
    pub fn blind(&self) -> Result<Self, DataError> {
        let all = |examples: &[Example]| examples.iter().map(blind).collect::<Result<Vec<_>, _>>();
        let training = match &self.training {
            Training::Stored(examples) => Training::Stored(all(examples)?),
            Training::Links { examples, .. } => {
                Training::Links { examples: examples.clone(), blind: true }
            }
        };
        Ok(Self { training, validation: all(&self.validation)?, test: all(&self.test)? })
    }
}

fn blind(example: &Example) -> Result<Example, DataError> {
    let (graph, topology) = (example.graph(), example.graph().topology());
    let (level, target) = example.targets().iter().next().expect("an example has a target");
    if let Some(pairs) = example.pairs() {
        // All but the first attribute of a pair are measured on the edges.
        let pairs = pairs.clone().with_edges(pairs.edges()?.narrow(1, 0, 1))?;
        return Example::of_pairs(graph.clone(), pairs, target.clone());
    }
    let (nodes, target): (Vec<_>, _) = match level {
        Level::Edges => return Ok(example.clone()),
        Level::Nodes => {
            (target.known_rows().collect(), target.picked(&Vec::from_iter(target.known_rows())))
        }
        Level::Globals => ((0..topology.node_count()).collect(), target.clone()),
    };
    let mut smaller = Graph::new(Topology::new(nodes.len(), [])?);
    for (rows, (level, attribute)) in
        graph.attributes().iter().map(|x| ([&[][..], &nodes, &[0]][x.0 as usize], x))
    {
        let rows = Index::new(rows.iter().map(|&row| row as u32).collect(), topology.count(level));
        smaller =
            smaller.with(level, gather(attribute.clone(), &rows.map_err(GraphError::from)?))?;
    }
    Example::new(smaller, level, target)
}

impl Examples for Training<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Stored(examples) => examples.len(),
            Self::Links { examples, .. } => examples.count(),
        }
    }

    fn example(&self, epoch: usize, position: usize) -> Result<Cow<'_, Example>, DataError> {
        match self {
            Self::Stored(examples) => examples.example(epoch, position),
            Self::Links { examples, blind: false } => examples.example(epoch, position),
            Self::Links { examples, .. } => {
                blind(&*examples.example(epoch, position)?).map(Cow::Owned)
            }
        }
    }
}
