//! What one fused kernel computes, and how it divides its rows and its memory.

use std::ops::{Deref, Range};

use crate::Few;
use crate::cpu::chunks::{Chunks, tile_rows};
use crate::cpu::lookahead::BEYOND_CACHE;
use crate::cpu::matrix::Matrix;
use crate::cpu::rows::Rows;
use crate::cpu::segment::Source;
use crate::cpu::simd::padded;
use crate::update_slots::{Input, Layer, UpdateSlots};
use crate::{Activation, Index};

/// A fused update whose tables have been multiplied already.
pub(super) struct Kernel {
    pub slots: UpdateSlots,
    /// The products, which are added to the first layer's.
    pub projected: Vec<Source>,
}

impl Deref for Kernel {
    type Target = UpdateSlots;

    fn deref(&self) -> &UpdateSlots {
        &self.slots
    }
}

/// Where a tile's activations lie in its block of memory, in floats per row of the tile.
///
/// Each layer has its padded outputs and, unless they tell it, the slopes of its activation.
/// With LayerNorm the last outputs are standardised, and one scale for each row follows.
pub(super) struct Tape {
    pub layers: Few<Slabs>,
    pub scales: Range<usize>,
    pub per_row: usize,
}

pub(super) struct Slabs {
    pub values: Range<usize>,
    pub slopes: Range<usize>,
}

/// The floats of a slab in the block of a tile with this many rows.
pub(super) fn within(slab: &Range<usize>, rows: usize) -> Range<usize> {
    slab.start * rows..slab.end * rows
}

impl Kernel {
    pub fn linear(rows: usize, inputs: Few<Input>, layer: Layer) -> Self {
        let (layers, plain) = (Few::from_iter([layer]), UpdateSlots::default());
        let slots = UpdateSlots { rows, inputs, layers, keep_rows: true, ..plain };
        Self { slots, projected: Vec::new() }
    }

    /// The widest layer, padded.
    pub fn widest(&self) -> usize {
        padded(self.layers.iter().map(|layer| layer.width).max().unwrap_or(0))
    }

    pub fn tile_rows(&self) -> usize {
        tile_rows(self.widest())
    }

    /// Whether its rows are too many for the cache, so that it pays to fetch them ahead.
    pub fn streams(&self) -> bool {
        self.rows * self.widest() > BEYOND_CACHE
    }

    /// The products of one tile in the forward pass.
    pub fn products(&self) -> usize {
        self.inputs.len() + self.layers.len() - 1
    }

    /// The multiply-adds of one row in the forward pass.
    pub fn multiply_adds(&self) -> usize {
        let inputs = self.inputs.iter().map(|input| input.weight_rows.len()).sum();
        let depths = [inputs].into_iter().chain(self.layers.iter().map(|layer| layer.width));
        depths.zip(&self.layers).map(|(depth, layer)| depth * padded(layer.width)).sum()
    }

    /// The index in whose order the rows are walked.
    pub fn walk(&self) -> Option<&Index> {
        self.reductions.first().map(|(index, _)| index)
    }

    pub fn order(&self) -> Option<&[u32]> {
        self.walk().and_then(Index::permutation)
    }

    pub fn chunks(&self) -> Chunks {
        let work = self.multiply_adds() + 16 * self.widest();
        // Each chunk has weight gradients of its own, which must stay small beside its rows.
        // The first few threads are worth a larger share.
        let least_rows = match self.rows / self.widest() {
            0..4 => 1,
            4..32 => 2,
            _ => 4,
        };
        Chunks::new(self.rows, work, least_rows * self.widest())
    }

    /// The weights that multiply each input, and then those of each later layer.
    pub fn weights<'a>(&'a self, values: &'a [Matrix]) -> impl Iterator<Item = Rows<'a>> {
        let first = values[self.layers[0].weight].rows();
        let of_inputs = self.inputs.iter().map(move |input| first.slice(input.weight_rows.clone()));
        of_inputs.chain(self.layers[1..].iter().map(|layer| values[layer.weight].rows()))
    }

    /// Whether the last product is the whole output.
    pub fn ends_in_product(&self) -> bool {
        let adds_rows = self.skip.is_some() || self.residual.is_some();
        let finishes = self.activate_last || self.norm.is_some() || adds_rows;
        self.keep_rows && !finishes && self.reductions.is_empty()
    }

    pub fn tape(&self) -> Tape {
        let mut per_row = 0;
        let mut slab = |width: usize| {
            per_row += width;
            per_row - width..per_row
        };
        let plain_relu = self.activation == Activation::Relu && self.dropout.is_none();
        let layers = self.layers.iter().enumerate().map(|(number, layer)| {
            let (last, width) = (number + 1 == self.layers.len(), padded(layer.width));
            let has_slopes = if last { self.activate_last } else { !plain_relu };
            Slabs {
                values: slab(if last && self.ends_in_product() { 0 } else { width }),
                slopes: slab(if has_slopes { width } else { 0 }),
            }
        });
        let layers = layers.collect();
        let scales = slab(usize::from(self.norm.is_some()));
        Tape { layers, scales, per_row }
    }

    /// Frees the tables' values, which a backward pass needs only to recompute.
    pub fn forget_tables(&mut self) {
        for source in &mut self.projected {
            source.table = Matrix::empty();
        }
    }
}
