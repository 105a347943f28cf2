//! The weights and inputs that `peers.py --export` writes.

use std::error::Error;

use graphnets::burn::module::{ModuleMapper, Param};
use graphnets::prelude::*;
use safetensors::SafeTensors;

use crate::workload::Workload;

pub fn input(
    file: &SafeTensors,
    workload: &Workload,
    device: &Device,
) -> Result<Graph, Box<dyn Error>> {
    let ids = |name| {
        let numbers = file.tensor(name)?.data().as_chunks().0.iter();
        Ok::<_, Box<dyn Error>>(numbers.map(|&bytes| u64::from_le_bytes(bytes) as usize))
    };
    let edges = ids("senders")?.zip(ids("receivers")?);
    let mut graph = Graph::new(Topology::batched(&vec![workload.nodes; workload.graphs], edges)?);
    for level in Level::ALL.into_iter().filter(|&level| workload.globals || level != Level::Globals)
    {
        graph = graph.with(level, tensor(file, &level.to_string(), device)?)?;
    }
    Ok(graph)
}

pub fn weights(file: &SafeTensors, core: Core) -> Result<Core, Box<dyn Error>> {
    let mut loader = Loader { file, path: Vec::new(), error: None };
    let core = core.map(&mut loader);
    loader.error.map_or(Ok(core), Err)
}

fn tensor<const D: usize>(
    file: &SafeTensors,
    name: &str,
    device: &Device,
) -> Result<Tensor<D>, Box<dyn Error>> {
    let view = file.tensor(name)?;
    let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    Ok(Tensor::from_data(TensorData::new(values, view.shape().to_vec()), device))
}

struct Loader<'a> {
    file: &'a SafeTensors<'a>,
    path: Vec<String>,
    error: Option<Box<dyn Error>>,
}

impl ModuleMapper for Loader<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    /// Our `blocks.0.edges.update.layers.2.weight` is their `0.edge.w3`.
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (block, level) = (&self.path[1], self.path[2].trim_end_matches('s'));
        let name = match self.path[5].parse::<usize>() {
            Ok(layer) => format!("{}{}", &self.path[6][..1], layer + 1),
            Err(_) => self.path[5].clone(),
        };
        match tensor(self.file, &format!("{block}.{level}.{name}"), &param.device()) {
            Ok(tensor) => Param::from_tensor(tensor),
            Err(error) => {
                self.error = Some(error);
                param
            }
        }
    }
}
