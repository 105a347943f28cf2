//! A folder of `graphs.csv`, `nodes.csv` and `edges.csv`.

use std::collections::HashMap;
use std::path::Path;

use crate::column::Column;
use crate::table::Table;
use crate::{DataError, GraphTables};

const GRAPH: [&str; 4] = ["graph_id", "graph id", "graph", "id"];
/// Outside `graphs.csv`, `id` is the row's own.
const OWNER: [&str; 3] = ["graph_id", "graph id", "graph"];
const NODE: [&str; 4] = ["node_id", "node id", "id", "node"];
const SOURCE: [&str; 4] = ["source", "src", "from", "sender"];
const TARGET: [&str; 4] = ["target", "dst", "to", "receiver"];
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

pub(crate) fn read(
    graphs: Option<&Path>,
    nodes: &Path,
    edges: &Path,
) -> Result<GraphTables, DataError> {
    let mut graphs = graphs.map(|path| Table::with_header(path, &GRAPH)).transpose()?;
    let (mut nodes, mut edges) =
        (Table::with_header(nodes, &NODE)?, Table::with_header(edges, &SOURCE)?);
    let owners = |table: &mut Table, needed: bool| {
        let present = OWNER.iter().any(|name| table.has(name));
        (present || needed).then(|| table.take_ids(&OWNER)).transpose()
    };
    let node_owners = owners(&mut nodes, graphs.as_ref().is_some_and(|table| table.rows() != 1))?;
    let graph_ids = match &mut graphs {
        Some(table) => Some(unique_ids(table)?),
        None => node_owners.clone(),
    };
    let graph_of = |table: &Table, owners: &Option<Column>, row: usize| {
        let Some((owners, ids)) = owners.as_ref().zip(graph_ids.as_ref()) else { return Ok(0) };
        let unknown = || table.fault((row, format!("there is no graph `{}`", owners.cell(row))));
        ids.code_of(owners.cell(row)).ok_or_else(unknown)
    };
    let node_graphs = (0..nodes.rows()).map(|row| graph_of(&nodes, &node_owners, row));
    let node_graphs: Vec<usize> = node_graphs.collect::<Result<_, _>>()?;

    if let Some((table, ids)) = graphs.as_ref().zip(graph_ids.as_ref()) {
        let is_total = |row: &usize| {
            TOTALS.contains(&&*ids.cell(*row).to_lowercase()) && !node_graphs.contains(row)
        };
        if let Some(row) = (0..table.rows()).find(is_total) {
            let cause = format!(
                "`{}` has no nodes, and looks like a row of totals; remove it",
                ids.cell(row)
            );
            return Err(table.fault((row, cause)));
        }
    }

    // Node ids may start again in each graph, if the edges say which graph they are in.
    let edge_owners = owners(&mut edges, false)?;
    if edge_owners.is_some() && node_owners.is_none() {
        owners(&mut nodes, true)?;
    }
    if NODE.iter().filter(|name| nodes.has(name)).eq(&["id", "node"]) {
        let cause = "has both `id` and `node`; name the one that the edges use `node_id`".into();
        return Err(DataError::File { path: nodes.path, cause });
    }
    let (node_ids, mut node_rows) = (nodes.take_ids(&NODE)?, HashMap::with_capacity(nodes.rows()));
    for (row, &graph) in node_graphs.iter().enumerate() {
        let scope = if edge_owners.is_some() { graph } else { 0 };
        if let Some(first) = node_rows.insert((scope, node_ids.code(row)), row) {
            let hint =
                if node_graphs[first] == graph { "" } else { ", and the edges have no `graph_id`" };
            return Err(nodes
                .fault((row, format!("the node `{}` is listed twice{hint}", node_ids.cell(row)))));
        }
    }
    let (sources, targets) = take_ends(&mut edges)?;
    let ends = (0..edges.rows()).map(|row| {
        let scope = graph_of(&edges, &edge_owners, row)?;
        let [sender, receiver] = [&sources, &targets].map(|end| {
            let node =
                node_ids.code_of(end.cell(row)).and_then(|code| node_rows.get(&(scope, code)));
            let graph = || edge_owners.as_ref().map(|x| format!(" in the graph `{}`", x.cell(row)));
            let cause =
                || format!("there is no node `{}`{}", end.cell(row), graph().unwrap_or_default());
            node.copied().ok_or_else(|| edges.fault((row, cause())))
        });
        let (sender, receiver) = (sender?, receiver?);
        if node_graphs[sender] != node_graphs[receiver] {
            return Err(edges.fault((row, "the edge joins two graphs".into())));
        }
        Ok((sender, receiver))
    });
    let ends = ends.collect::<Result<_, DataError>>()?;
    let graph_count = graph_ids.map_or(1, |ids| ids.distinct().len());
    let node_graphs = node_graphs.into_iter().map(|graph| graph as u32).collect();
    GraphTables::new(
        [vec![edges], vec![nodes], graphs.into_iter().collect()],
        graph_count,
        node_graphs,
        ends,
    )
}

/// The names go in pairs, since `target` beside `src` and `dst` is a label.
fn take_ends(edges: &mut Table) -> Result<(Column, Column), DataError> {
    let pairs = SOURCE.into_iter().zip(TARGET);
    let present: Vec<_> =
        pairs.clone().filter(|(from, to)| edges.has(from) && edges.has(to)).collect();
    if let [(from, to)] = present[..] {
        return Ok((edges.take_ids(&[from])?, edges.take_ids(&[to])?));
    }
    let names: Vec<_> = pairs.map(|(from, to)| format!("`{from}` and `{to}`")).collect();
    let cause = format!("needs exactly one of these pairs of columns: {}", names.join(", "));
    Err(DataError::File { path: edges.path.clone(), cause })
}

fn unique_ids(graphs: &mut Table) -> Result<Column, DataError> {
    let ids = graphs.take_ids(&GRAPH)?;
    match (0..graphs.rows()).find(|&row| ids.code(row) != row) {
        Some(row) => {
            Err(graphs.fault((row, format!("the graph `{}` is listed twice", ids.cell(row)))))
        }
        None => Ok(ids),
    }
}
