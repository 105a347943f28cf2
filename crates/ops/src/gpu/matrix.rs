//! A tensor on the GPU as rows of floats, outside burn's queue of lazy operations.

use burn::Tensor;
use burn::backend::fusion::custom::{OperationIr, OperationOutput, StreamId};
use burn::backend::fusion::{NoOp, get_client};
use burn::backend::ir::{BackendIr, InitOperationIr};
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::FloatTensor;
use burn::backend::{BackendTensor, DispatchAutodiffContext, DispatchTensor, DispatchTensorKind};
use burn::tensor::{DType, FloatDType, Shape};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{Cube, CubeBackend, CubeDevice};
use cubecl::client::Client;
use cubecl::server::Handle;

use super::formula::Formula;
use super::limit::insist_on_fit;
use super::plan::Plan;
use crate::tape::Value;

#[derive(Clone)]
pub(crate) struct Gpu {
    pub client: Client,
    pub device: CubeDevice,
}

#[derive(Clone)]
pub(crate) struct Dims {
    pub gpu: Gpu,
    pub height: usize,
    pub width: usize,
    /// Whether the tensor has rank 1, and so is a single row.
    pub flat: bool,
}

/// A contiguous `f32` tensor. Its values never change once a plan has written them.
#[derive(Clone)]
pub(crate) struct Matrix {
    pub handle: Handle,
    pub dims: Dims,
}

impl Dims {
    pub fn len(&self) -> usize {
        self.height * self.width
    }

    /// A matrix of arbitrary values, for a plan to write.
    pub fn allocate(self) -> Matrix {
        insist_on_fit(&self.gpu.client, [self.height, self.width]);
        // A buffer of no bytes cannot be bound.
        Matrix { handle: self.gpu.client.empty(self.len().max(1) * size_of::<f32>()), dims: self }
    }
}

impl Matrix {
    pub fn height(&self) -> usize {
        self.dims.height
    }

    /// All values as one column.
    pub fn into_column(self) -> Self {
        Self { dims: Dims { height: self.dims.len(), width: 1, flat: false, ..self.dims }, ..self }
    }

    /// All values of a tensor that is not tracked, as one column.
    pub fn column_of<const D: usize>(tensor: Tensor<D>) -> Self {
        let tensor =
            Self::unwrap(tensor.into_dispatch().kind).expect("the tensors are on one device");
        Self::from_primitive(&tensor.float()).into_column()
    }

    /// The same values in any shape, not tracked.
    pub fn into_tensor<const D: usize>(self, shape: [usize; D]) -> Tensor<D> {
        let kind = Self::wrap(BackendTensor::Float(self.handed_to_burn(shape.into())));
        Tensor::from_dispatch(DispatchTensor { kind, autodiff: DispatchAutodiffContext::Disabled })
    }

    fn handed_to_burn(self, shape: Shape) -> FloatTensor<Cube> {
        let Gpu { client, device } = self.dims.gpu;
        if shape.num_elements() == 0 {
            return Cube::float_empty(shape, &device, FloatDType::F32);
        }
        let queue = get_client::<CubeBackend>(&device);
        let tensor =
            CubeTensor::new_contiguous(client, device, shape.clone(), self.handle, DType::F32);
        let handle = CubeBackend::float_tensor_handle(tensor);
        let init =
            InitOperationIr::create(shape, DType::F32, || queue.register_tensor_handle(handle));
        queue
            .register(StreamId::current(), OperationIr::Init(init), NoOp::<CubeBackend>::new())
            .output()
    }
}

impl Value for Matrix {
    type Backend = Cube;
    type Shape = Dims;

    fn unwrap(tensor: DispatchTensorKind) -> Option<BackendTensor<Cube>> {
        if let DispatchTensorKind::Cube(tensor) = tensor { Some(tensor) } else { None }
    }

    fn wrap(tensor: BackendTensor<Cube>) -> DispatchTensorKind {
        DispatchTensorKind::Cube(tensor)
    }

    /// This waits until burn has launched what it had queued, but not for the GPU.
    fn from_primitive(tensor: &FloatTensor<Cube>) -> Self {
        assert_eq!(tensor.dtype, DType::F32, "the inputs of an operation need one float type");
        let (height, width, flat) = match tensor.shape[..] {
            [height, width] => (height, width, false),
            _ => (1, tensor.shape.num_elements(), true),
        };
        let resolved = tensor.client.resolve_tensor_float::<CubeBackend>(tensor.clone());
        let gpu = Gpu { client: resolved.client.clone(), device: resolved.device.clone() };
        match (Dims { gpu, height, width, flat }) {
            dims if dims.len() == 0 => dims.allocate(),
            dims => Self { handle: into_contiguous(resolved).handle, dims },
        }
    }

    fn into_primitive(self) -> FloatTensor<Cube> {
        let Dims { height, width, flat, .. } = self.dims;
        self.handed_to_burn(if flat { Shape::new([width]) } else { Shape::new([height, width]) })
    }

    fn shape(&self) -> Dims {
        self.dims.clone()
    }

    fn width(&self) -> usize {
        self.dims.width
    }

    fn zeros(dims: Dims) -> Self {
        Plan::run(&dims.gpu.clone(), |plan| plan.map(dims, Formula::from(0.0)))
    }

    fn placeholder(like: &Dims) -> Self {
        Dims { height: 1, width: 1, ..like.clone() }.allocate()
    }

    fn plus(self, other: Self) -> Self {
        Plan::run(&self.dims.gpu, |plan| {
            let sum = plan.read(&self) + plan.read(&other);
            plan.map(self.shape(), sum)
        })
    }
}
