//! A data set as read from files: the structure, and columns for edges, nodes and graphs.

use std::path::Path;

use flate2::Crc;
use graphnets_graph::{GraphError, Level};
use graphnets_ops::Index;
use graphnets_report::first_names;

use crate::table::{Column, Table};
use crate::text::excerpt;
use crate::{DataError, Format};

/// The graphs in a file or a folder, with their columns still as text.
#[derive(Debug, Clone)]
pub struct GraphTables {
    pub(crate) format: Format,
    /// For each level, tables whose columns stand side by side.
    pub(crate) tables: [Vec<Table>; 3],
    /// For each level, the graph of each row.
    pub(crate) graphs: [Index; 3],
    /// The sender and the receiver of each edge, as rows of the nodes.
    pub(crate) ends: [Vec<u32>; 2],
    /// For each edge, whether it is directed, if that is known.
    pub(crate) directed: Option<Vec<bool>>,
    pub(crate) ids: Ids,
    pub(crate) default_targets: Vec<String>,
}

/// What the user calls the graphs and the nodes.
#[derive(Debug, Clone)]
pub(crate) struct Ids {
    pub graphs: Column,
    /// Whether a node or an edge is known by its graph too.
    pub scoped: bool,
    pub nodes: Column,
    /// The names of the edges' columns of ids.
    pub ends: [String; 2],
}

impl Ids {
    pub fn numbered(graphs: Column, nodes: impl IntoIterator<Item = u32>) -> Self {
        let (nodes, ends) = (Column::of_numbers("node_id", nodes), ["source", "target"]);
        Self { scoped: graphs.rows() > 1, graphs, nodes, ends: ends.map(String::from) }
    }
}

/// A column, with its level and its table.
#[derive(Clone, Copy)]
pub(crate) struct Located<'a> {
    pub level: Level,
    pub table: &'a Table,
    pub column: &'a Column,
}

impl Located<'_> {
    /// The name with its table's, such as `nodes.degree`.
    pub fn full_name(&self) -> String {
        full_name(self.level, &self.column.name)
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.column, other.column)
    }
}

pub(crate) fn full_name(level: Level, column: &str) -> String {
    format!("{}.{column}", ["edges", "nodes", "graphs"][level as usize])
}

impl GraphTables {
    /// The first table of the edges has a row for each, to which an error can point.
    pub(crate) fn new(
        format: Format,
        tables: [Vec<Table>; 3],
        ids: Ids,
        node_graphs: Vec<u32>,
        ends: [Vec<u32>; 2],
    ) -> Result<Self, DataError> {
        let (graph_count, mut edge_graphs) = (ids.graphs.rows(), vec![0; ends[0].len()]);
        if graph_count > 1 {
            for (row, graph) in edge_graphs.iter_mut().enumerate() {
                *graph = node_graphs[ends[0][row] as usize];
                if *graph != node_graphs[ends[1][row] as usize] {
                    return Err(tables[0][0].error_in(row, "the edge joins two graphs"));
                }
            }
        }
        let index = |ids| Index::new(ids, graph_count).map_err(GraphError::from);
        let graphs =
            [index(edge_graphs)?, index(node_graphs)?, index((0..graph_count as u32).collect())?];
        Ok(Self { format, tables, graphs, ends, directed: None, ids, default_targets: Vec::new() })
    }

    /// Takes every edge as directed, whatever the files say.
    pub fn into_directed(self) -> Self {
        Self { directed: Some(vec![true; self.count(Level::Edges)]), ..self }
    }

    /// The format of the files.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The files that were read, but for those that only count rows.
    pub fn files(&self) -> Vec<&Path> {
        let mut files: Vec<_> = self.tables.iter().flatten().map(|x| x.path.as_path()).collect();
        files.dedup();
        files
    }

    /// The number of edges, nodes or graphs, as the files list them.
    pub fn count(&self, level: Level) -> usize {
        self.graphs(level).rows()
    }

    /// Whether some edge is declared to be directed.
    pub fn is_directed(&self) -> bool {
        self.directed.as_ref().is_some_and(|directed| directed.contains(&true))
    }

    /// The source and the target of each edge, as rows of the nodes.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (usize, usize)> + Clone + '_ {
        (0..self.ends[0].len()).map(|row| self.ends_of(row))
    }

    /// The id of a node, as it is in the file.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn node_id(&self, row: usize) -> &str {
        self.ids.nodes.cell(row)
    }

    /// The cells of a column, as text. Write `nodes.name` if two tables have such a column.
    pub fn cells(&self, name: &str) -> Result<impl Iterator<Item = &str> + use<'_>, DataError> {
        let column = self.column(name)?.column;
        Ok((0..column.rows()).map(|row| column.cell(row)))
    }

    /// A checksum of the structure and of every cell.
    pub fn checksum(&self) -> u32 {
        let mut crc = Crc::new();
        let columns = || self.columns().map(|x| x.column).chain([&self.ids.nodes]);
        let structure = [&self.ends[0], &self.ends[1], self.graphs(Level::Nodes).ids()];
        for numbers in structure.into_iter().chain(columns().map(Column::codes)) {
            crc.update(bytemuck::cast_slice(numbers));
        }
        crc.update(bytemuck::cast_slice(self.directed.as_deref().unwrap_or_default()));
        for cell in columns().flat_map(|column| column.distinct().iter().chain([&*column.name])) {
            crc.update(cell.as_bytes());
            crc.update(&[0]);
        }
        crc.sum()
    }

    pub(crate) fn ends_of(&self, row: usize) -> (usize, usize) {
        (self.ends[0][row] as usize, self.ends[1][row] as usize)
    }

    pub(crate) fn graphs(&self, level: Level) -> &Index {
        &self.graphs[level as usize]
    }

    /// Every column but the ids, from graphs to edges.
    pub(crate) fn columns(&self) -> impl Iterator<Item = Located<'_>> {
        Level::ALL.into_iter().rev().flat_map(|level| {
            let tables = self.tables[level as usize].iter();
            tables.flat_map(move |table| {
                table.columns.iter().map(move |column| Located { level, table, column })
            })
        })
    }

    /// The nodes' names, in formats whose writers make up the ids.
    pub(crate) fn captions(&self) -> Option<&Column> {
        let ids = &self.ids.nodes;
        let names_nodes = |x: &Located| {
            x.level == Level::Nodes
                && (x.column.is_named("label") || x.column.is_named("name"))
                && x.column.distinct().len() == ids.rows()
                && (0..ids.rows()).any(|row| x.column.cell(row) != ids.cell(row))
        };
        let made_up = matches!(self.format, Format::Gml | Format::GraphMl);
        made_up.then(|| Some(self.columns().find(names_nodes)?.column))?
    }

    /// The first names, for a message.
    pub(crate) fn column_names(&self) -> String {
        let names: Vec<_> =
            self.columns().map(|x| format!("`{}`", excerpt(&x.column.name))).collect();
        if names.is_empty() { "only ids".into() } else { first_names(&names, 30) }
    }

    /// Finds a column by its name, or by its full name, in any case.
    pub(crate) fn column(&self, name: &str) -> Result<Located<'_>, DataError> {
        let lower = name.trim().to_lowercase();
        match self.columns_where(|other| other == lower)[..] {
            [only] => Ok(only),
            [] => Err(DataError::NoSuchColumn { name: name.into(), known: self.column_names() }),
            ref several => {
                let choices = several.iter().map(|x| format!("`{}`", x.full_name())).collect();
                Err(DataError::AmbiguousColumn { name: name.into(), choices })
            }
        }
    }

    /// Each entry is a name, names with commas between, or the start of names and then `*`.
    pub(crate) fn select(
        &self,
        entries: &[impl AsRef<str>],
    ) -> Result<Vec<Located<'_>>, DataError> {
        let mut selected = Vec::new();
        for entry in entries.iter().map(AsRef::as_ref) {
            let whole = !entry.contains(',') || self.column(entry).is_ok();
            for name in entry.split(|sign| !whole && sign == ',') {
                let start = name.trim().strip_suffix('*').map(str::to_lowercase);
                match start.map(|start| self.columns_where(|other| other.starts_with(&start))) {
                    Some(matches) if !matches.is_empty() => selected.extend(matches),
                    _ => selected.push(self.column(name)?),
                }
            }
        }
        Ok(selected)
    }

    fn columns_where(&self, matches: impl Fn(&str) -> bool) -> Vec<Located<'_>> {
        let named = |x: &Located| {
            matches(&x.column.name.to_lowercase()) || matches(&x.full_name().to_lowercase())
        };
        self.columns().filter(named).collect()
    }
}
