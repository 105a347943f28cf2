//! The backward pass of the fused kernel.

use std::ops::Range;

use super::forward::Network;
use super::is_met_in_order;
use super::kernel::{Kernel, within};
use super::parameter_sums::{ParameterSums, Piece};
use super::sink::{SharedSink, Sink, SinkTile};
use crate::cpu::activation::multiply;
use crate::cpu::autodiff::Gradients;
use crate::cpu::buffer::{Buffer, with_scratch};
use crate::cpu::chunks::tiles;
use crate::cpu::matrix::Matrix;
use crate::cpu::norm;
use crate::cpu::pool::{Adjoint, Pool, SharedPool};
use crate::cpu::product::{Finish, Packed, Sum};
use crate::cpu::rows::{Rows, RowsMut, Selection, SharedRows};
use crate::cpu::rowwise::{add_column_sums, add_rows, add_to_winners};
use crate::cpu::segment::{Source, pool};
use crate::cpu::simd::padded;
use crate::{Index, Reduction};

impl Kernel {
    /// Adds to the gradients of the inputs and weights, and returns those of the tables. Without
    /// a tape, the activations are computed again.
    pub fn backward(
        &self,
        values: &[Matrix],
        tape: Option<Buffer>,
        of_rows: Option<Matrix>,
        of_pools: Vec<(&Adjoint, Matrix)>,
        gradients: &mut Gradients,
    ) -> Vec<Matrix> {
        let (chunks, first_width) = (self.chunks(), self.layers[0].width);
        let mut sunk: Vec<_> =
            self.inputs.iter().map(|input| input.slot).chain(self.skip).collect();
        sunk.retain(|&slot| gradients.wants(slot));
        sunk.sort_unstable();
        sunk.dedup();

        // The residual's gradient is that of the rows. If the residual is an input too, its sink
        // takes that matrix over, and the kernel reads it from there.
        let (mut summed, mut upstream_sink) = (Vec::new(), None);
        if let Some(of_rows) = of_rows {
            upstream_sink = self.residual.filter(|slot| sunk.contains(slot));
            if upstream_sink.is_none() {
                summed.push(Source::whole(of_rows.clone()));
            }
            self.residual.into_iter().zip([of_rows]).for_each(|(x, g)| gradients.add(x, || g));
        }
        let mut routed = Vec::new();
        for (adjoint, gradient) in of_pools {
            let shares = Source::gathered(adjoint.shares(gradient), &adjoint.index);
            match adjoint.extremes() {
                Some(best) => routed.push([Source::gathered(best.clone(), &adjoint.index), shares]),
                None => summed.push(shares),
            }
        }
        let sinks = sunk.iter().map(|&slot| Sink::new(slot, &values[slot], gradients));
        let mut sinks: Vec<_> = sinks.collect();

        // A table's gradient is pooled on the way if the walk meets its rows in order. For the
        // others, the first layer's gradient is stored and pooled afterwards.
        let indices = self.tables.iter().filter_map(|table| table.index.as_ref());
        let fuse = |index| {
            is_met_in_order(index, self.walk())
                .then(|| Pool::new(index, Reduction::Sum, first_width, chunks))
        };
        let mut pools: Vec<_> = indices.clone().map(fuse).collect();
        let stores = pools.iter().any(Option::is_none);
        let mut stored = stores.then(|| Matrix::unwritten([self.rows, first_width]));

        let (layout, stages, norm) = self.stages(values, gradients, &sunk);
        let mut sums = Buffer::new(chunks.count() * layout.len);
        let recomputes = tape.is_none() && self.tape().per_row > 0;
        let pass = Pass {
            kernel: self,
            values,
            network: match recomputes {
                true => Network::new(self, values),
                false => Network::without_weights(self, values),
            },
            tape: tape.as_deref().or((!recomputes).then_some(&[])),
            summed,
            routed,
            upstream_sink,
            stages,
            norm,
            sums: SharedRows::new(&mut sums, chunks.count(), layout.len),
            sinks: sinks.iter_mut().map(Sink::shared).collect(),
            pools: pools.iter_mut().flatten().map(Pool::shared).collect(),
            stored: stored.as_mut().map(Matrix::shared),
        };
        // SAFETY: each chunk runs once.
        chunks.share(|chunk, places| unsafe { pass.chunk(chunk, places) });
        drop(pass);
        drop(tape);

        sinks.into_iter().for_each(|sink| sink.finish(gradients));
        layout.finish(&sums, chunks.count(), gradients);
        let stored = stored.map(Source::whole);
        let finish = |(index, fused): (&Index, Option<Pool>)| match (fused, &stored) {
            (Some(fused), _) => fused.finish().values,
            (None, Some(stored)) => pool(stored, None, index, Reduction::Sum).values,
            (None, None) => unreachable!("the gradient was stored"),
        };
        indices.zip(pools).map(finish).collect()
    }

    fn stages(
        &self,
        values: &[Matrix],
        gradients: &Gradients,
        sunk: &[usize],
    ) -> (ParameterSums, Vec<Stage>, Option<[Piece; 2]>) {
        let mut layout = ParameterSums::default();
        let norm =
            self.norm.map(|slots| slots.map(|slot| layout.reserve(slot, 0..1, self.width())));
        let mut reserve =
            |slot, rows, width| gradients.wants(slot).then(|| layout.reserve(slot, rows, width));
        let mut weights = self.weights(values);
        let mut stages = Vec::new();
        for (number, layer) in self.layers.iter().enumerate() {
            let reads: Vec<_> = match number {
                0 => self
                    .inputs
                    .iter()
                    .map(|x| (x.weight_rows.clone(), sunk.contains(&x.slot)))
                    .collect(),
                _ => vec![(0..self.layers[number - 1].width, true)],
            };
            let bias = layer.bias.and_then(|slot| reserve(slot, 0..1, layer.width));
            let product = |((rows, flows_back), weight): ((_, bool), _)| Product {
                weight: reserve(layer.weight, rows, layer.width),
                transposed: flows_back.then(|| Packed::transposed(weight)),
            };
            let products = reads.into_iter().zip(&mut weights).map(product).collect();
            stages.push(Stage { bias, products });
        }
        (layout, stages, norm)
    }
}

/// What is wanted of one layer.
struct Stage {
    bias: Option<Piece>,
    /// One for each input of the layer.
    products: Vec<Product>,
}

struct Product {
    weight: Option<Piece>,
    transposed: Option<Packed>,
}

/// All that the threads share.
struct Pass<'a> {
    kernel: &'a Kernel,
    values: &'a [Matrix],
    network: Network<'a>,
    tape: Option<&'a [f32]>,
    /// Terms of the output's gradient.
    summed: Vec<Source>,
    /// Extremes and shares, for terms that go only to the winning rows.
    routed: Vec<[Source; 2]>,
    /// The sink that holds one more term.
    upstream_sink: Option<usize>,
    stages: Vec<Stage>,
    norm: Option<[Piece; 2]>,
    sums: SharedRows<'a>,
    sinks: Vec<SharedSink<'a>>,
    pools: Vec<SharedPool<'a>>,
    stored: Option<SharedRows<'a>>,
}

impl Pass<'_> {
    /// # Safety
    /// A chunk may run only once at a time.
    unsafe fn chunk(&self, chunk: usize, places: Range<usize>) {
        let (kernel, per_row) = (self.kernel, self.network.tape.per_row);
        let (size, width, order) = (kernel.tile_rows(), kernel.width(), kernel.order());
        // SAFETY: these belong to the chunk.
        let (sums, mut inlets) = unsafe {
            let inlets: Vec<_> = self.pools.iter().map(|pool| pool.inlet(chunk)).collect();
            (self.sums.claim_block(chunk..chunk + 1), inlets)
        };
        sums.fill(0.0);
        let open = |source| Source::open(source, order, places.clone());
        let summed: Vec<_> = self.summed.iter().map(open).collect();
        let routed: Vec<_> = self.routed.iter().map(|pair| pair.each_ref().map(open)).collect();
        let tables = if self.tape.is_none() { self.network.open_tables(&places) } else { vec![] };
        let (mut terms, mut sinks) = (Vec::new(), Vec::new());

        let input_widths = kernel.inputs.iter().map(|input| input.weight_rows.len());
        let copied = if order.is_some() { input_widths.max().unwrap_or(0) } else { 0 };
        let slab = size * kernel.widest().max(padded(copied));
        with_scratch(2 * slab + size * per_row, |scratch| {
            let (gradient, rest) = scratch.split_at_mut(slab);
            let (spare, own_block) = rest.split_at_mut(slab);
            for tile in tiles(places.clone(), size) {
                let (rows, selection) = (tile.len(), Selection::of(order, tile.clone()));
                let block = match self.tape {
                    Some(tape) => &tape[tile.start * per_row..tile.end * per_row],
                    None => {
                        self.network.run(&tile, &tables, &mut terms, own_block, None);
                        &*own_block
                    }
                };
                sinks.clear();
                // SAFETY: tiles do not overlap, and the order is a permutation.
                sinks.extend(self.sinks.iter().map(|sink| unsafe { sink.tile(&selection) }));

                let mut upstream = RowsMut::new(gradient, rows, width, padded(width));
                let held = sinks.iter().find(|sink| Some(sink.slot) == self.upstream_sink);
                summed.iter().for_each(|term| term.prefetch_after(&tile));
                let others = summed.iter().map(|term| term.tile(&tile));
                let all: Vec<_> = held.and_then(SinkTile::sum).into_iter().chain(others).collect();
                add_rows(upstream.reborrow(), false, &all);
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
                    self.through_later_layers(rows, block, [gradient, spare], sums);
                self.through_first_layer(&selection, rows, [first, spare], sums, &mut sinks);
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

    /// Back through LayerNorm, the skip and the last activation.
    fn through_last_stage(
        &self,
        rows: usize,
        block: &[f32],
        gradient: &mut [f32],
        sums: &mut [f32],
        sinks: &mut [SinkTile],
    ) {
        let (kernel, tape) = (self.kernel, &self.network.tape);
        let (last, width) = (kernel.layers.len() - 1, kernel.width());
        let mut current = RowsMut::new(gradient, rows, width, padded(width));
        if let Some(([gamma, _], pieces)) = kernel.norm.zip(self.norm.as_ref()) {
            let pieces = sums.get_disjoint_mut(pieces.each_ref().map(Piece::floats));
            norm::backward(
                current.reborrow(),
                self.network.layer_output(last, rows, block),
                &block[within(&tape.scales, rows)],
                self.values[gamma].values(),
                pieces.expect("pieces do not overlap"),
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
        sums: &mut [f32],
    ) -> [&'b mut [f32]; 2] {
        for (number, stage) in self.stages.iter().enumerate().skip(1).rev() {
            let input = self.network.layer_output(number - 1, rows, block);
            let current = self.sum_bias(number, rows, gradient, sums);
            let Product { weight, transposed } = &stage.products[0];
            if let Some(piece) = weight {
                let sum = Sum { accumulate: true, ..Sum::into(piece.rows(sums)) };
                sum.transposed_product(input, gradient);
            }
            let (width, stride) = (input.width(), padded(input.width()));
            let finish = match &block[within(&self.network.tape.layers[number - 1].slopes, rows)] {
                [] => Finish::Gate(input),
                slopes => Finish::Scale(Rows::new(slopes, rows, width, stride)),
            };
            let sum = Sum { finish, ..Sum::into(RowsMut::new(spare, rows, width, stride)) };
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
        sums: &mut [f32],
        sinks: &mut [SinkTile],
    ) {
        let current = self.sum_bias(0, rows, gradient, sums);
        for (input, product) in self.kernel.inputs.iter().zip(&self.stages[0].products) {
            if let Some(piece) = &product.weight {
                let mut x = self.values[input.slot].rows().select(selection);
                if x.stride().is_none() {
                    add_rows(RowsMut::new(spare, rows, x.width(), x.width()), false, &[x]);
                    x = Rows::new(spare, rows, x.width(), x.width());
                }
                let sum = Sum { accumulate: true, ..Sum::into(piece.rows(sums)) };
                sum.transposed_product(x, gradient);
            }
            let sink = sinks.iter_mut().find(|sink| sink.slot == input.slot);
            if let Some((sink, transposed)) = sink.zip(product.transposed.as_ref()) {
                let (out, accumulate, earlier) = sink.next_term();
                let sum = Sum { accumulate, addends: earlier.as_slice(), ..Sum::into(out) };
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
        sums: &mut [f32],
    ) -> Rows<'b> {
        let width = self.kernel.layers[layer].width;
        let current = Rows::new(gradient, rows, width, padded(width));
        if let Some(piece) = &self.stages[layer].bias {
            add_column_sums(&mut sums[piece.floats()], current);
        }
        current
    }
}
