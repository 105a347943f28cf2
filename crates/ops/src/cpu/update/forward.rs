//! The forward pass of the fused kernel.

use std::mem::take;
use std::ops::Range;

use super::kernel::{Kernel, Tape, within};
use crate::Few;
use crate::cpu::activation::{activate, drop_out, rectify};
use crate::cpu::buffer::{Buffer, with_scratch};
use crate::cpu::chunks::{tile_after, tiles};
use crate::cpu::lookahead::{Lookahead, Upcoming};
use crate::cpu::matrix::Matrix;
use crate::cpu::norm::{scale_and_shift, standardise};
use crate::cpu::packed::Packed;
use crate::cpu::pool::{Pool, Pooled};
use crate::cpu::product::{Finish, Sum};
use crate::cpu::rows::{Rows, RowsMut, Selection, SharedRows};
use crate::cpu::rowwise::add_rows;
use crate::cpu::segment::Reader;
use crate::cpu::simd::padded;

pub(super) struct Outputs {
    pub rows: Option<Matrix>,
    pub pooled: Few<Pooled>,
    pub tape: Option<Buffer>,
}

impl Kernel {
    pub fn forward(&self, values: &[Matrix], keep_tape: bool) -> Outputs {
        let (network, chunks, width) = (Network::new(self, values), self.chunks(), self.width());
        let (per_row, size) = (network.tape.per_row, self.tile_rows());
        let mut rows = self.keep_rows.then(|| Matrix::unwritten([self.rows, width]));
        let mut tape = keep_tape.then(|| Buffer::new(self.rows * per_row));
        let pools = self.reductions.iter().map(|(ids, how)| Pool::new(ids, *how, width, chunks));
        let mut pools: Few<_> = pools.collect();

        let shared_rows = rows.as_mut().map(Matrix::shared);
        let shared_tape = tape.as_mut().map(|tape| SharedRows::new(tape, self.rows, per_row));
        let shared_pools: Few<_> = pools.iter_mut().map(Pool::shared).collect();
        let residual = self.residual.map(|slot| &values[slot]);
        chunks.share(|chunk, places| {
            // SAFETY: each chunk runs once.
            let inlets = shared_pools.iter().map(|pool| unsafe { pool.inlet(chunk) });
            let mut inlets: Few<_> = inlets.collect();
            let tables = network.open_tables(&places);
            let (mut addends, mut ahead) = (Few::new(), Lookahead::default());
            with_scratch(size * (per_row + padded(width)), |scratch| {
                let (spare, own_block) = scratch.split_at_mut(size * padded(width));
                for tile in tiles(places.clone(), size) {
                    if self.streams() {
                        ahead.restart(self.products(), tile.len() * self.multiply_adds());
                        let next = tile_after(&tile, size, self.rows);
                        let selection = Selection::of(self.order(), next.clone());
                        ahead.extend(network.upcoming(&tile, &selection, &tables));
                        ahead.extend(shared_rows.iter().map(|x| x.upcoming(&selection)));
                        let next = Selection::Range(next);
                        ahead.extend(shared_tape.iter().map(|x| x.upcoming(&next)));
                    }
                    let selection = Selection::of(self.order(), tile.clone());
                    // SAFETY: tiles do not overlap, and the order is a permutation.
                    let (mut out, block) = unsafe {
                        let kept = shared_tape.as_ref().map(|tape| tape.claim_block(tile.clone()));
                        let out = shared_rows.as_ref().map(|rows| rows.claim(&selection));
                        (out, kept.unwrap_or(own_block))
                    };
                    let direct = out.take_if(|_| self.ends_in_product());
                    network.run(&tile, &tables, &mut addends, &mut ahead, block, direct);
                    if self.ends_in_product() {
                        continue;
                    }
                    let y = network.output(tile.len(), block, spare);
                    inlets.iter_mut().for_each(|inlet| inlet.add(y));
                    match (out, residual) {
                        (Some(out), Some(x)) => {
                            add_rows(out, false, &[y, x.rows().select(&selection)])
                        }
                        (Some(out), None) => add_rows(out, false, &[y]),
                        (None, _) => {}
                    }
                }
            });
        });
        drop(shared_pools);
        Outputs { rows, pooled: pools.into_iter().map(Pool::finish).collect(), tape }
    }
}

/// A kernel with its values at hand and its weights packed.
pub(super) struct Network<'a> {
    kernel: &'a Kernel,
    values: &'a [Matrix],
    pub tape: Tape,
    /// One for each input, and then one for each later layer.
    weights: Few<Packed<'a>>,
}

impl<'a> Network<'a> {
    pub fn new(kernel: &'a Kernel, values: &'a [Matrix]) -> Self {
        let weights =
            kernel.weights(values).map(|weight| Packed::new(weight, kernel.rows)).collect();
        Self { weights, ..Self::without_weights(kernel, values) }
    }

    /// Enough to read a tape, but not to [`run`](Self::run).
    pub fn without_weights(kernel: &'a Kernel, values: &'a [Matrix]) -> Self {
        Self { kernel, values, tape: kernel.tape(), weights: Few::new() }
    }

    pub fn open_tables(&self, places: &Range<usize>) -> Few<Reader<'a>> {
        let Self { kernel, .. } = *self;
        kernel.projected.iter().map(|table| table.open(kernel.order(), places.clone())).collect()
    }

    /// What the tile after `tile`, whose rows are `next`, will read.
    pub fn upcoming<'t>(
        &'t self,
        tile: &Range<usize>,
        next: &Selection<'t>,
        tables: &'t [Reader],
    ) -> impl Iterator<Item = Upcoming<'t>> {
        let inputs =
            self.kernel.inputs.iter().map(|x| self.values[x.slot].rows().select(next).into());
        tables.iter().filter_map(|table| table.upcoming(tile)).chain(inputs)
    }

    /// Fills the block with the activations of a tile. If the last product is the whole output,
    /// it goes to `direct`, or is left out.
    pub fn run<'t>(
        &'t self,
        tile: &Range<usize>,
        tables: &'t [Reader],
        addends: &mut Few<Rows<'t>>,
        ahead: &mut Lookahead,
        block: &mut [f32],
        mut direct: Option<RowsMut>,
    ) {
        let (kernel, rows) = (self.kernel, tile.len());
        let selection = Selection::of(kernel.order(), tile.clone());
        let selected = |slot: usize| self.values[slot].rows().select(&selection);

        let (mut rest, mut previous) = (block, &mut [][..]);
        for (number, (layer, slabs)) in kernel.layers.iter().zip(&self.tape.layers).enumerate() {
            let (values, slopes);
            (values, rest) = take(&mut rest).split_at_mut(rows * slabs.values.len());
            (slopes, rest) = take(&mut rest).split_at_mut(rows * slabs.slopes.len());
            let stride = padded(layer.width);
            let mut out = match values.is_empty() {
                true => match direct.as_mut() {
                    Some(direct) => direct.reborrow(),
                    None => return,
                },
                false => RowsMut::new(values, rows, layer.width, stride),
            };
            let hidden = number + 1 < kernel.layers.len();
            let finish = if hidden && slopes.is_empty() { Finish::Relu } else { Finish::Plain };
            addends.clear();
            addends.extend(layer.bias.map(|slot| Rows::repeated(self.values[slot].values(), rows)));
            if number > 0 {
                let width = kernel.layers[number - 1].width;
                let weight = &self.weights[kernel.inputs.len() + number - 1];
                let sum =
                    Sum { addends: &addends[..], finish, ahead: ahead.deal(), ..Sum::into(out) };
                sum.product(Rows::new(previous, rows, width, padded(width)), weight);
            } else {
                addends.extend(tables.iter().map(|table| table.tile(tile)));
                for (place, (input, weight)) in kernel.inputs.iter().zip(&self.weights).enumerate()
                {
                    let mut sum = Sum {
                        accumulate: place > 0,
                        ahead: ahead.deal(),
                        ..Sum::into(out.reborrow())
                    };
                    if place + 1 == kernel.inputs.len() {
                        (sum.addends, sum.finish) = (&addends[..], finish);
                    }
                    sum.product(selected(input.slot), weight);
                }
                if kernel.inputs.is_empty() {
                    add_rows(out, false, addends);
                    if let Finish::Relu = finish {
                        rectify(values);
                    }
                }
            }
            if !slopes.is_empty() {
                activate(kernel.activation, values, slopes);
                if let Some(mask) = kernel.dropout {
                    drop_out(mask.of_layer(number), &selection, stride, [&mut *values, slopes]);
                }
            }
            previous = values;
        }
        if kernel.ends_in_product() {
            return;
        }
        let mut last = RowsMut::new(previous, rows, kernel.width(), padded(kernel.width()));
        if let Some(skip) = kernel.skip {
            add_rows(last.reborrow(), true, &[selected(skip)]);
        }
        if kernel.norm.is_some() {
            standardise(last, &mut rest[..rows]);
        }
    }

    /// The outputs of a layer, in a block that [`run`](Self::run) has filled.
    pub fn layer_output<'b>(&self, number: usize, rows: usize, block: &'b [f32]) -> Rows<'b> {
        let (slab, width) = (&self.tape.layers[number].values, self.kernel.layers[number].width);
        Rows::new(&block[within(slab, rows)], rows, width, slab.len())
    }

    /// The perceptron's output for a filled block. It may be computed into `spare`.
    pub fn output<'b>(&self, rows: usize, block: &'b [f32], spare: &'b mut [f32]) -> Rows<'b> {
        let last = self.layer_output(self.kernel.layers.len() - 1, rows, block);
        let Some(norm) = self.kernel.norm else { return last };
        let (width, stride) = (last.width(), padded(last.width()));
        let norm = norm.map(|slot| self.values[slot].values());
        scale_and_shift(RowsMut::new(spare, rows, width, stride), last, norm);
        Rows::new(spare, rows, width, stride)
    }
}
