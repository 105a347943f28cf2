//! Saved models: one burnpack file with the weights, a format version and the config.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use burn::module::Module;
use burn::store::ModuleRecord;
use burn::tensor::{Bytes, DType, Device};
use burn_pack::{Reader, Writer};
use flate2::Crc;
use graphnets_blocks::{Configured, Init};
use graphnets_graph::Widths;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::FileError;

const VERSION_KEY: &str = "graphnets_format";
pub(crate) const VERSION: &str = "1";
const CHECKSUM_KEY: &str = "checksum";
const MOST_JSON: usize = burn_pack::MAX_METADATA_SIZE as usize / 10 * 9;

/// Saving and loading, for blocks, cores and encode-process-decode models.
pub trait ModelFile: Configured {
    /// Writes the weights and the config. The file appears whole or not at all.
    fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        write(path.as_ref(), self, recipe_fields(self))
    }

    /// Rebuilds a model from its file. One with custom parts needs [`load_weights`] instead.
    fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self, FileError> {
        Opened::new(path.as_ref())?.rebuild(device)
    }
}

impl<M: Configured> ModelFile for M {}

/// Writes the weights of any module, without a config. The file appears whole or not at all.
pub fn save_weights(model: &impl Module, path: impl AsRef<Path>) -> Result<(), FileError> {
    write(path.as_ref(), model, vec![("kind", to_json(&"weights"))])
}

/// Puts the weights of a saved model into one that was built in the same way.
pub fn load_weights<M: Module>(model: M, path: impl AsRef<Path>) -> Result<M, FileError> {
    Opened::new(path.as_ref())?.fill(model)
}

/// Writes the weights of any module, with the name of its kind and a description from which it can
/// be built again. The file appears whole or not at all.
pub fn save_described(
    model: &impl Module,
    kind: &str,
    description: &impl Serialize,
    path: impl AsRef<Path>,
) -> Result<(), FileError> {
    write(path.as_ref(), model, vec![("kind", to_json(&kind)), ("config", to_json(description))])
}

/// The weights in a file of [`save_described`].
pub struct DescribedWeights<'a>(Opened<'a>);

impl<'a> DescribedWeights<'a> {
    /// Reads a file of this kind, and gives its description too.
    pub fn open<D: DeserializeOwned>(
        path: &'a Path,
        kind: &'static str,
    ) -> Result<(D, Self), FileError> {
        let file = Opened::new(path)?.of_kind(kind)?;
        Ok((file.field("config")?, Self(file)))
    }

    /// Puts the weights into a model that was built from the description.
    pub fn fill<M: Module>(self, model: M) -> Result<M, FileError> {
        self.0.fill(model)
    }
}

pub(crate) type Fields = Vec<(&'static str, serde_json::Result<String>)>;

pub(crate) fn to_json(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value)
}

pub(crate) fn recipe_fields<M: Configured>(model: &M) -> Fields {
    let (config, input) = model.recipe();
    vec![("kind", to_json(&M::KIND)), ("config", to_json(&config)), ("input", to_json(&input))]
}

/// They lack burn's random ids, so that the same weights give the same file.
pub(crate) fn named_tensors(
    model: &impl Module,
) -> Result<Vec<burn_pack::Tensor>, Box<dyn std::error::Error>> {
    let mut tensors =
        Reader::from_bytes(model.clone().into_record().into_bytes()?)?.into_tensors()?;
    tensors.iter_mut().for_each(|tensor| tensor.param_id = None);
    Ok(tensors)
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, FileError> {
    std::fs::read(path).map_err(|cause| FileError::Read { path: path.into(), cause })
}

pub(crate) fn write(path: &Path, model: &impl Module, fields: Fields) -> Result<(), FileError> {
    let write = || -> Result<(), Box<dyn std::error::Error>> {
        let (tensors, mut metadata) =
            (named_tensors(model)?, BTreeMap::from([(VERSION_KEY.to_owned(), VERSION.to_owned())]));
        for (key, json) in fields {
            let json = json?;
            // burn would write more than it reads.
            if json.len() > MOST_JSON {
                return Err(format!("its {key} has more than {} MiB", MOST_JSON >> 20).into());
            }
            metadata.insert(key.into(), json);
        }
        metadata.insert(CHECKSUM_KEY.into(), checksum(&metadata, &tensors)?);
        let writer = Writer::new(tensors).auto_extension(false);
        let writer =
            metadata.iter().fold(writer, |writer, (key, value)| writer.with_metadata(key, value));
        Ok(writer.write_to_file(path)?)
    };
    write().map_err(|cause| FileError::Write { path: path.into(), cause: cause.to_string() })
}

/// The CRC-32 of the metadata and of the weights.
fn checksum(
    metadata: &BTreeMap<String, String>,
    tensors: &[burn_pack::Tensor],
) -> Result<String, burn_pack::Error> {
    let (mut crc, mut tensors) = (Crc::new(), Vec::from_iter(tensors));
    metadata.values().for_each(|value| crc.update(value.as_bytes()));
    tensors.sort_by_key(|tensor| &tensor.name);
    for tensor in tensors {
        crc.update(&tensor.to_bytes()?);
    }
    Ok(crc.sum().to_string())
}

/// A model file of a version that we read.
pub(crate) struct Opened<'a> {
    path: &'a Path,
    fields: BTreeMap<String, String>,
    record: ModuleRecord,
    /// The type and the number of values of each tensor.
    sizes: Vec<(DType, usize)>,
}

impl<'a> Opened<'a> {
    pub fn new(path: &'a Path) -> Result<Self, FileError> {
        let bytes = Bytes::from_bytes_vec(read_file(path)?);
        let reader = Reader::from_bytes(bytes.clone()).map_err(|x| damaged(path, x))?;
        let mut fields = reader.metadata().clone();
        match fields.get(VERSION_KEY) {
            None => return Err(damaged(path, "it has no format version")),
            Some(found) if found != VERSION => {
                return Err(FileError::Version { path: path.into(), found: found.clone() });
            }
            Some(_) => {}
        }
        let (tensors, mut sizes) =
            (reader.into_tensors().map_err(|x| damaged(path, x))?, Vec::new());
        if let Some(saved) = fields.remove(CHECKSUM_KEY)
            && saved != checksum(&fields, &tensors).map_err(|x| damaged(path, x))?
        {
            return Err(damaged(path, "its checksum shows that it has changed since it was saved"));
        }
        for tensor in tensors {
            let count = tensor.shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
            if matches!(tensor.dtype, DType::QFloat(_))
                || count.saturating_mul(tensor.dtype.size()) != tensor.byte_len()
            {
                return Err(damaged(path, format!("`{}` does not have its shape", tensor.name)));
            }
            sizes.push((tensor.dtype, count));
        }
        Ok(Self {
            path,
            fields,
            sizes,
            record: ModuleRecord::from_bytes(bytes).map_err(|x| damaged(path, x))?,
        })
    }

    pub fn weight_count(&self) -> usize {
        self.sizes.iter().map(|(_, count)| count).sum()
    }

    /// Refuses a model that is not for tables, whose features are `f32`.
    pub fn with_encoding(self) -> Result<Self, FileError> {
        if !self.fields.contains_key("encoding") {
            return Err(FileError::NoEncoding(self.path.into()));
        } else if self.sizes.iter().any(|(dtype, _)| *dtype != DType::F32) {
            return Err(damaged(self.path, "its weights are not 32-bit floats"));
        }
        Ok(self)
    }

    pub fn field<T: DeserializeOwned>(&self, key: &str) -> Result<T, FileError> {
        let json =
            self.fields.get(key).ok_or_else(|| damaged(self.path, format!("it has no {key}")))?;
        serde_json::from_str(json).map_err(|cause| damaged(self.path, format!("{key}: {cause}")))
    }

    pub fn rebuild<M: Configured>(self, device: &Device) -> Result<M, FileError> {
        let (path, file) = (PathBuf::from(self.path), self.of_kind(M::KIND)?);
        let (config, input): (_, Widths) = (file.field("config")?, file.field("input")?);
        if input.iter().any(|(_, &width)| u32::try_from(width).is_err()) {
            return Err(damaged(&path, "its input is too wide"));
        }
        // A shared core is built on trial with narrower inputs, so the file's own count is enough.
        let model = Init::new(0, device)
            .at_most(file.weight_count(), |init| M::from_recipe(&config, input, init));
        file.fill(model.map_err(|cause| FileError::Config { path, cause: Box::new(cause) })?)
    }

    pub fn of_kind(self, expected: &'static str) -> Result<Self, FileError> {
        match self.field::<String>("kind")? {
            found if found == expected => Ok(self),
            found => Err(FileError::Kind { path: self.path.into(), found, expected }),
        }
    }

    pub fn fill<M: Module>(self, model: M) -> Result<M, FileError> {
        let loaded = model.try_load_record(self.record);
        loaded.map_err(|cause| FileError::weights(self.path, cause))
    }
}

pub(crate) fn damaged(path: &Path, cause: impl Display) -> FileError {
    FileError::Damaged { path: path.into(), cause: cause.to_string() }
}
