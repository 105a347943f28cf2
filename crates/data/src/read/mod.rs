//! The readers of graph files, and the choice among them.

mod edge_list;
mod gml;
mod graphml;
mod join;
mod json;
mod names;
mod node_link;
mod numbered;
mod ogb;
mod python_dict;
mod records;
mod table_files;
mod tu;

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use join::find_pairs;

use crate::text::with_text;
use crate::{DataError, GraphTables};

/// The formats that [`GraphTables::read`] knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A table of edges, with or without tables of nodes and graphs.
    Tables,
    /// Pairs of ids without a header, as SNAP and networkx write them.
    EdgeList,
    /// A folder of the TU Dortmund collection.
    Tu,
    /// A folder of the Open Graph Benchmark, as it is downloaded.
    Ogb,
    /// GraphML.
    GraphMl,
    /// The Graph Modelling Language.
    Gml,
    /// JSON with `nodes`, and `links` or `edges`.
    NodeLink,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["tables", "edge list", "TU", "OGB", "GraphML", "GML", "node-link JSON"];
        f.write_str(names[*self as usize])
    }
}

const TABLE_EXTENSIONS: [&str; 4] = ["csv", "tsv", "tab", "txt"];
const GRAPH_EXTENSIONS: [&str; 6] = ["graphml", "gml", "json", "edgelist", "edges", "el"];

impl GraphTables {
    /// Reads a file or a folder in any [`Format`], gzipped or not.
    ///
    /// A table of edges brings the tables beside it that have `nodes` or `graphs` in place of
    /// `edges` in their names.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let path = path.as_ref();
        if path.is_dir() { read_folder(path) } else { read_file(path) }
    }
}

fn read_folder(path: &Path) -> Result<GraphTables, DataError> {
    let (mut folder, raw) = (Folder::list(path)?, path.join("raw"));
    let is_collection = |x: &Folder| ogb::is_in(x) || !tu::names_in(x).is_empty();
    if raw.is_dir() && !is_collection(&folder) {
        folder = Some(Folder::list(&raw)?).filter(is_collection).unwrap_or(folder);
    }
    let only = |mut found: Vec<PathBuf>| match found.len() {
        0 | 1 => Ok(found.pop()),
        _ => Err(DataError::in_file(path, format!("holds {}; name one of them", listed(&found)))),
    };
    if let Some(edges) = only(folder.files(|name| name.is_table() && name.stem == "edges"))? {
        return read_file(&edges);
    } else if ogb::is_in(&folder) {
        return ogb::read(&folder);
    }
    let searches: [&dyn Fn(&FileName) -> bool; 3] = [
        &|name| name.is_table() && name.stem.ends_with("_a"),
        &|name| name.is_table() && table_files::lists_edges(&name.stem),
        &|name| GRAPH_EXTENSIONS.contains(&&*name.extension),
    ];
    for search in searches {
        if let Some(file) = only(folder.files(search))? {
            return read_file(&file);
        }
    }
    Err(DataError::UnknownLayout(path.into()))
}

fn read_file(path: &Path) -> Result<GraphTables, DataError> {
    let name = FileName::of(path);
    // A folder that cannot be listed may still let its file be read.
    let folder = Folder::list(path.parent().unwrap_or(path)).unwrap_or_default();
    if path.is_file() && name.is_table() {
        let tu_name = name.stem.strip_suffix("_a");
        if let Some(name) = tu_name.filter(|&x| tu::names_in(&folder).contains(&x)) {
            return tu::read(&folder, name);
        } else if name.stem == "edge" && ogb::is_in(&folder) {
            return ogb::read(&folder);
        } else if let Some(edges) = table_files::edges_beside(&folder, &name) {
            return read_file(&edges);
        }
    }
    with_text(path, |text| match (&*name.extension, text.trim_start().bytes().next()) {
        (_, None) => Err(DataError::in_file(path, "is empty")),
        ("csv" | "tsv", _) => table_files::read(path, text, &folder),
        ("gml" | "graphml" | "xml", Some(b'<')) | ("graphml" | "xml", _) => {
            graphml::read(path, text)
        }
        ("gml", _) => gml::read(path, text),
        ("json", _) | (_, Some(b'{')) => node_link::read(path, text),
        _ if graphml::opens(text) => graphml::read(path, text),
        _ if gml::opens(text) => gml::read(path, text),
        _ => table_files::read(path, text, &folder),
    })
}

/// A file's name in lower case, without `.gz`.
struct FileName {
    stem: String,
    extension: String,
}

impl FileName {
    fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { stem: stem.into(), extension: extension.into() }
    }

    fn is_table(&self) -> bool {
        TABLE_EXTENSIONS.contains(&&*self.extension)
    }
}

/// The visible entries of a folder, in the order of their names.
#[derive(Default)]
struct Folder {
    path: PathBuf,
    entries: Vec<(FileName, PathBuf)>,
}

impl Folder {
    fn list(path: &Path) -> Result<Self, DataError> {
        let unreadable = |cause| DataError::Read { path: path.into(), cause };
        let entries = std::fs::read_dir(Path::new(".").join(path)).map_err(unreadable)?;
        let paths = entries.map(|entry| Ok(path.join(entry?.file_name())));
        let mut paths: Vec<_> = paths.collect::<Result<_, _>>().map_err(unreadable)?;
        paths.sort();
        let entries = paths.into_iter().map(|path| (FileName::of(&path), path));
        let entries = entries.filter(|(name, _)| !name.stem.starts_with(['.', '~'])).collect();
        Ok(Self { path: path.into(), entries })
    }

    fn files(&self, wanted: impl Fn(&FileName) -> bool) -> Vec<PathBuf> {
        let found = self.entries.iter().filter(|(name, path)| wanted(name) && !path.is_dir());
        found.map(|(_, path)| path.clone()).collect()
    }

    /// The first table with this name.
    fn table(&self, stem: &str) -> Option<PathBuf> {
        self.files(|name| name.is_table() && name.stem == stem).into_iter().next()
    }
}

fn listed(files: &[PathBuf]) -> String {
    let names = files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy());
    graphnets_report::first_names(&names.collect::<Vec<_>>(), 8)
}
