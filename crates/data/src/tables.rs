//! A data set as read from files: the structure, and columns for edges, nodes and graphs.

use std::collections::HashSet;
use std::path::Path;

use graphnets_graph::{Level, Topology};
use graphnets_ops::Index;

use crate::column::Column;
use crate::table::Table;
use crate::{DataError, csv_folder, tu_folder};

/// The graphs in a folder, with their columns still as text.
#[derive(Debug, Clone)]
pub struct GraphTables {
    /// For each level, tables whose columns stand side by side.
    pub(crate) tables: [Vec<Table>; 3],
    /// For each level, the graph of each row.
    pub(crate) graphs: [Index; 3],
    /// The sender and the receiver of each edge, as rows of the nodes.
    pub(crate) ends: Vec<(usize, usize)>,
    pub(crate) default_target: Option<&'static str>,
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
}

pub(crate) fn full_name(level: Level, column: &str) -> String {
    format!("{}.{column}", ["edges", "nodes", "graphs"][level as usize])
}

impl GraphTables {
    /// Reads a folder of `nodes.csv`, `edges.csv` and optionally `graphs.csv`, or a TU data set.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self, DataError> {
        let folder = folder.as_ref();
        let unreadable = |cause| DataError::Read { path: folder.into(), cause };
        let entries = std::fs::read_dir(folder).map_err(unreadable)?;
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let names: Vec<String> = names.collect::<Result<_, _>>().map_err(unreadable)?;
        let find =
            |name| names.iter().find(|x| x.eq_ignore_ascii_case(name)).map(|x| folder.join(x));
        if let (Some(nodes), Some(edges)) = (find("nodes.csv"), find("edges.csv")) {
            return csv_folder::read(find("graphs.csv").as_deref(), &nodes, &edges);
        }
        let visible = names.iter().filter(|name| !name.starts_with('.'));
        match visible.filter_map(|name| name.strip_suffix("_A.txt")).collect::<Vec<_>>()[..] {
            [] => Err(DataError::UnknownLayout(folder.into())),
            [name] => tu_folder::read(folder, name),
            _ => Err(DataError::File {
                path: folder.into(),
                cause: "holds several TU data sets".into(),
            }),
        }
    }

    pub(crate) fn new(
        tables: [Vec<Table>; 3],
        graph_count: usize,
        node_graphs: Vec<u32>,
        ends: Vec<(usize, usize)>,
    ) -> Result<Self, DataError> {
        let edge_graphs = ends.iter().map(|&(sender, _)| node_graphs[sender]).collect();
        let index = |ids| Index::new(ids, graph_count).map_err(graphnets_graph::GraphError::from);
        let graphs =
            [index(edge_graphs)?, index(node_graphs)?, index((0..graph_count as u32).collect())?];
        Ok(Self { tables, graphs, ends, default_target: None })
    }

    /// The number of edges, nodes or graphs, as the files list them.
    pub fn count(&self, level: Level) -> usize {
        self.graphs(level).rows()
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

    /// The first names, for a message.
    pub(crate) fn column_names(&self) -> Vec<String> {
        const SHOWN: usize = 30;
        let mut names: Vec<_> = self.columns().map(|x| format!("`{}`", x.column.name)).collect();
        if names.len() > SHOWN {
            let more = format!("and {} more", names.len() - SHOWN);
            names.splice(SHOWN.., [more]);
        }
        names
    }

    /// Finds a column by its name, or by its full name, in any case.
    pub(crate) fn column(&self, name: &str) -> Result<Located<'_>, DataError> {
        let lower = name.to_lowercase();
        let matches =
            |x: &Located| x.column.is_named(name) || x.full_name().to_lowercase() == lower;
        match self.columns().filter(matches).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => Err(DataError::NoSuchColumn { name: name.into(), known: self.column_names() }),
            ref several => {
                let choices = several.iter().map(|x| format!("`{}`", x.full_name())).collect();
                Err(DataError::AmbiguousColumn { name: name.into(), choices })
            }
        }
    }

    /// One graph's topology, and the table rows behind its edges, nodes and global. Each edge
    /// that has no reverse gets one, after the listed edges, so that messages pass both ways.
    pub(crate) fn structure(&self, graph: usize) -> Result<(Topology, [Vec<usize>; 3]), DataError> {
        let [mut edges, nodes, global] =
            self.graphs.each_ref().map(|x| x.members(graph).collect::<Vec<_>>());
        let local = |row| nodes.binary_search(&row).expect("an edge stays within its graph");
        let mut ends: Vec<_> =
            edges.iter().map(|&row| (local(self.ends[row].0), local(self.ends[row].1))).collect();
        let listed: HashSet<_> = ends.iter().copied().collect();
        for place in 0..ends.len() {
            let (sender, receiver) = ends[place];
            if !listed.contains(&(receiver, sender)) {
                ends.push((receiver, sender));
                edges.push(edges[place]);
            }
        }
        Ok((Topology::new(nodes.len(), ends)?, [edges, nodes, global]))
    }
}
