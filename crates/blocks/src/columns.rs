//! Columns side by side, with their gathers still undone.

use burn::Tensor;
use burn::nn::Linear;
use graphnets_ops::{Index, Part, linear};

/// One or more [`Part`]s that stand for their concatenation.
#[derive(Debug, Clone)]
pub struct Columns(Vec<Part>);

impl Columns {
    /// The parts side by side, or `None` if there are none.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Option<Self> {
        Some(Self(parts.into_iter().collect())).filter(|columns| !columns.0.is_empty())
    }

    /// Appends more columns.
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// The parts, from left to right.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// The number of rows and of columns.
    pub fn dims(&self) -> [usize; 2] {
        [self.0[0].rows(), self.0.iter().map(Part::width).sum()]
    }

    /// The tensor that the columns stand for.
    pub fn concat(&self) -> Tensor<2> {
        Part::concat(&self.0)
    }

    /// The columns as one part. Tables with a common index stay unexpanded.
    pub fn merged(&self) -> Part {
        self.before_gathering(Part::concat)
    }

    /// Applies a linear layer. Tables with a common index stay unexpanded.
    pub fn through(&self, layer: &Linear) -> Part {
        let bias = layer.bias.as_ref().map(|bias| bias.val());
        self.before_gathering(|parts| linear(parts, layer.weight.val(), bias))
    }

    /// Applies a row-wise function, to the tables if they have a common index.
    fn before_gathering(&self, function: impl FnOnce(&[Part]) -> Tensor<2>) -> Part {
        let common = |index: &&Index| self.0.iter().all(|part| part.index() == Some(index));
        let Some(index) = self.0[0].index().filter(common) else { return function(&self.0).into() };
        let tables: Vec<Part> = self.0.iter().map(|part| part.table().clone().into()).collect();
        Part::gathered(function(&tables), index)
    }

    /// The first `width` columns, and the rest. Neither may be empty.
    pub(crate) fn split(&self, width: usize) -> [Self; 2] {
        let (mut left, mut right, mut missing) = (Vec::new(), Vec::new(), width);
        for part in &self.0 {
            let (taken, rest) = (missing.min(part.width()), part.width().saturating_sub(missing));
            missing -= taken;
            for (side, start, len) in [(&mut left, 0, taken), (&mut right, taken, rest)] {
                side.extend((len > 0).then(|| part.columns(start, len)));
            }
        }
        [Self(left), Self(right)]
    }

    /// Row `k` becomes row `index.ids()[k]`.
    pub(crate) fn gathered(&self, index: &Index) -> Self {
        Self(self.0.iter().map(|part| part.picked_by(index)).collect())
    }
}

impl From<Part> for Columns {
    fn from(part: Part) -> Self {
        Self(vec![part])
    }
}

impl From<Tensor<2>> for Columns {
    fn from(tensor: Tensor<2>) -> Self {
        Part::from(tensor).into()
    }
}
