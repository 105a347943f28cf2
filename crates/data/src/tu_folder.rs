//! A data set in the format of the TU Dortmund collection.

use std::path::Path;

use crate::table::Table;
use crate::{DataError, GraphTables};

pub(crate) fn read(folder: &Path, name: &str) -> Result<GraphTables, DataError> {
    let path = |part: &str| folder.join(format!("{name}_{part}.txt"));
    let indicator = Table::without_header(&path("graph_indicator"), "graph")?;
    let adjacency = Table::without_header(&path("A"), "node")?;
    let side_tables = |level: &str| {
        let parts = ["label", "attribute"].map(|kind| format!("{level}_{kind}"));
        let present = parts.into_iter().map(|part| (path(&format!("{part}s")), part));
        let present = present.filter(|(path, _)| path.exists());
        present
            .map(|(path, part)| Table::without_header(&path, &part))
            .collect::<Result<Vec<_>, _>>()
    };
    let tables = [side_tables("edge")?, side_tables("node")?, side_tables("graph")?];

    let most_graphs = tables[2].first().map_or(indicator.rows(), Table::rows);
    let node_graphs: Vec<u32> =
        numbered(&indicator, "graph", most_graphs)?.iter().map(|&[x]| x as u32).collect();
    let used_graphs = node_graphs.iter().max().map_or(0, |&last| last as usize + 1);
    let ends: Vec<_> =
        numbered(&adjacency, "node", indicator.rows())?.iter().map(|&[a, b]| (a, b)).collect();
    if let Some(row) = ends.iter().position(|&(from, to)| node_graphs[from] != node_graphs[to]) {
        return Err(adjacency.fault((row, "the edge joins two graphs".into())));
    }
    let counts = [(ends.len(), "edges"), (node_graphs.len(), "nodes"), (used_graphs, "graphs")];
    for (tables, (expected, items)) in tables.iter().zip(counts) {
        if let Some(table) = tables.iter().find(|table| table.rows() != expected) {
            let cause = format!("has {} rows, but there are {expected} {items}", table.rows());
            return Err(DataError::File { path: table.path.clone(), cause });
        }
    }
    let default_target = ["graph_label", "graph_attribute"].into_iter().find(|name| {
        tables[2].iter().flat_map(|table| &table.columns).any(|column| column.is_named(name))
    });
    Ok(GraphTables { default_target, ..GraphTables::new(tables, used_graphs, node_graphs, ends)? })
}

/// Rows of `N` numbers from 1 to `most`, counted from 0.
fn numbered<const N: usize>(
    table: &Table,
    item: &str,
    most: usize,
) -> Result<Vec<[usize; N]>, DataError> {
    let row = |row: usize| {
        if table.columns.len() != N {
            return Err(table.fault((row, format!("needs {N} numbers, with commas between"))));
        }
        let mut numbers = [0; N];
        for (number, cell) in numbers.iter_mut().zip(table.columns.iter().map(|x| x.cell(row))) {
            // numpy writes whole numbers as floats.
            let whole = cell.parse::<f64>().ok().filter(|number| number.fract() == 0.0);
            let read =
                whole.map(|number| number as usize).filter(|number| (1..=most).contains(number));
            let cause = || format!("`{cell}` is not a {item} number from 1 to {most}");
            *number = read.ok_or_else(|| table.fault((row, cause())))? - 1;
        }
        Ok(numbers)
    };
    (0..table.rows()).map(row).collect()
}
