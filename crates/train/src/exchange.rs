//! Weights in the safetensors format, for other libraries.

use std::borrow::Cow;
use std::path::Path;

use burn::module::Module;
use burn::store::ModuleRecord;
use burn::tensor::{Bytes, DType, TensorData};
use burn_pack::Writer;
use graphnets_report::write_whole;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::FileError;
use crate::model_file::{named_tensors, read_file};

const FLOATS: [(DType, Dtype); 4] = [
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
];

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Writes the weights of any module, each named by its path in the module. A weight has the shape
/// `[inputs, outputs]`. The file appears whole or not at all.
pub fn export_safetensors(model: &impl Module, path: impl AsRef<Path>) -> Result<(), FileError> {
    let serialise = || -> Fallible<Vec<u8>> {
        let parts = named_tensors(model)?.into_iter().map(burn_pack::Tensor::into_parts);
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let mut views = Vec::new();
        for (name, dtype, shape, _, bytes) in &parts {
            let float = FLOATS.iter().find(|float| float.0 == *dtype);
            let (_, dtype) = float.ok_or_else(|| format!("`{name}` does not hold floats"))?;
            views.push((name, TensorView::new(*dtype, shape.to_vec(), bytes)?));
        }
        Ok(safetensors::serialize(views, None)?)
    };
    let path = path.as_ref();
    let bytes =
        serialise().map_err(|x| FileError::Write { path: path.into(), cause: x.to_string() })?;
    Ok(write_whole(path, &bytes)?)
}

/// Replaces all weights of a model by those in a file, which must have the names and the shapes that
/// [`export_safetensors`] gives. Floats of any size are converted.
pub fn import_safetensors<M: Module>(model: M, path: impl AsRef<Path>) -> Result<M, FileError> {
    let (path, bytes) = (path.as_ref(), read_file(path.as_ref())?);
    let file = SafeTensors::deserialize(&bytes)
        .map_err(|x| FileError::NotSafetensors { path: path.into(), cause: x.to_string() })?;
    let fill = || -> Fallible<M> {
        let mut tensors = Vec::new();
        for own in named_tensors(&model)? {
            let (name, needed) = (&own.name, own.shape.to_vec());
            let view = file.tensor(name).map_err(|_| format!("there is no tensor `{name}`"))?;
            if view.shape() != needed {
                let hint =
                    if view.shape().iter().rev().eq(&needed) { "; transpose it" } else { "" };
                return Err(format!(
                    "`{name}` has the shape {:?}, and not {needed:?}{hint}",
                    view.shape()
                )
                .into());
            }
        }
        for (name, view) in file.iter() {
            let refuse = |cause: Cow<str>| format!("`{name}` holds {cause}");
            let float = FLOATS.iter().find(|float| float.1 == view.dtype());
            let (dtype, _) =
                *float.ok_or_else(|| refuse(format!("{}, not floats", view.dtype()).into()))?;
            let bytes = Bytes::from_bytes_vec(view.data().to_vec());
            let data = TensorData::from_bytes(bytes, view.shape().to_vec(), dtype);
            if !data.iter::<f32>().all(f32::is_finite) {
                return Err(refuse("NaN or infinite values".into()).into());
            }
            let (bytes, shape, dtype) = data.into_parts();
            tensors.push(burn_pack::Tensor::new(name.into(), dtype, shape, None, bytes));
        }
        let record = ModuleRecord::from_bytes(Writer::new(tensors).into_bytes()?)?;
        Ok(model.try_load_record(record.cast_to_module_dtype())?)
    };
    fill().map_err(|cause| FileError::weights(path, cause))
}
