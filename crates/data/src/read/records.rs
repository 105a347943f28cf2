//! Tables built from records, each of which names its own attributes.

use std::path::Path;

use super::Format;
use super::join::{Edges, Listed, join};
use crate::table::{Column, Dictionary, FastMap, MOST_COLUMNS, RowLines, Strings, Table};
use crate::text::excerpt;
use crate::{DataError, GraphTables};

/// How deeply values, lists and graphs may nest.
pub(super) const MOST_DEPTH: usize = 64;
pub(super) const MOST_NAME_BYTES: usize = 1000;
/// A table may have this many cells, or else `MOST_SPARSITY` for each one that is filled.
const ALWAYS_CELLS: usize = 1 << 26;
const MOST_SPARSITY: usize = 100;

pub(super) fn too_deep() -> String {
    format!("the nesting is past the limit of {MOST_DEPTH} levels")
}

/// The records of one level. Their ids are the first columns, which no attribute can replace.
pub(super) struct Records<'a> {
    path: &'a Path,
    columns: Vec<Attribute>,
    ids: usize,
    places: FastMap<String, usize>,
    lines: RowLines,
    /// The record that is being filled, and its line.
    current: (usize, u64),
}

#[derive(Default)]
struct Attribute {
    name: String,
    values: Dictionary,
    /// A row and its value. Of several for one row, the last counts.
    cells: Vec<(u32, u32)>,
    default: String,
}

impl<'a> Records<'a> {
    pub fn new(path: &'a Path, ids: &[&str]) -> Self {
        let columns = ids.iter().map(|&name| Attribute { name: name.into(), ..Default::default() });
        let (places, lines, current) = Default::default();
        Self { path, columns: columns.collect(), ids: ids.len(), places, lines, current }
    }

    /// Begins a record, and returns what [`resume`](Self::resume) takes.
    pub fn start(&mut self, line: u64) -> (usize, u64) {
        self.current = (self.rows(), line);
        self.lines.push(line);
        self.current
    }

    /// Goes back to a record, after others that were nested in it.
    pub fn resume(&mut self, record: (usize, u64)) {
        self.current = record;
    }

    pub fn rows(&self) -> usize {
        self.lines.rows()
    }

    pub fn error(&self, cause: impl Into<String>) -> DataError {
        DataError::in_line(self.path, self.current.1, cause)
    }

    pub fn set_id(&mut self, place: usize, value: &str) {
        let column = &mut self.columns[place];
        column.cells.push((self.current.0 as u32, column.values.insert(value.trim())));
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<(), DataError> {
        let place = self.place(name)?;
        self.set_id(place, value);
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        let last = |&place: &usize| self.columns[place].cells.last();
        self.places.get(name).and_then(last).is_some_and(|cell| cell.0 as usize == self.current.0)
    }

    /// Sets the value of the records that give none.
    pub fn set_default(&mut self, name: &str, value: &str) -> Result<(), DataError> {
        let place = self.place(name)?;
        self.columns[place].default = value.trim().into();
        Ok(())
    }

    fn place(&mut self, name: &str) -> Result<usize, DataError> {
        if let Some(&place) = self.places.get(name) {
            return Ok(place);
        } else if name.len() > MOST_NAME_BYTES {
            let cause = format!("is past the limit of {MOST_NAME_BYTES} bytes");
            return Err(self.error(format!("the name `{}` {cause}", excerpt(name))));
        } else if self.columns.len() >= MOST_COLUMNS {
            return Err(self.error(format!("the attributes are past the limit of {MOST_COLUMNS}")));
        }
        self.places.insert(name.into(), self.columns.len());
        self.columns.push(Attribute { name: name.into(), ..Attribute::default() });
        Ok(self.columns.len() - 1)
    }

    pub fn finish(mut self) -> Result<Table, DataError> {
        let (rows, width) = (self.rows(), self.columns.len());
        let filled: usize = self.columns.iter().map(|column| column.cells.len()).sum();
        if rows * width > ALWAYS_CELLS.max(MOST_SPARSITY * filled) {
            let cause = format!(
                "has {rows} records of {width} attributes, which is past the limit for so few values"
            );
            return Err(DataError::in_file(self.path, cause));
        }
        // Columns are found by name in any case, so `x` beside `X` becomes `x_2`.
        let mut attributes: Vec<_> = self.columns[self.ids..].iter_mut().collect();
        attributes.sort_by(|a, b| a.name.cmp(&b.name));
        let mut uses = FastMap::<String, usize>::default();
        for attribute in attributes {
            let count = uses.entry(attribute.name.to_lowercase()).or_default();
            *count += 1;
            if *count > 1 {
                attribute.name += &format!("_{count}");
            }
        }
        let columns = self.columns.into_iter().map(|attribute| attribute.into_column(rows));
        Ok(Table::new(self.path, columns.collect(), self.lines))
    }
}

impl Attribute {
    fn into_column(mut self, rows: usize) -> Column {
        let mut codes = vec![self.values.insert(&self.default); rows];
        self.cells.iter().for_each(|&(row, code)| codes[row as usize] = code);
        // A column holds only the values that some row has.
        let (values, mut used) = (self.values.into_strings(), Strings::default());
        let mut renumbered = vec![None; values.len()];
        for code in &mut codes {
            *code = *renumbered[*code as usize].get_or_insert_with(|| {
                used.push(values.get(*code as usize));
                used.len() as u32 - 1
            });
        }
        Column::new(&self.name, used, codes)
    }
}

/// The graphs of one file.
pub(super) struct Document<'a> {
    pub graphs: Records<'a>,
    pub nodes: Records<'a>,
    pub edges: Records<'a>,
    /// The graph of each node, and of each edge.
    owners: [Vec<u32>; 2],
    /// For each edge, whether it is directed.
    pub directed: Vec<bool>,
    /// Whether the file says of any edge whether it is directed.
    pub declares_direction: bool,
}

impl<'a> Document<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self {
            graphs: Records::new(path, &["graph_id"]),
            nodes: Records::new(path, &["id"]),
            edges: Records::new(path, &["source", "target"]),
            owners: Default::default(),
            directed: Vec::new(),
            declares_direction: false,
        }
    }

    pub fn start_node(&mut self, line: u64) -> (usize, u64) {
        self.owners[0].push(self.graphs.rows() as u32 - 1);
        self.nodes.start(line)
    }

    pub fn start_edge(&mut self, line: u64, directed: Option<bool>) -> (usize, u64) {
        self.owners[1].push(self.graphs.rows() as u32 - 1);
        self.directed.push(directed == Some(true));
        self.declares_direction |= directed.is_some();
        self.edges.start(line)
    }

    pub fn finish(self, format: Format) -> Result<GraphTables, DataError> {
        let [mut graphs, mut nodes, mut edges] =
            [self.graphs.finish()?, self.nodes.finish()?, self.edges.finish()?];
        if graphs.rows() == 0 {
            return Err(graphs.error(format!("holds no graph in the format {format}")));
        }
        // Graphs are numbered, unless each has an id of its own.
        let (given, count) = (graphs.columns.remove(0), graphs.rows());
        let unique = given.distinct().len() == count && !given.distinct().iter().any(str::is_empty);
        let ids = if unique { given } else { Column::of_numbers("graph_id", 0..count as u32) };
        let [node_owners, edge_owners] = self.owners.map(|owners| {
            (count > 1).then(|| Column::new("graph_id", ids.distinct().clone(), owners))
        });
        let (node_ids, ends) = (nodes.take_ids(0)?, [edges.take_ids(0)?, edges.take_ids(0)?]);
        let directed = self.declares_direction.then_some(self.directed);
        join(
            format,
            Some(Listed { table: graphs, ids, owners: None }),
            Some(Listed { table: nodes, ids: node_ids, owners: node_owners }),
            Edges { table: edges, ends, owners: edge_owners, directed },
        )
    }
}
