//! The fused update: gathers, layers, LayerNorm, residual and reductions, a tile at a time.
//!
//! Tables are first multiplied by their rows of the first layer, by the same kernel with one
//! layer. The main kernel then gathers and adds the products.

mod backward;
mod backward_pass;
mod forward;
mod kernel;
mod parameter_sums;
mod sink;

use super::Call;
use super::segment::Source;
use crate::Few;
use crate::update_slots::{Layer, UpdateSlots};
use crate::{Execution, FusedUpdate, Index, Recompute, Reduction, Updated};
use kernel::Kernel;

/// Floats of activations above which [`Recompute::WhenLarge`] recomputes them.
const LARGE_TAPE: usize = 8 << 20;

/// Whether one walk over the rows meets the segments of every reduction in order.
pub(crate) fn can_fuse(reductions: &[(&Index, Reduction)]) -> bool {
    reductions.iter().all(|(index, _)| is_met_in_order(index, Some(reductions[0].0)))
}

/// Whether ids never fall when the rows are walked segment by segment of `walk`.
fn is_met_in_order(index: &Index, walk: Option<&Index>) -> bool {
    match walk.and_then(|walk| Some((walk, walk.permutation()?))) {
        None => index.is_sorted(),
        Some((walk, order)) => {
            index.is(walk) || order.iter().map(|&row| index.ids()[row as usize]).is_sorted()
        }
    }
}

pub(crate) fn update(update: FusedUpdate) -> Updated {
    let (mut call, reductions, keep_rows) = (Call::default(), update.reductions, update.keep_rows);
    let mut kernel = Kernel { slots: UpdateSlots::new(update, &mut call), projected: Vec::new() };

    // The smallest table takes the first bias along, which spares the rows an addition.
    let mut tables = std::mem::take(&mut kernel.slots.tables);
    tables.sort_by_key(|(index, _)| index.segments());
    let mut projections = Vec::with_capacity(tables.len());
    for (index, inputs) in tables {
        let layer = Layer { bias: kernel.slots.layers[0].bias.take(), ..kernel.layers[0] };
        let projection = Kernel::linear(index.segments(), inputs, layer);
        let rows = projection.forward(&call.values, false).rows.expect("rows are kept");
        kernel.projected.push(Source::gathered(rows, &index));
        projections.push(projection);
    }

    let keep_tape = call.is_tracked()
        && match Execution::current().recompute {
            Recompute::WhenLarge => kernel.rows * kernel.tape().per_row <= LARGE_TAPE,
            Recompute::Always => false,
            Recompute::Never => true,
        };
    let forward::Outputs { rows, pooled, tape } = kernel.forward(&call.values, keep_tape);
    let adjoints = pooled.iter().zip(reductions).map(|(x, &(index, how))| x.adjoint(index, how));
    let adjoints: Vec<_> = adjoints.collect();
    let outputs = rows.into_iter().chain(pooled.into_iter().map(|pooled| pooled.values)).collect();

    if keep_tape {
        kernel.forget_tables();
    }
    let values = std::mem::take(&mut call.values);
    let mut outputs = call.finish_many(outputs, move |mut upstream, gradients| {
        let of_rows = if keep_rows { upstream.remove(0) } else { None };
        let of_pools = adjoints.iter().zip(upstream).filter_map(|(a, g)| Some((a, g?))).collect();
        let of_tables = kernel.backward(&values, tape, of_rows, of_pools, gradients);
        drop(kernel);
        for (projection, gradient) in projections.iter().zip(of_tables) {
            projection.backward(&values, None, Some(gradient), Few::new(), gradients);
        }
    });
    Updated { rows: keep_rows.then(|| outputs.remove(0)), reduced: outputs }
}
