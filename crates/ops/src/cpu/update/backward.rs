//! Planning the backward pass of the fused kernel, and collecting its results.

use super::backward_pass::{Pass, Product, Stage};
use super::forward::Network;
use super::is_met_in_order;
use super::kernel::Kernel;
use super::parameter_sums::{ParameterSums, Piece};
use super::sink::Sink;
use crate::cpu::autodiff::Gradients;
use crate::cpu::buffer::Buffer;
use crate::cpu::matrix::Matrix;
use crate::cpu::packed::Packed;
use crate::cpu::pool::{Adjoint, Pool};
use crate::cpu::rows::SharedRows;
use crate::cpu::segment::{Source, pool};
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
        let mut layout = ParameterSums::with_capacity(2 + self.products() + self.layers.len());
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
