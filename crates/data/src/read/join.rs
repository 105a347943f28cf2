//! Following the ids in the tables from edges to nodes, and from nodes to graphs.

use std::path::Path;

use graphnets_graph::Level;
use rayon::prelude::*;

use super::Format;
use super::table_files::read_edges;
use crate::table::{ABSENT, Column, Dictionary, FastMap, Table, is_among};
use crate::tables::Ids;
use crate::text::{excerpt, with_text};
use crate::{DataError, GraphTables};

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// Nodes or graphs, with the columns of ids taken out of their table.
pub(super) struct Listed {
    pub table: Table,
    pub ids: Column,
    /// The id of each node's graph.
    pub owners: Option<Column>,
}

pub(super) struct Edges {
    pub table: Table,
    pub ends: [Column; 2],
    pub owners: Option<Column>,
    /// For each edge, whether it is directed, if the file says so.
    pub directed: Option<Vec<bool>>,
}

pub(super) fn join(
    format: Format,
    graphs: Option<Listed>,
    nodes: Option<Listed>,
    edges: Edges,
) -> Result<GraphTables, DataError> {
    let Edges { table: edge_table, ends, owners, directed } = edges;
    let end_names = ends.each_ref().map(|end| end.name.clone());
    let (node_owners, edge_owners) =
        (nodes.as_ref().map(|x| (&x.table, &x.owners)), (&edge_table, &owners));
    let (defining_table, defining) = node_owners.unwrap_or(edge_owners);
    let several = graphs.as_ref().is_some_and(|graphs| graphs.table.rows() != 1);
    if defining.is_none() && (several || owners.is_some()) {
        return Err(defining_table.error("needs a column named `graph_id`"));
    }
    let mut graph_names = Dictionary::default();
    let graph_ids = match (&graphs, defining) {
        (Some(graphs), _) => {
            check_unique(graphs, "graph", &inserted(&graphs.ids, &mut graph_names))?;
            Some(graphs.ids.clone())
        }
        (None, Some(owners)) => {
            graph_names.insert_all(owners.ids());
            let names = graph_names.strings();
            Some(Column::new(&owners.name, names.clone(), (0..names.len() as u32).collect()))
        }
        (None, None) => None,
    };
    let graphs_of = |(table, owners): (&Table, &Option<Column>)| {
        owners.as_ref().map(|owners| look_up(table, owners, &graph_names, "graph")).transpose()
    };
    let (node_graphs, scopes) = (node_owners.map(graphs_of).transpose()?, graphs_of(edge_owners)?);

    let (node_ids, node_graphs, ends) = match &nodes {
        None => nodes_from_edges(ends, scopes),
        Some(nodes) => {
            let node_graphs = node_graphs.flatten().unwrap_or_else(|| vec![0; nodes.table.rows()]);
            let scopes = scopes.as_deref().zip(owners.as_ref());
            let ends = find_nodes(nodes, &node_graphs, &edge_table, ends, scopes)?;
            (nodes.ids.clone(), node_graphs, ends)
        }
    };
    if let Some(graphs) = &graphs {
        check_totals(graphs, "graph", "nodes", &[&node_graphs])?;
    }
    let graph_ids = graph_ids.unwrap_or_else(|| Column::of_numbers("graph_id", [0]));
    let ids =
        Ids { graphs: graph_ids, scoped: defining.is_some(), nodes: node_ids, ends: end_names };
    let [nodes, graphs] = [nodes, graphs].map(|x| x.into_iter().map(|x| x.table).collect());
    let mut tables = [vec![edge_table], nodes, graphs];
    Table::share_decimal_commas(&mut tables);
    let joined = GraphTables::new(format, tables, ids, node_graphs, ends)?;
    Ok(GraphTables { directed, ..joined })
}

/// The pairs of ids in a file, as rows of the nodes of these tables.
pub(crate) fn find_pairs(
    tables: &GraphTables,
    path: &Path,
) -> Result<Vec<(usize, usize)>, DataError> {
    let (Edges { table, ends, owners, .. }, _) = with_text(path, |text| read_edges(path, text))?;
    let (Ids { graphs, nodes, scoped, .. }, mut names) = (&tables.ids, Dictionary::default());
    let (node_graphs, owners) = (tables.graphs(Level::Nodes).ids(), owners.filter(|_| *scoped));
    if owners.is_none() && nodes.distinct().len() < nodes.rows() {
        return Err(table.error("needs a column named `graph_id`"));
    }
    names.insert_all(graphs.ids());
    let scopes =
        owners.as_ref().map(|owners| look_up(&table, owners, &names, "graph")).transpose()?;
    let nodes = Listed {
        table: Table::new(path, Vec::new(), Default::default()),
        ids: nodes.clone(),
        owners: None,
    };
    let [from, to] =
        find_nodes(&nodes, node_graphs, &table, ends, scopes.as_deref().zip(owners.as_ref()))?;
    Ok(from.into_iter().zip(to).map(|(from, to)| (from as usize, to as usize)).collect())
}

/// For each row, the number that its id gets among the names.
fn inserted(ids: &Column, names: &mut Dictionary) -> Vec<u32> {
    renumbered(ids.codes().to_vec(), &names.insert_all(ids.ids()))
}

/// For each row, the number of its id among the names, or `ABSENT`.
fn found(ids: &Column, names: &Dictionary) -> Vec<u32> {
    renumbered(ids.codes().to_vec(), &names.find_all(ids.ids()))
}

fn look_up(
    table: &Table,
    ids: &Column,
    known: &Dictionary,
    item: &str,
) -> Result<Vec<u32>, DataError> {
    let found = found(ids, known);
    match found.iter().position(|&code| code == ABSENT) {
        Some(row) => {
            Err(table.error_in(row, format!("there is no {item} `{}`", excerpt(ids.cell(row)))))
        }
        None => Ok(found),
    }
}

/// `numbers` count up from 0 as long as no id comes again.
fn check_unique(listed: &Listed, item: &str, numbers: &[u32]) -> Result<(), DataError> {
    let Some(row) = numbers.iter().zip(0..).position(|(&number, row)| number != row) else {
        return Ok(());
    };
    let owner = |row| listed.owners.as_ref().map(|owners| owners.cell(row));
    let across = owner(row) != owner(numbers[row] as usize);
    let hint = if across { ", and the edges have no `graph_id`" } else { "" };
    let (id, name) = (excerpt(listed.ids.cell(row)), &listed.ids.name);
    Err(listed
        .table
        .error_in(row, format!("the {item} `{id}` is listed twice under `{name}`{hint}")))
}

fn check_totals(
    listed: &Listed,
    item: &str,
    parts: &str,
    used: &[&[u32]],
) -> Result<(), DataError> {
    let Some(row) = listed.table.rows().checked_sub(1) else { return Ok(()) };
    let id = listed.ids.cell(row);
    if is_among(id, &TOTALS) && !used.iter().any(|used| used.contains(&(row as u32))) {
        let cause =
            format!("the {item} `{id}` has no {parts}, and looks like a row of totals; remove it");
        return Err(listed.table.error_in(row, cause));
    }
    Ok(())
}

fn renumbered(mut codes: Vec<u32>, numbers: &[u32]) -> Vec<u32> {
    if numbers.iter().zip(0..).all(|(&number, code)| number == code) {
        return codes;
    }
    let renumber = |codes: &mut [u32]| codes.iter_mut().for_each(|x| *x = numbers[*x as usize]);
    codes.par_chunks_mut(1 << 16).for_each(renumber);
    codes
}

/// The id and the graph of each node that an edge names, and the edges' ends as rows of these.
fn nodes_from_edges(
    ends: [Column; 2],
    scopes: Option<Vec<u32>>,
) -> (Column, Vec<u32>, [Vec<u32>; 2]) {
    let mut names = Dictionary::for_ids(ends[0].distinct().len().max(ends[1].distinct().len()));
    let mut ends = ends.map(|end| {
        let numbers = names.insert_all(end.ids());
        renumbered(end.into_codes(), &numbers)
    });
    let count = names.strings().len();
    let (mut codes, mut graphs) = (Vec::new(), Vec::new());
    if let Some(scopes) = scopes {
        let mut rows = FastMap::default();
        for (end, &graph) in ends.iter_mut().flat_map(|end| end.iter_mut().zip(&scopes)) {
            *end = *rows.entry((graph, *end)).or_insert_with(|| {
                codes.push(*end);
                graphs.push(graph);
                codes.len() as u32 - 1
            });
        }
    } else {
        (codes, graphs) = ((0..count as u32).collect(), vec![0; count]);
    }
    (Column::new("id", names.into_strings(), codes), graphs, ends)
}

/// The edges' ends as rows of the nodes. Node ids may start again in each graph, if the edges say
/// which graph they are in.
fn find_nodes(
    nodes: &Listed,
    node_graphs: &[u32],
    edges: &Table,
    ends: [Column; 2],
    scopes: Option<(&[u32], &Column)>,
) -> Result<[Vec<u32>; 2], DataError> {
    let mut names = Dictionary::for_ids(nodes.ids.distinct().len());
    let (mut numbers, mut rows) = (inserted(&nodes.ids, &mut names), FastMap::default());
    if scopes.is_some() {
        for (number, &graph) in numbers.iter_mut().zip(node_graphs) {
            let next = rows.len() as u32;
            *number = *rows.entry((graph, *number)).or_insert(next);
        }
    }
    check_unique(nodes, "node", &numbers)?;
    let find = |end: &Column| {
        let mut found = found(end, &names);
        for (node, &graph) in found.iter_mut().zip(scopes.map_or(&[][..], |x| x.0)) {
            *node = rows.get(&(graph, *node)).copied().unwrap_or(ABSENT);
        }
        found
    };
    let found: [Vec<u32>; 2] = rayon::join(|| find(&ends[0]), || find(&ends[1])).into();
    let dangling = |end: usize| Some((found[end].iter().position(|&x| x == ABSENT)?, end));
    if let Some((row, end)) = [0, 1].into_iter().filter_map(dangling).min() {
        let graph = scopes.map(|(_, x)| format!(" in the graph `{}`", excerpt(x.cell(row))));
        let file = nodes.table.path.file_name().filter(|_| nodes.table.path != edges.path);
        let file = file.map(|file| format!(" (under `{}` in {})", nodes.ids.name, file.display()));
        let (id, graph) = (excerpt(ends[end].cell(row)), graph.unwrap_or_default());
        let cause = format!("there is no node `{id}`{graph}{}", file.unwrap_or_default());
        return Err(edges.error_in(row, cause));
    }
    check_totals(nodes, "node", "edges", &[&found[0], &found[1]])?;
    Ok(found)
}
