//! A run in progress, and the file from which it can go on.

use std::path::Path;

use burn::Tensor;
use burn::module::Param;
use burn::tensor::{Device, TensorData};
use graphnets_blocks::{GraphNetwork, ModelError};
use graphnets_ops::{AdamState, FusedAdam, read_back};
use serde::{Deserialize, Serialize};

use crate::model_file::{Opened, damaged};
use crate::scores::device_of;
use crate::{Criterion, Epoch, Scores, TrainError, Trained, save_described};

const KIND: &str = "checkpoint";

/// All that changes during a run.
pub(crate) struct Progress<M> {
    pub model: M,
    pub device: Option<Device>,
    pub adam: FusedAdam,
    pub trained: Trained<M>,
}

/// What is not in tensors.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    settings: serde_json::Value,
    history: Vec<Epoch>,
    best_epoch: usize,
    losses: usize,
    decays: Vec<[f64; 2]>,
}

/// The latest weights and the best, Adam's moments, and the loss of each step.
type Tensors<M> = ([M; 2], Vec<[Param<Tensor<1>>; 2]>, Param<Tensor<1>>);

fn tensors<M>(models: [M; 2], moments: Vec<[Tensor<1>; 2]>, losses: Vec<f32>) -> Tensors<M> {
    let shape = [losses.len()];
    let losses = Tensor::from_data(TensorData::new(losses, shape), &Device::flex());
    (
        models,
        moments.into_iter().map(|x| x.map(Param::from_tensor)).collect(),
        Param::from_tensor(losses),
    )
}

impl<M: GraphNetwork> Progress<M> {
    pub fn new(model: &M) -> Self {
        let trained = Trained {
            model: model.valid(),
            history: Vec::new(),
            losses: Vec::new(),
            best_epoch: 0,
        };
        Self {
            model: trained.model.clone().train(),
            device: device_of(model),
            adam: FusedAdam::new(),
            trained,
        }
    }

    /// Scores the model on the validation batches, and adds the epoch to the history.
    pub fn end_epoch(
        &mut self,
        losses: Vec<f64>,
        validation: Option<Scores>,
        criterion: Criterion,
    ) -> Result<Epoch, TrainError> {
        if losses.is_empty() {
            return Err(TrainError::NoTargets);
        }
        let epoch =
            Epoch { training_loss: losses.iter().sum::<f64>() / losses.len() as f64, validation };
        self.trained.losses.extend(losses);
        self.trained.record(epoch, &self.model, criterion);
        Ok(epoch)
    }

    /// `settings` are all that must be the same when the run goes on.
    pub fn save(&self, path: &Path, settings: &serde_json::Value) -> Result<(), TrainError> {
        let Trained { model: best, history, losses, best_epoch } = &self.trained;
        let AdamState { decays, moments } = self.adam.state(&self.model);
        let description = Description {
            settings: settings.clone(),
            history: history.clone(),
            best_epoch: *best_epoch,
            losses: losses.len(),
            decays,
        };
        let losses = losses.iter().map(|&loss| loss as f32).collect();
        let tensors = tensors([self.model.valid(), best.clone()], moments, losses);
        Ok(save_described(&tensors, KIND, &description, path)?)
    }

    /// Reads a checkpoint of a model that was built like this one.
    pub fn load(model: &M, path: &Path, settings: &serde_json::Value) -> Result<Self, TrainError> {
        let file = Opened::new(path)?.of_kind(KIND)?;
        let Description { settings: saved, history, best_epoch, losses, decays } =
            file.field("config")?;
        if saved != *settings {
            return Err(TrainError::OtherRun {
                path: path.into(),
                difference: "other training settings".into(),
            });
        }
        let moments = FusedAdam::new().state(model).moments;
        if best_epoch >= history.len() || losses > file.weight_count() {
            return Err(damaged(path, "its history does not add up").into());
        }
        let ([model, best], moments, losses) =
            file.fill(tensors([model.valid(), model.valid()], moments, vec![0.0; losses]))?;
        let moments = moments.into_iter().map(|pair| pair.map(|moment| moment.val())).collect();
        let losses = read_back(losses.val()).map_err(ModelError::from)?;
        Ok(Self {
            adam: FusedAdam::from_state(&model, AdamState { decays, moments }),
            device: device_of(&model),
            model: model.train(),
            trained: Trained { model: best, history, losses, best_epoch },
        })
    }
}
