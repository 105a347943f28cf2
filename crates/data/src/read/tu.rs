//! A data set in the format of the TU Dortmund collection.

use super::numbered::{check_rows, default_targets, whole_numbers};
use super::{Folder, Format};
use crate::table::{Column, Table};
use crate::tables::Ids;
use crate::{DataError, GraphTables};

/// The names of the data sets in a folder.
pub(super) fn names_in(folder: &Folder) -> Vec<&str> {
    let stems = folder.entries.iter().filter(|(name, _)| name.extension == "txt");
    stems.filter_map(|(name, _)| name.stem.strip_suffix("_a")).collect()
}

pub(super) fn read(folder: &Folder, name: &str) -> Result<GraphTables, DataError> {
    let read = |part: &str, column: &str| {
        let path = folder.table(&format!("{name}_{part}"));
        path.map(|path| Table::without_header(&path, column)).transpose()
    };
    let required = |part: &str| {
        let cause = format!("has no file {}_{part}.txt", name.to_uppercase());
        read(part, "")?.ok_or_else(|| DataError::in_file(&folder.path, cause))
    };
    let (indicator, mut adjacency) = (required("graph_indicator")?, required("a")?);
    let side_tables = |level: &str| {
        let parts = ["label", "attribute"].map(|kind| format!("{level}_{kind}"));
        let tables = parts.iter().filter_map(|part| read(&format!("{part}s"), part).transpose());
        tables.collect::<Result<Vec<_>, _>>()
    };
    let mut tables = [side_tables("edge")?, side_tables("node")?, side_tables("graph")?];

    let (node_count, from_zero) =
        (indicator.rows(), |x: Vec<u32>| x.iter().map(|x| x - 1).collect());
    let most_graphs = tables[2].first().map_or(node_count, Table::rows);
    let [node_graphs]: [Vec<u32>; 1] =
        whole_numbers(&indicator, "graph number", 1..=most_graphs)?.map(from_zero);
    let ends = whole_numbers(&adjacency, "node number", 1..=node_count)?.map(from_zero);
    let graph_count = node_graphs.iter().max().map_or(0, |&last| last as usize + 1);
    check_rows(&tables, [adjacency.rows(), node_count, graph_count])?;

    let default_targets = default_targets(&tables, &["graph_label", "graph_attribute"]);
    adjacency.columns.clear();
    tables[0].insert(0, adjacency);
    let ids = Ids::numbered(
        Column::of_numbers("graph_id", 1..=graph_count as u32),
        1..=node_count as u32,
    );
    let tables = GraphTables::new(Format::Tu, tables, ids, node_graphs, ends)?;
    Ok(GraphTables { default_targets, ..tables })
}
