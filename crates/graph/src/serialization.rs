//! The serde form of topologies and graphs, which is checked when it is read.

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_ops::read_back;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Graph, Level, Topology};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    node_counts: Vec<usize>,
    senders: Vec<usize>,
    receivers: Vec<usize>,
    edges: Option<Attribute>,
    nodes: Option<Attribute>,
    globals: Option<Attribute>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Attribute {
    width: usize,
    values: Vec<Float>,
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format!(
            "the graph has format version {other}, but this graphnets reads version {VERSION}"
        ))),
    }
}

/// JSON has no NaN or infinity, so text formats get those as strings.
struct Float(f32);

impl Serialize for Float {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() || !serializer.is_human_readable() {
            serializer.serialize_f32(self.0)
        } else {
            serializer.collect_str(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Float {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a number, \"NaN\", \"inf\" or \"-inf\"")]
        enum Written {
            Number(f64),
            Text(String),
        }
        if !deserializer.is_human_readable() {
            return f32::deserialize(deserializer).map(Self);
        }
        match Written::deserialize(deserializer)? {
            Written::Number(number) if (number as f32).is_finite() => Ok(Self(number as f32)),
            Written::Number(number) => {
                Err(D::Error::custom(format!("{number:e} is too large for f32")))
            }
            Written::Text(text) => text
                .parse()
                .map(Self)
                .map_err(|_| D::Error::custom(format!("{text:?} is not a number"))),
        }
    }
}

/// Writes the format version, the topology, and the attributes as `f32`.
impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (senders, receivers) = self.topology.edges().unzip();
        let node_counts = self.topology.node_graphs().sizes().collect();
        let [edges, nodes, globals] = Level::ALL.map(|level| {
            let Some(attribute) = &self.attributes[level] else { return Ok(None) };
            let values = read_back(attribute.clone()).map_err(serde::ser::Error::custom)?;
            Ok(Some(Attribute {
                width: attribute.dims()[1],
                values: values.into_iter().map(Float).collect(),
            }))
        });
        let (edges, nodes, globals) = (edges?, nodes?, globals?);
        Stored { version: VERSION, node_counts, senders, receivers, edges, nodes, globals }
            .serialize(serializer)
    }
}

/// Checks the graph as its builders do, and puts the attributes on the CPU.
impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { node_counts, senders, receivers, edges, nodes, globals, .. } =
            Stored::deserialize(deserializer)?;
        if senders.len() != receivers.len() {
            let counts = format!("{} senders and {} receivers", senders.len(), receivers.len());
            return Err(D::Error::custom(format!("the graph has {counts}")));
        }
        let topology = Topology::batched(&node_counts, senders.into_iter().zip(receivers));
        let mut graph = Self::new(topology.map_err(D::Error::custom)?);
        for (level, attribute) in Level::ALL.into_iter().zip([edges, nodes, globals]) {
            let Some(Attribute { width, values }) = attribute else { continue };
            let (rows, count) = (graph.topology.count(level), values.len());
            if rows.checked_mul(width) != Some(count) {
                return Err(D::Error::custom(format!(
                    "the {level} attribute has {count} values, but needs {rows} rows of {width}"
                )));
            }
            let data = TensorData::new(values.iter().map(|x| x.0).collect(), [rows, width]);
            let attribute = Tensor::from_data(data, &Device::flex());
            graph = graph.with(level, attribute).map_err(D::Error::custom)?;
        }
        Ok(graph)
    }
}

/// Has the form of a graph without attributes.
impl Serialize for Topology {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Graph::new(self.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Topology {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Graph::deserialize(deserializer).map(|graph| graph.topology)
    }
}
