//! A network together with the encoding of the tables that it learned from.

use std::path::Path;

use burn::module::Module;
use burn::tensor::Device;
use graphnets_blocks::{Configured, GraphNetwork, ModelError};
use graphnets_cores::EncodeProcessDecode;
use graphnets_data::{Encoding, GraphTables, LinkGraph, Predictions};
use graphnets_graph::{Graph, Level};
use graphnets_ops::read_back;

use crate::model_file::{Opened, damaged, recipe_fields, to_json, write};
use crate::scores::{device_of, input_on};
use crate::{FileError, TrainError, import_safetensors};

/// The most steps of message passing.
pub(crate) const MOST_STEPS: usize = 1000;
const GRAPHS_AT_ONCE: usize = 32;
const PAIRS_AT_ONCE: usize = 1 << 19;

/// What an [`Experiment`](crate::Experiment), and so `graphnets train`, saves.
#[derive(Debug, Clone)]
pub struct TableModel {
    pub(crate) network: EncodeProcessDecode,
    pub(crate) encoding: Encoding,
}

impl TableModel {
    /// Reads a saved model. [`Ensemble::load`](crate::Ensemble::load) takes the folder of a run.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self, FileError> {
        let path = path.as_ref();
        let file = Opened::new(path)?.with_encoding()?;
        let model = Self { encoding: file.field("encoding")?, network: file.rebuild(device)? };
        let Self { network, encoding } = &model;
        let fits = encoding.is_sound()
            && network.recipe().1 == encoding.widths()
            && network.output_widths()[encoding.level()] == Some(encoding.output_width())
            && network.core().steps() <= MOST_STEPS;
        if fits { Ok(model) } else { Err(damaged(path, "its network does not fit its columns")) }
    }

    /// Writes the weights, the config and the encoding. The file appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let mut fields = recipe_fields(&self.network);
        fields.push(("encoding", to_json(&self.encoding)));
        write(path.as_ref(), &self.network, fields)
    }

    /// The same model with the weights in a safetensors file, as [`import_safetensors`] reads them.
    pub fn with_safetensors(self, path: impl AsRef<Path>) -> Result<Self, FileError> {
        Ok(Self { network: import_safetensors(self.network, path)?, ..self })
    }

    /// The network.
    pub fn network(&self) -> &EncodeProcessDecode {
        &self.network
    }

    /// How it reads tables, and what its output means.
    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    /// An answer for each edge, node or graph of the tables, in the order of their file. The
    /// tables need the columns that were features, but not the target.
    pub fn predict(&self, tables: &GraphTables) -> Result<Predictions, TrainError> {
        if self.encoding.is_for_links() {
            return Err(TrainError::Setting("a model of links answers for pairs of nodes"));
        }
        let (network, level, width) =
            (self.network.valid(), self.encoding.level(), self.encoding.output_width());
        let (device, mut outputs) = (device_of(&network), vec![0.0; tables.count(level) * width]);
        for chunk in self.encoding.graphs(tables, &Device::flex())?.chunks(GRAPHS_AT_ONCE) {
            let batch = input_on(&device, &Graph::batch(chunk.iter().map(|(graph, _)| graph))?)?;
            let values: Vec<f32> =
                read_back(network.forward(&batch)?.get(level)?).map_err(ModelError::from)?;
            let mut rest = &values[..];
            for (graph, rows) in chunk {
                for (row, values) in rows.iter().zip(rest.chunks_exact(width)) {
                    outputs[row * width..][..width].copy_from_slice(values);
                }
                rest = &rest[graph.topology().count(level) * width..];
            }
        }
        Ok(Predictions::new(&self.encoding, tables, None, &outputs)?)
    }

    /// For a model of links, how likely an edge is between each pair of rows of the nodes.
    pub fn predict_pairs(
        &self,
        tables: &GraphTables,
        pairs: &[(usize, usize)],
    ) -> Result<Predictions, TrainError> {
        if !self.encoding.is_for_links() {
            return Err(TrainError::Setting(
                "only a model that was trained with `--task link` answers for pairs",
            ));
        }
        let (network, links) = (self.network.valid(), LinkGraph::new(&self.encoding, tables)?);
        let (device, mut outputs) = (device_of(&network), Vec::<f32>::new());
        let graph = input_on(&device, links.graph())?;
        for chunk in pairs.chunks(PAIRS_AT_ONCE) {
            let output =
                network.forward_pairs(&graph, &input_on(&device, &links.pairs(chunk)?)?)?;
            outputs.append(&mut read_back(output.get(Level::Edges)?).map_err(ModelError::from)?);
        }
        Ok(Predictions::new(&self.encoding, tables, Some(pairs), &outputs)?)
    }
}
