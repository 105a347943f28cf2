//! Planning the backward pass of the fused kernel, and collecting its results.

use std::ops::Range;

use super::backward_pass::{Pass, Product, Stages};
use super::forward::Network;
use super::is_met_in_order;
use super::kernel::Kernel;
use super::parameter_sums::{ParameterSums, Piece};
use super::sink::Sink;
use crate::Few;
use crate::cpu::Gradients;
use crate::cpu::buffer::Buffer;
use crate::cpu::matrix::Matrix;
use crate::cpu::packed::Packed;
use crate::cpu::pool::{Adjoint, Pool};
use crate::cpu::segment::{Source, pool};
use crate::tape::Slot;
use crate::{Index, Reduction};

impl Kernel {
    /// Adds to the gradients of the inputs and weights, and returns those of the tables. Without
    /// a tape, the activations are computed again.
    pub fn backward(
        &self,
        values: &[Matrix],
        tape: Option<Buffer>,
        of_rows: Option<Matrix>,
        of_pools: Few<(&Adjoint, Matrix)>,
        gradients: &mut Gradients,
    ) -> Few<Matrix> {
        let (chunks, first_width) = (self.chunks(), self.layers[0].width);
        let mut sunk: Few<_> =
            self.inputs.iter().map(|input| input.slot).chain(self.skip).collect();
        sunk.retain(|&slot| gradients.wants(slot));
        sunk.sort_unstable();
        sunk.dedup();

        // The residual's gradient is that of the rows. If the residual is an input too, its sink
        // takes that matrix over, and the kernel reads it from there.
        let (mut summed, mut upstream_sink) = (Few::new(), None);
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
        let mut sinks: Few<_> = sinks.collect();

        // A table's gradient is pooled on the way if the walk meets its rows in order. For the
        // others, the first layer's gradient is stored and pooled afterwards.
        let indices = self.projected.iter().filter_map(|table| table.index.as_ref());
        let fuse = |index| {
            is_met_in_order(index, self.walk())
                .then(|| Pool::new(index, Reduction::Sum, first_width, chunks))
        };
        let mut pools: Few<_> = indices.clone().map(fuse).collect();
        let stores = pools.iter().any(Option::is_none);
        let mut stored = stores.then(|| Matrix::unwritten([self.rows, first_width]));

        let mut sums = ParameterSums::with_capacity(2 + self.products() + self.layers.len());
        let mut reserve = |slot| sums.reserve((slot, &values[slot]), 0..1, gradients);
        let norm = self.norm.map(|slots| slots.map(&mut reserve));
        let stages = self.stages(values, &sunk, |slot, rows| {
            gradients.wants(slot).then(|| sums.reserve((slot, &values[slot]), rows, gradients))
        });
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
            sums: sums.shared(chunks),
            sinks: sinks.iter_mut().map(Sink::shared).collect(),
            pools: pools.iter_mut().flatten().map(Pool::shared).collect(),
            stored: stored.as_mut().map(Matrix::shared),
        };
        // SAFETY: each chunk runs once.
        chunks.share(|chunk, places| unsafe { pass.chunk(chunk, places) });
        drop(pass);
        drop(tape);

        sinks.into_iter().for_each(|sink| sink.finish(gradients));
        sums.finish(gradients);
        let stored = stored.map(Source::whole);
        let finish = |(index, fused): (&Index, Option<Pool>)| match (fused, &stored) {
            (Some(fused), _) => fused.finish().values,
            (None, Some(stored)) => pool(stored, None, index, Reduction::Sum).values,
            (None, None) => unreachable!("the gradient was stored"),
        };
        indices.zip(pools).map(finish).collect()
    }

    /// `reserve` makes room for the gradient of some rows of a parameter, if that is wanted.
    fn stages(
        &self,
        values: &[Matrix],
        sunk: &[Slot],
        mut reserve: impl FnMut(Slot, Range<usize>) -> Option<Piece>,
    ) -> Stages {
        let biases =
            self.layers.iter().map(|x| x.bias.and_then(|slot| reserve(slot, 0..1))).collect();
        let (first, later) = (self.layers[0].weight, self.layers[1..].iter());
        let of_inputs =
            self.inputs.iter().map(|x| (first, x.weight_rows.clone(), sunk.contains(&x.slot)));
        let of_layers = later.map(|layer| (layer.weight, 0..values[layer.weight].height(), true));
        let product = |(slot, rows, flows_back): (Slot, Range<usize>, bool)| Product {
            weight: reserve(slot, rows.clone()),
            transposed: flows_back.then(|| Packed::transposed(values[slot].rows().slice(rows))),
        };
        Stages { biases, products: of_inputs.chain(of_layers).map(product).collect() }
    }
}
