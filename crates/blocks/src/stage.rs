//! One update function of a block, with the aggregations of its output.

use burn::Tensor;
use burn::module::Module;
use graphnets_graph::{Graph, Level};
use graphnets_ops::{FusedUpdate, Index, Part, Reduction, Updated, reduce};

use crate::aggregate::Aggregator;
use crate::boxed::Boxed;
use crate::error::{require_equal, require_shape};
use crate::stage_config::StageConfig;
use crate::{Columns, Init, Input, InputWidths, Inputs, ModelError, Output, Update};

#[derive(Module, Debug)]
pub(crate) struct Stage {
    #[module(skip)]
    reads: Vec<Input>,
    update: Boxed<dyn Update>,
    #[module(skip)]
    output: Output,
    pub symmetric: bool,
}

/// An aggregation, if a later stage reads it, and its segments.
pub(crate) type Pool<'a> = (&'a Option<Aggregator>, &'a Index);

impl Stage {
    /// `None` if there is nothing to read. `state` is the width of the attribute to be updated.
    pub fn new(
        config: &StageConfig,
        level: Level,
        offered: &[(Input, Option<usize>)],
        state: Option<usize>,
        init: &mut Init,
    ) -> Result<Option<Self>, ModelError> {
        for &input in config.reads.iter().chain(&config.reads_if_present) {
            let Some((_, width)) = offered.iter().find(|(name, _)| *name == input) else {
                let offered = offered.iter().map(|&(name, _)| name).collect();
                return Err(ModelError::ForeignInput { input, offered });
            };
            if width.is_none() && config.reads.contains(&input) {
                return Err(ModelError::AbsentInput(input));
            }
        }
        let wanted = offered.iter().filter(|(input, _)| config.asks_for(*input));
        let widths: Vec<_> = wanted.filter_map(|&(input, width)| Some((input, width?))).collect();
        if widths.is_empty() {
            return Ok(None);
        }
        let inputs = InputWidths { level, widths, state };
        let update = config.update.init(&inputs, init)?;
        if let Some(state) = state.filter(|_| config.output == Output::Residual) {
            let attribute = ("the attribute that the residual adds", state);
            require_equal(attribute, ("the update function", update.width()))?;
        }
        Ok(Some(Self { reads: inputs.names(), update, output: config.output, symmetric: false }))
    }

    pub fn width(&self) -> usize {
        self.update.width()
    }

    pub fn keeps_output(&self) -> bool {
        self.output != Output::Discard
    }

    /// The new attribute, unless it is discarded, and the aggregates of the output.
    pub fn forward<const N: usize>(
        &self,
        graph: &Graph,
        level: Level,
        offered: impl IntoIterator<Item = (Input, Option<Columns>)>,
        pools: [Pool; N],
    ) -> Result<(Option<Tensor<2>>, [Option<Columns>; N]), ModelError> {
        let read = offered.into_iter().filter(|(input, _)| self.reads.contains(input));
        let read = read.filter_map(|(input, columns)| Some((input, columns?)));
        let inputs = Inputs::new(read, graph.attributes()[level].clone(), graph.topology());
        let residual = inputs.state().filter(|_| self.output == Output::Residual).cloned();

        if let Some(reductions) = plain_reductions(&pools).filter(|_| !self.symmetric)
            && let Some(perceptron) = self.update.as_perceptron(&inputs)
        {
            let (parts, keep_rows) = (inputs.columns().parts(), self.keeps_output());
            let fused =
                FusedUpdate { parts, perceptron, residual, reductions: &reductions, keep_rows };
            let Updated { rows, reduced } = fused.run();
            let mut reduced = reduced.into_iter();
            let finish =
                |(pool, ids): Pool| pool.as_ref().map(|pool| pool.finish(&mut reduced, ids));
            return Ok((rows, pools.map(finish)));
        }

        let mut output = self.update.forward_unexpanded(&inputs);
        require_shape(
            "update function",
            output.dims(),
            [graph.topology().count(level), self.width()],
        )?;
        if self.symmetric {
            let pairs = graph.topology().undirected_edges()?;
            output = Part::gathered(reduce(output.merged(), pairs, Reduction::Mean), pairs).into();
        }
        let rows = self.keeps_output().then(|| match residual {
            Some(residual) => residual + output.concat(),
            None => output.concat(),
        });
        Ok((rows, aggregate(Some(&output), pools)?))
    }
}

/// The reductions behind the pools, if they need nothing else.
fn plain_reductions<'a>(pools: &[Pool<'a>]) -> Option<Vec<(&'a Index, Reduction)>> {
    let terms = pools.iter().flat_map(|&(pool, segments)| {
        pool.iter().flat_map(Aggregator::reductions).map(move |how| Some((segments, how?)))
    });
    terms.collect()
}

pub(crate) fn aggregate<const N: usize>(
    values: Option<&Columns>,
    pools: [Pool; N],
) -> Result<[Option<Columns>; N], ModelError> {
    let mut results = [const { None }; N];
    for (result, (pool, segments)) in results.iter_mut().zip(pools) {
        let pooled = pool.as_ref().zip(values).map(|(pool, values)| pool.forward(values, segments));
        *result = pooled.transpose()?;
    }
    Ok(results)
}
