//! The folder `raw` of an Open Graph Benchmark data set, and the folder `split` beside it.

use std::iter::repeat_n;

use super::numbered::{check_rows, default_targets, whole_numbers};
use super::{Folder, Format};
use crate::table::{Column, RowLines, Strings, Table};
use crate::tables::Ids;
use crate::{DataError, GraphTables};

/// The most nodes that neither an edge nor a row of features shows to be there.
const MOST_BARE_NODES: usize = 1 << 24;
const SUBSETS: [&str; 3] = ["train", "valid", "test"];

pub(super) fn is_in(folder: &Folder) -> bool {
    folder.table("num-node-list").is_some()
}

pub(super) fn read(folder: &Folder) -> Result<GraphTables, DataError> {
    let required = |stem: &str| {
        let absent = || DataError::in_file(&folder.path, format!("has no file {stem}.csv.gz"));
        Table::without_header(&folder.table(stem).ok_or_else(absent)?, "")
    };
    let [node_list, edge_list, mut edges] =
        [required("num-node-list")?, required("num-edge-list")?, required("edge")?];
    let mut tables =
        [side_tables(folder, "edge")?, side_tables(folder, "node")?, side_tables(folder, "graph")?];

    let most_nodes = tables[1].first().map_or(2 * edges.rows() + MOST_BARE_NODES, Table::rows);
    let [sizes] = whole_numbers(&node_list, "number of nodes", 0..=most_nodes)?;
    let [edge_counts] = whole_numbers(&edge_list, "number of edges", 0..=edges.rows())?;
    let [node_count, edge_count] =
        [&sizes, &edge_counts].map(|x| x.iter().map(|&x| x as usize).sum());
    if edge_counts.len() != sizes.len() || edge_count != edges.rows() {
        let (counted, listed) = ((edge_count, edge_counts.len()), (edges.rows(), sizes.len()));
        return Err(edge_list.error(format!(
            "counts {} edges in {} graphs, but there are {} edges and {} graphs",
            counted.0, counted.1, listed.0, listed.1
        )));
    }
    check_rows(&tables, [edge_count, node_count, sizes.len()])?;
    if node_count > most_nodes {
        return Err(node_list.error(format!("counts more nodes than the limit of {most_nodes}")));
    }

    let mut ends: [Vec<u32>; 2] = whole_numbers(&edges, "node number", 0..=node_count)?;
    let (mut first_node, mut first_edge) = (0, 0);
    for (&size, &count) in sizes.iter().zip(&edge_counts) {
        let rows = first_edge..first_edge + count as usize;
        for (row, end) in ends.iter_mut().flat_map(|x| rows.clone().zip(&mut x[rows.clone()])) {
            if *end >= size {
                let cause = format!("there is no node {end} in this graph of {size} nodes");
                return Err(edges.error_in(row, cause));
            }
            *end += first_node;
        }
        (first_node, first_edge) = (first_node + size, rows.end);
    }

    let default_targets = default_targets(&tables, &["graph_label", "node_label"]);
    let (level, rows) = if sizes.len() > 1 { (2, sizes.len()) } else { (1, node_count) };
    tables[level].extend(splits(folder, rows)?);
    edges.columns.clear();
    tables[0].insert(0, edges);
    let graph_ids = Column::of_numbers("graph_id", 0..sizes.len() as u32);
    let ids = Ids::numbered(graph_ids, sizes.iter().flat_map(|&size| 0..size));
    let node_graphs =
        sizes.iter().zip(0..).flat_map(|(&size, graph)| repeat_n(graph, size as usize));
    let tables = GraphTables::new(Format::Ogb, tables, ids, node_graphs.collect(), ends)?;
    Ok(GraphTables { default_targets, ..tables })
}

/// `node-feat`, `node-label`, `node_year` and the like.
fn side_tables(folder: &Folder, level: &str) -> Result<Vec<Table>, DataError> {
    let stems = folder.entries.iter().filter(|(name, _)| name.is_table()).map(|x| &x.0.stem);
    let mut stems: Vec<_> = stems.collect();
    stems.retain(|stem| stem.strip_prefix(level).is_some_and(|x| x.starts_with(['-', '_'])));
    stems.dedup();
    let read = |stem: &String| {
        let table = Table::without_header(&folder.table(stem)?, &stem.replace('-', "_"));
        Some(table.map(|mut table| {
            // OGB's molecules have 9 categories for each atom, and 3 for each bond.
            let coded = matches!((&**stem, table.width()), ("node-feat", 9) | ("edge-feat", 3));
            table.columns.iter_mut().for_each(|column| column.coded = coded);
            table
        }))
    };
    stems.into_iter().filter_map(read).collect()
}

/// A column `split_NAME` for each folder `split/NAME` that lists rows.
fn splits(raw: &Folder, rows: usize) -> Result<Vec<Table>, DataError> {
    let (parent, mut tables) = (raw.path.join("../split"), Vec::new());
    let schemes = if parent.is_dir() { Folder::list(&parent)?.entries } else { Vec::new() };
    for (name, path) in schemes.into_iter().filter(|(_, path)| path.is_dir()) {
        let (folder, mut codes) = (Folder::list(&path)?, vec![0; rows]);
        let files =
            SUBSETS.into_iter().zip(1..).filter_map(|(x, code)| Some((folder.table(x)?, code)));
        for (file, code) in files {
            let table = Table::without_header(&file, "")?;
            let [listed] = whole_numbers(&table, "row number", 0..=rows.saturating_sub(1))?;
            for (place, &row) in listed.iter().enumerate() {
                match codes.get_mut(row as usize) {
                    Some(subset) if *subset == 0 || *subset == code => *subset = code,
                    _ => return Err(table.error_in(place, format!("{row} is in another part too"))),
                }
            }
        }
        if codes.iter().any(|&code| code > 0) {
            let (mut words, mut lines) = (Strings::default(), RowLines::default());
            ["none"].into_iter().chain(SUBSETS).for_each(|word| words.push(word));
            (1..=rows as u64).for_each(|line| lines.push(line));
            let column = Column::new(&format!("split_{}", name.stem), words, codes);
            tables.push(Table::new(&path, vec![column], lines));
        }
    }
    Ok(tables)
}
