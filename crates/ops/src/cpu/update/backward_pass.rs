//! One chunk of the backward pass, a tile at a time.

use std::ops::Range;

use super::forward::Network;
use super::kernel::{Kernel, within};
use super::parameter_sums::{ChunkSums, Piece, SharedSums};
use super::sink::{SharedSink, SinkTile};
use crate::Few;
use crate::cpu::activation::multiply;
use crate::cpu::buffer::with_scratch;
use crate::cpu::chunks::{tile_after, tiles};
use crate::cpu::lookahead::{Lookahead, Upcoming};
use crate::cpu::matrix::Matrix;
use crate::cpu::norm;
use crate::cpu::packed::Packed;
use crate::cpu::pool::SharedPool;
use crate::cpu::product::{Finish, Sum};
use crate::cpu::rows::{Rows, RowsMut, Selection, SharedRows};
use crate::cpu::rowwise::{add_column_sums, add_rows, add_to_winners};
use crate::cpu::segment::Source;
use crate::cpu::simd::padded;

/// What is wanted of the layers.
pub(super) struct Stages {
    pub biases: Few<Option<Piece>>,
    /// One for each input, and then one for each later layer.
    pub products: Vec<Product>,
}

pub(super) struct Product {
    pub weight: Option<Piece>,
    pub transposed: Option<Packed<'static>>,
}

/// All that the threads share.
pub(super) struct Pass<'a> {
    pub kernel: &'a Kernel,
    pub values: &'a [Matrix],
    pub network: Network<'a>,
    pub tape: Option<&'a [f32]>,
    /// Terms of the output's gradient.
    pub summed: Few<Source>,
    /// Extremes and shares, for terms that go only to the winning rows.
    pub routed: Vec<[Source; 2]>,
    /// The sink that holds one more term.
    pub upstream_sink: Option<usize>,
    pub stages: Stages,
    pub norm: Option<[Piece; 2]>,
    pub sums: SharedSums<'a>,
    pub sinks: Few<SharedSink<'a>>,
    pub pools: Few<SharedPool<'a>>,
    pub stored: Option<SharedRows<'a>>,
}

impl Pass<'_> {
    /// # Safety
    /// A chunk may run only once at a time.
    pub unsafe fn chunk(&self, chunk: usize, places: Range<usize>) {
        let (kernel, per_row) = (self.kernel, self.network.tape.per_row);
        let (size, width, order) = (kernel.tile_rows(), kernel.width(), kernel.order());
        // SAFETY: these belong to the chunk.
        let (sums, mut inlets) = unsafe {
            let inlets: Few<_> = self.pools.iter().map(|pool| pool.inlet(chunk)).collect();
            (&mut self.sums.open(chunk), inlets)
        };
        let open = |source| Source::open(source, order, places.clone());
        let summed: Few<_> = self.summed.iter().map(open).collect();
        let routed: Vec<_> = self.routed.iter().map(|pair| pair.each_ref().map(open)).collect();
        let tables =
            if self.tape.is_none() { self.network.open_tables(&places) } else { Few::new() };
        let (mut terms, mut sinks, mut ahead) = (Few::new(), Few::new(), Lookahead::default());

        let input_widths = kernel.inputs.iter().map(|input| input.weight_rows.len());
        let copied = if order.is_some() { input_widths.max().unwrap_or(0) } else { 0 };
        let slab = size * kernel.widest().max(padded(copied));
        with_scratch(2 * slab + size * per_row, |scratch| {
            let (gradient, rest) = scratch.split_at_mut(slab);
            let (spare, own_block) = rest.split_at_mut(slab);
            for tile in tiles(places.clone(), size) {
                let (rows, selection) = (tile.len(), Selection::of(order, tile.clone()));
                if kernel.streams() {
                    let passes = if self.tape.is_some() { 1 } else { 2 };
                    let multiply_adds = (passes + 1) * rows * kernel.multiply_adds();
                    ahead.restart(passes * kernel.products(), multiply_adds);
                    let next = tile_after(&tile, size, kernel.rows);
                    let selection = Selection::of(order, next.clone());
                    ahead.extend(summed.iter().filter_map(|term| term.upcoming(&tile)));
                    ahead.extend(self.network.upcoming(&tile, &selection, &tables));
                    ahead.extend(self.upcoming(next, &selection));
                }
                let block = match self.tape {
                    Some(tape) => &tape[tile.start * per_row..tile.end * per_row],
                    None => {
                        self.network.run(&tile, &tables, &mut terms, &mut ahead, own_block, None);
                        &*own_block
                    }
                };
                sinks.clear();
                // SAFETY: tiles do not overlap, and the order is a permutation.
                sinks.extend(self.sinks.iter().map(|sink| unsafe { sink.tile(&selection) }));

                let mut upstream = RowsMut::new(gradient, rows, width, padded(width));
                let held = sinks.iter().find(|sink| Some(sink.slot) == self.upstream_sink);
                let others = summed.iter().map(|term| term.tile(&tile));
                let all = held.and_then(SinkTile::sum).into_iter().chain(others);
                add_rows(upstream.reborrow(), false, &Few::from_iter(all));
                if !routed.is_empty() {
                    let y = self.network.output(rows, block, spare);
                    for [best, shares] in &routed {
                        add_to_winners(
                            upstream.reborrow(),
                            y,
                            best.tile(&tile),
                            shares.tile(&tile),
                        );
                    }
                }

                self.through_last_stage(rows, block, gradient, sums, &mut sinks);
                let [first, spare] =
                    self.through_later_layers(rows, block, [gradient, spare], sums, &mut ahead);
                self.through_first_layer(
                    &selection,
                    rows,
                    [first, spare],
                    sums,
                    &mut sinks,
                    &mut ahead,
                );
                let first_width = kernel.layers[0].width;
                let first = Rows::new(first, rows, first_width, padded(first_width));
                inlets.iter_mut().for_each(|inlet| inlet.add(first));
                if let Some(stored) = &self.stored {
                    // SAFETY: as for the sinks.
                    add_rows(unsafe { stored.claim(&selection) }, false, &[first]);
                }
            }
        });
    }

    /// The tape and the outputs of a tile.
    fn upcoming<'t>(
        &'t self,
        tile: Range<usize>,
        rows: &Selection<'t>,
    ) -> impl Iterator<Item = Upcoming<'t>> {
        let per_row = self.network.tape.per_row;
        let tape = self.tape.map(|tape| {
            Rows::new(&tape[tile.start * per_row..], tile.len(), per_row, per_row).into()
        });
        let sinks = self.sinks.iter().map(|sink| sink.upcoming(rows));
        sinks.chain(self.stored.iter().map(|stored| stored.upcoming(rows))).chain(tape)
    }

    /// Back through LayerNorm, the skip and the last activation.
    fn through_last_stage(
        &self,
        rows: usize,
        block: &[f32],
        gradient: &mut [f32],
        sums: &mut ChunkSums,
        sinks: &mut [SinkTile],
    ) {
        let (kernel, tape) = (self.kernel, &self.network.tape);
        let (last, width) = (kernel.layers.len() - 1, kernel.width());
        let mut current = RowsMut::new(gradient, rows, width, padded(width));
        if let Some(([gamma, _], pieces)) = kernel.norm.zip(self.norm) {
            norm::backward(
                current.reborrow(),
                self.network.layer_output(last, rows, block),
                &block[within(&tape.scales, rows)],
                self.values[gamma].values(),
                sums.vectors(pieces),
            );
        }
        if let Some(sink) = sinks.iter_mut().find(|sink| Some(sink.slot) == kernel.skip) {
            match sink.next_term() {
                (out, _, Some(earlier)) => add_rows(out, false, &[earlier, current.rows()]),
                (out, accumulate, None) => add_rows(out, accumulate, &[current.rows()]),
            }
        }
        if kernel.activate_last {
            multiply(gradient, &block[within(&tape.layers[last].slopes, rows)]);
        }
    }

    /// Returns the buffer that holds the first layer's gradient, and then the other.
    fn through_later_layers<'b>(
        &self,
        rows: usize,
        block: &[f32],
        [mut gradient, mut spare]: [&'b mut [f32]; 2],
        sums: &mut ChunkSums,
        ahead: &mut Lookahead,
    ) -> [&'b mut [f32]; 2] {
        for number in (1..self.kernel.layers.len()).rev() {
            let input = self.network.layer_output(number - 1, rows, block);
            let current = self.sum_bias(number, rows, gradient, sums);
            let Product { weight, transposed } =
                &self.stages.products[self.kernel.inputs.len() + number - 1];
            if let Some(piece) = weight {
                let sum =
                    Sum { accumulate: true, ahead: ahead.runs(), ..Sum::into(sums.rows(*piece)) };
                sum.transposed_product(input, gradient);
            }
            let (width, stride) = (input.width(), padded(input.width()));
            let finish = match &block[within(&self.network.tape.layers[number - 1].slopes, rows)] {
                [] => Finish::Gate(input),
                slopes => Finish::Scale(Rows::new(slopes, rows, width, stride)),
            };
            let sum = Sum {
                finish,
                ahead: ahead.deal(),
                ..Sum::into(RowsMut::new(spare, rows, width, stride))
            };
            sum.product(current, transposed.as_ref().expect("later layers pass gradients back"));
            (gradient, spare) = (spare, gradient);
        }
        [gradient, spare]
    }

    fn through_first_layer(
        &self,
        selection: &Selection,
        rows: usize,
        [gradient, spare]: [&mut [f32]; 2],
        sums: &mut ChunkSums,
        sinks: &mut [SinkTile],
        ahead: &mut Lookahead,
    ) {
        let current = self.sum_bias(0, rows, gradient, sums);
        for (input, product) in self.kernel.inputs.iter().zip(&self.stages.products) {
            if let Some(piece) = &product.weight {
                let mut x = self.values[input.slot].rows().select(selection);
                if x.layout().is_none() {
                    add_rows(RowsMut::new(spare, rows, x.width(), x.width()), false, &[x]);
                    x = Rows::new(spare, rows, x.width(), x.width());
                }
                let sum =
                    Sum { accumulate: true, ahead: ahead.runs(), ..Sum::into(sums.rows(*piece)) };
                sum.transposed_product(x, gradient);
            }
            let sink = sinks.iter_mut().find(|sink| sink.slot == input.slot);
            if let Some((sink, transposed)) = sink.zip(product.transposed.as_ref()) {
                let (out, accumulate, earlier) = sink.next_term();
                let sum = Sum {
                    accumulate,
                    addends: earlier.as_slice(),
                    ahead: ahead.deal(),
                    ..Sum::into(out)
                };
                sum.product(current, transposed);
            }
        }
    }

    /// Adds to the gradient of a layer's bias, and returns that of its product as rows.
    fn sum_bias<'b>(
        &self,
        layer: usize,
        rows: usize,
        gradient: &'b [f32],
        sums: &mut ChunkSums,
    ) -> Rows<'b> {
        let width = self.kernel.layers[layer].width;
        let current = Rows::new(gradient, rows, width, padded(width));
        if let Some(piece) = self.stages.biases[layer] {
            add_column_sums(sums.rows(piece).row(0), current);
        }
        current
    }
}
