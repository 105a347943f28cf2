//! A flex tensor as rows of floats.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use burn::backend::flex::{FlexTensor, Layout};
use burn::backend::{BackendTensor, DispatchDevice, DispatchTensorKind, Flex};
use burn::tensor::{Bytes, DType, Device, Shape};

use super::buffer::Buffer;
use super::chunks::Chunks;
use super::rows::{Rows, RowsMut, Selection, SharedRows};
use crate::tape::Value;

/// A contiguous `f32` tensor of rank 1 or 2. It is much cheaper to clone and read than flex's own.
#[derive(Clone)]
pub(crate) struct Matrix {
    bytes: Arc<Bytes>,
    /// The start of `bytes`, which takes a virtual call to find.
    first: *const f32,
    dims: Dims,
}

// SAFETY: the pointer only reaches into `bytes`, which are written only while they are unshared.
unsafe impl Send for Matrix {}
// SAFETY: as above.
unsafe impl Sync for Matrix {}

#[derive(Clone, Copy)]
pub(crate) struct Dims {
    height: usize,
    width: usize,
    /// Whether the tensor has rank 1, and so is a single row.
    flat: bool,
}

impl From<[usize; 2]> for Dims {
    fn from([height, width]: [usize; 2]) -> Self {
        Self { height, width, flat: false }
    }
}

impl From<[usize; 1]> for Dims {
    fn from([width]: [usize; 1]) -> Self {
        Self { height: 1, width, flat: true }
    }
}

impl Matrix {
    fn new(bytes: Arc<Bytes>, dims: Dims) -> Self {
        let floats: &[f32] = bytemuck::cast_slice(&bytes);
        Self { first: floats[..dims.height * dims.width].as_ptr(), bytes, dims }
    }

    /// A matrix of arbitrary values, for a kernel to overwrite.
    pub fn unwritten(dims: impl Into<Dims>) -> Self {
        let dims = dims.into();
        Self::new(Arc::new(Buffer::new(dims.height * dims.width).into_bytes()), dims)
    }

    /// A matrix without values, which costs no allocation.
    pub fn empty() -> Self {
        static EMPTY: LazyLock<Matrix> = LazyLock::new(|| Matrix::unwritten([0, 0]));
        EMPTY.clone()
    }

    pub fn zeros(dims: impl Into<Dims>) -> Self {
        let mut matrix = Self::unwritten(dims);
        matrix.values_mut().fill(0.0);
        matrix
    }

    /// A matrix whose rows `fill` writes, a range at a time and in parallel.
    pub(super) fn from_ranges(
        shape: [usize; 2],
        fill: impl Fn(Range<usize>, RowsMut) + Sync,
    ) -> Self {
        let mut matrix = Self::unwritten(shape);
        let shared = matrix.shared();
        Chunks::streaming(shape[0], shape[1]).share(|_, range| {
            // SAFETY: chunks do not overlap.
            fill(range.clone(), unsafe { shared.claim(&Selection::Range(range)) });
        });
        matrix
    }

    /// A single row as a tensor of rank 1.
    pub fn into_vector(self) -> Self {
        assert_eq!(self.height(), 1);
        Self { dims: [self.width()].into(), ..self }
    }

    pub fn shape(&self) -> Dims {
        self.dims
    }

    pub fn height(&self) -> usize {
        self.dims.height
    }

    pub fn width(&self) -> usize {
        self.dims.width
    }

    /// Whether it can be written without a copy.
    pub fn is_unique(&self) -> bool {
        Arc::strong_count(&self.bytes) == 1
    }

    pub fn values(&self) -> &[f32] {
        // SAFETY: `new` checked that the bytes hold this many floats.
        unsafe { std::slice::from_raw_parts(self.first, self.height() * self.width()) }
    }

    /// Copies the values first if another tensor shares them.
    pub fn values_mut(&mut self) -> &mut [f32] {
        let len = self.height() * self.width();
        let floats: &mut [f32] = bytemuck::cast_slice_mut(&mut Arc::make_mut(&mut self.bytes)[..]);
        let first = floats[..len].as_mut_ptr();
        self.first = first;
        // SAFETY: these are the floats just borrowed. Deriving them from `first` keeps that valid.
        unsafe { std::slice::from_raw_parts_mut(first, len) }
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        Rows::new(self.values(), self.height(), self.width(), self.width())
    }

    pub(super) fn shared(&mut self) -> SharedRows<'_> {
        let (height, width) = (self.height(), self.width());
        SharedRows::new(self.values_mut(), height, width)
    }
}

impl Value for Matrix {
    type Backend = Flex;
    type Shape = Dims;

    fn unwrap(tensor: DispatchTensorKind) -> Option<BackendTensor<Flex>> {
        if let DispatchTensorKind::Flex(tensor) = tensor { Some(tensor) } else { None }
    }

    fn wrap(tensor: BackendTensor<Flex>) -> DispatchTensorKind {
        DispatchTensorKind::Flex(tensor)
    }

    fn from_primitive(tensor: &FlexTensor) -> Self {
        assert_eq!(tensor.dtype(), DType::F32, "the inputs of an operation need one float type");
        let layout = tensor.layout();
        let (dims, dense): (Dims, _) = match (&layout.shape()[..], layout.strides()) {
            (&[height, width], &[down, across]) => (
                [height, width].into(),
                (height < 2 || down == width as isize) && (width < 2 || across == 1),
            ),
            _ => ([layout.num_elements()].into(), tensor.is_contiguous()),
        };
        if dims.height * dims.width == 0 {
            return Self::unwritten(dims);
        }
        let whole = dense && layout.start_offset() == 0;
        Self::new(if whole { tensor.data_arc() } else { tensor.to_contiguous().data_arc() }, dims)
    }

    fn into_primitive(self) -> FlexTensor {
        let Dims { height, width, flat } = self.dims;
        let shape = if flat { Shape::new([width]) } else { Shape::new([height, width]) };
        FlexTensor::from_arc(self.bytes, Layout::contiguous(shape), DType::F32)
    }

    fn shape(&self) -> Dims {
        self.dims
    }

    fn width(&self) -> usize {
        self.dims.width
    }

    fn zeros(dims: Dims) -> Self {
        Self::zeros(dims)
    }

    fn placeholder(_: &Dims) -> Self {
        Self::empty()
    }

    fn plus(mut self, other: Self) -> Self {
        self.values_mut().iter_mut().zip(other.values()).for_each(|(total, x)| *total += x);
        self
    }
}

pub(crate) fn is_flex(device: &Device) -> bool {
    match device.as_dispatch() {
        DispatchDevice::Autodiff(device) => matches!(**device, DispatchDevice::Flex(_)),
        device => matches!(device, DispatchDevice::Flex(_)),
    }
}
