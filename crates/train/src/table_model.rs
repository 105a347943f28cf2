//! A network together with the encoding of the tables that it learned from.

use std::path::Path;

use burn::tensor::Device;
use graphnets_blocks::GraphNetwork;
use graphnets_cores::EncodeProcessDecode;
use graphnets_data::{Encoding, GraphTables, Prediction};
use graphnets_graph::Graph;

use crate::model_file::{Opened, recipe_fields, to_json, write};
use crate::scores::{device_of, input_on};
use crate::{FileError, TrainError};

/// What an [`Experiment`](crate::Experiment), and so `graphnets train`, saves.
#[derive(Debug, Clone)]
pub struct TableModel {
    pub(crate) network: EncodeProcessDecode,
    pub(crate) encoding: Encoding,
}

impl TableModel {
    /// Reads a saved model.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self, FileError> {
        let file = Opened::new(path.as_ref())?;
        Ok(Self { encoding: file.field("encoding")?, network: file.rebuild(device)? })
    }

    /// Writes the weights, the config and the encoding. The file appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let mut fields = recipe_fields(&self.network);
        fields.push(("encoding", to_json(&self.encoding)));
        write(path.as_ref(), &self.network, fields)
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
    pub fn predict(&self, tables: &GraphTables) -> Result<Vec<Prediction>, TrainError> {
        let network = burn::module::Module::valid(&self.network);
        let (level, device) = (self.encoding.level(), device_of(&network));
        let mut predictions = Vec::new();
        for chunk in self.encoding.graphs(tables, &Device::flex())?.chunks(32) {
            let batch = Graph::batch(chunk.iter().map(|(graph, _)| graph))?;
            let mut outputs =
                network.forward(&input_on(&device, &batch)?)?.to_rows(level)?.into_iter();
            for (graph, rows) in chunk {
                let outputs: Vec<_> =
                    outputs.by_ref().take(graph.topology().count(level)).collect();
                predictions.extend(
                    rows.iter()
                        .zip(outputs)
                        .map(|(&row, x)| (row, self.encoding.meaning().decode(&x))),
                );
            }
        }
        predictions.sort_by_key(|&(row, _)| row);
        Ok(predictions.into_iter().map(|(_, prediction)| prediction).collect())
    }
}
