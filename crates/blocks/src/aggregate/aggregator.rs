//! An aggregation, built: a flat list of rules whose results stand side by side.

use burn::Tensor;
use burn::module::Module;
use graphnets_ops::{Index, Reduction, fill_empty};

use super::boxed;
use super::rules::{Reduce, Spread, WeightedSum};
use crate::boxed::Boxed;
use crate::error::{require, require_shape};
use crate::{Aggregate, Aggregation, Columns, Dropout, Init, ModelError};

#[derive(Module, Debug)]
pub(crate) struct Aggregator {
    terms: Vec<Term>,
}

#[derive(Module, Debug)]
struct Term {
    rule: Boxed<dyn Aggregate>,
    width: usize,
    #[module(skip)]
    scale: Option<f32>,
    #[module(skip)]
    empty: Option<f32>,
}

impl Aggregator {
    /// `dropout` applies to attention weights.
    pub fn new(
        config: &Aggregation,
        input: usize,
        dropout: f64,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        let mut nested = |config| Self::new(config, input, dropout, init).map(|built| built.terms);
        let rule = match *config {
            Aggregation::Several(ref each) => {
                require(!each.is_empty(), "`Several` needs one aggregation or more")?;
                return Ok(Self {
                    terms: each.iter().map(nested).collect::<Result<Vec<_>, _>>()?.concat(),
                });
            }
            Aggregation::Scaled(ref inner, value) | Aggregation::WithEmpty(ref inner, value) => {
                require(
                    value.is_finite(),
                    "an aggregation's scale and empty value must be finite",
                )?;
                let mut terms = nested(inner)?;
                for Term { scale, empty, .. } in &mut terms {
                    (*scale, *empty) = match config {
                        Aggregation::Scaled(..) => {
                            (Some(scale.unwrap_or(1.0) * value), empty.map(|x| x * value))
                        }
                        _ => (*scale, Some(value)),
                    };
                }
                return Ok(Self { terms });
            }
            Aggregation::Sum => boxed(Reduce { reduction: Reduction::Sum }),
            Aggregation::Mean => boxed(Reduce { reduction: Reduction::Mean }),
            Aggregation::Max => boxed(Reduce { reduction: Reduction::Max }),
            Aggregation::Min => boxed(Reduce { reduction: Reduction::Min }),
            Aggregation::Variance => boxed(Spread { squared: true }),
            Aggregation::StandardDeviation => boxed(Spread { squared: false }),
            Aggregation::Softmax { heads } | Aggregation::Weighted { heads } => {
                if input <= heads || !input.is_multiple_of(heads) {
                    return Err(ModelError::Setting(format!(
                        "{config:?} needs {heads} weights and then values that {heads} heads \
                         share equally, but it is given {input} columns"
                    )));
                }
                let softmax = matches!(config, Aggregation::Softmax { .. });
                let dropout = Dropout::optional(if softmax { dropout } else { 0.0 }, init)?;
                boxed(WeightedSum { heads, softmax, dropout })
            }
            Aggregation::Custom { ref factory } => factory.build(&input, init)?,
        };
        let width = rule.width(input);
        require(width > 0, "an aggregator needs a width of 1 or more")?;
        Ok(Self { terms: vec![Term { rule, width, scale: None, empty: None }] })
    }

    pub fn width(&self) -> usize {
        self.terms.iter().map(|term| term.width).sum()
    }

    /// The reduction that each term is, if it is one.
    pub fn reductions(&self) -> impl Iterator<Item = Option<Reduction>> {
        self.terms.iter().map(|term| term.rule.as_reduction())
    }

    pub fn forward(&self, values: &Columns, segments: &Index) -> Result<Columns, ModelError> {
        let results = self.terms.iter().map(|term| {
            let result = term.rule.forward_unexpanded(values, segments);
            require_shape("aggregator", result.dims(), [segments.segments(), term.width])?;
            Ok(result)
        });
        let results = results.collect::<Result<Vec<_>, ModelError>>()?;
        Ok(self.finish(&mut results.into_iter(), segments))
    }

    /// Takes one result for each term, and scales and fills it.
    pub fn finish(
        &self,
        results: &mut impl Iterator<Item = Tensor<2>>,
        segments: &Index,
    ) -> Columns {
        let parts = self.terms.iter().zip(results).map(|(term, mut result)| {
            if let Some(scale) = term.scale {
                result = result * scale;
            }
            if let Some(value) = term.empty {
                result = fill_empty(result, segments, value);
            }
            result.into()
        });
        Columns::new(parts).expect("an aggregator has terms")
    }
}
