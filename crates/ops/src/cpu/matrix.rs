//! A flex tensor as rows of floats.

use std::ops::Range;

use burn::backend::flex::{FlexTensor, Layout};
use burn::tensor::{DType, Shape};

use super::buffer::Buffer;
use super::chunks::Chunks;
use super::rows::{Rows, RowsMut, Selection, SharedRows};

/// A contiguous `f32` tensor. One of rank 1 is a single row.
#[derive(Clone)]
pub(super) struct Matrix {
    tensor: FlexTensor,
    height: usize,
    width: usize,
}

impl Matrix {
    pub fn from_flex(tensor: FlexTensor) -> Self {
        assert_eq!(tensor.dtype(), DType::F32, "the inputs of an operation need one float type");
        let whole = tensor.layout().start_offset() == 0 && tensor.is_contiguous();
        let tensor = if whole { tensor } else { tensor.to_contiguous() };
        let (height, width) = match tensor.layout().shape()[..] {
            [height, width] => (height, width),
            _ => (1, tensor.layout().num_elements()),
        };
        Self { tensor, height, width }
    }

    /// A matrix of arbitrary values, for a kernel to overwrite.
    pub fn unwritten(shape: impl Into<Shape>) -> Self {
        let layout = Layout::contiguous(shape.into());
        let bytes = Buffer::new(layout.num_elements()).into_bytes();
        Self::from_flex(FlexTensor::new(bytes, layout, DType::F32))
    }

    pub fn zeros(shape: impl Into<Shape>) -> Self {
        let mut matrix = Self::unwritten(shape);
        matrix.values_mut().fill(0.0);
        matrix
    }

    /// A matrix whose rows `fill` writes, a range at a time and in parallel.
    pub fn from_ranges(shape: [usize; 2], fill: impl Fn(Range<usize>, RowsMut) + Sync) -> Self {
        let mut matrix = Self::unwritten(shape);
        let shared = matrix.shared();
        Chunks::streaming(shape[0], shape[1]).share(|_, range| {
            // SAFETY: chunks do not overlap.
            fill(range.clone(), unsafe { shared.claim(&Selection::Range(range)) });
        });
        matrix
    }

    pub fn into_flex(self) -> FlexTensor {
        self.tensor
    }

    pub fn shape(&self) -> Shape {
        self.tensor.layout().shape().clone()
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether it can be written without a copy.
    pub fn is_unique(&self) -> bool {
        self.tensor.is_unique()
    }

    pub fn values(&self) -> &[f32] {
        match self.height * self.width {
            0 => &[],
            _ => self.tensor.as_slice().expect("a matrix is contiguous"),
        }
    }

    /// Copies the values first if another tensor shares them.
    pub fn values_mut(&mut self) -> &mut [f32] {
        match self.height * self.width {
            0 => &mut [],
            len => {
                let start = self.tensor.layout().start_offset();
                &mut self.tensor.storage_mut()[start..][..len]
            }
        }
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows::new(self.values(), self.height, self.width, self.width)
    }

    pub fn shared(&mut self) -> SharedRows<'_> {
        let (height, width) = (self.height, self.width);
        SharedRows::new(self.values_mut(), height, width)
    }
}
