//! A fused update as the kernels of any device see it, with its tensors named by their slots.

use std::ops::Range;

use crate::tape::{Call, Slot, Value};
use crate::{Activation, DropoutMask, Few, FusedUpdate, Index, Reduction};

#[derive(Default)]
pub(crate) struct UpdateSlots {
    pub rows: usize,
    /// Those that are read row by row.
    pub inputs: Few<Input>,
    /// The others, by the index that gathers them.
    pub tables: Vec<(Index, Few<Input>)>,
    pub layers: Few<Layer>,
    pub activation: Activation,
    pub activate_last: bool,
    pub dropout: Option<DropoutMask>,
    pub skip: Option<Slot>,
    pub norm: Option<[Slot; 2]>,
    pub residual: Option<Slot>,
    pub reductions: Vec<(Index, Reduction)>,
    pub keep_rows: bool,
}

/// Input columns, and the rows of the first weight that multiply them.
pub(crate) struct Input {
    pub slot: Slot,
    pub weight_rows: Range<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Layer {
    pub weight: Slot,
    pub bias: Option<Slot>,
    pub width: usize,
}

impl UpdateSlots {
    pub fn new(update: FusedUpdate, call: &mut Call<impl Value>) -> Self {
        let FusedUpdate { parts, perceptron, residual, reductions, keep_rows } = update;
        let (mut inputs, mut tables) = (Few::new(), Vec::<(Index, Few<Input>)>::new());
        let mut weight_row = 0;
        for part in parts {
            let slot = call.add(part.table().clone());
            let input = Input { slot, weight_rows: weight_row..weight_row + part.width() };
            weight_row += part.width();
            let Some(index) = part.index() else {
                inputs.push(input);
                continue;
            };
            match tables.iter_mut().find(|(other, _)| other.is(index)) {
                Some((_, inputs)) => inputs.push(input),
                None => tables.push((index.clone(), Few::from_iter([input]))),
            }
        }
        let mut layers = Few::new();
        for layer in perceptron.layers {
            let (weight, bias) =
                (call.add_weight(layer.weight), layer.bias.map(|x| call.add_weight(x)));
            layers.push(Layer { weight, bias, width: call.values[weight].width() });
        }
        Self {
            rows: parts[0].rows(),
            inputs,
            tables,
            layers,
            activation: perceptron.activation,
            activate_last: perceptron.activate_last,
            dropout: perceptron.dropout,
            norm: perceptron.norm.map(|x| [call.add_weight(x.gamma), call.add_weight(x.beta)]),
            skip: perceptron.skip.map(|skip| call.add(skip)),
            residual: residual.filter(|_| keep_rows).map(|residual| call.add(residual)),
            reductions: reductions.iter().map(|&(index, how)| (index.clone(), how)).collect(),
            keep_rows,
        }
    }

    pub fn width(&self) -> usize {
        self.layers[self.layers.len() - 1].width
    }
}
