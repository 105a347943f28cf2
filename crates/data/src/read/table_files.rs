//! A table of edges, and the tables of nodes and of graphs beside it.

use std::path::{Path, PathBuf};

use super::join::{Edges, Listed, join};
use super::names::{self, GRAPH, NODE, OWNER};
use super::{FileName, Folder, Format, edge_list};
use crate::table::{Column, Dialect, Opening, Table, is_among, read_number};
use crate::text::with_text;
use crate::{DataError, GraphTables};

const EDGE_WORDS: [&str; 4] = ["edges", "links", "edgelist", "edge"];
const NODE_WORDS: [&str; 6] =
    ["nodes", "vertices", "nodelist", "node_features", "node_attributes", "node"];
const GRAPH_WORDS: [&str; 2] = ["graphs", "graph"];

pub(super) fn lists_edges(stem: &str) -> bool {
    around(stem, &EDGE_WORDS).is_some()
}

/// The name before and after one of these words.
fn around<'a>(stem: &'a str, words: &[&str]) -> Option<(&'a str, &'a str)> {
    let stands_alone = |(before, after): &(&str, &str)| {
        !before.ends_with(char::is_alphabetic) && !after.starts_with(char::is_alphabetic)
    };
    words.iter().find_map(|word| stem.rsplit_once(word).filter(stands_alone))
}

/// The table that is named like this one, with one of the `wanted` words for one of its `own`.
fn beside(folder: &Folder, name: &FileName, own: &[&str], wanted: &[&str]) -> Option<PathBuf> {
    let (before, after) = around(&name.stem, own)?;
    wanted.iter().find_map(|word| {
        let stem = format!("{before}{word}{after}");
        let alike = folder.files(|other| other.stem == stem && other.extension == name.extension);
        alike.into_iter().next().or_else(|| folder.table(&stem))
    })
}

/// The edges that go with a table of nodes or of graphs.
pub(super) fn edges_beside(folder: &Folder, name: &FileName) -> Option<PathBuf> {
    let own = [&NODE_WORDS[..], &GRAPH_WORDS[..1]].concat();
    beside(folder, name, &own, &EDGE_WORDS).filter(|_| !lists_edges(&name.stem))
}

pub(super) fn read(path: &Path, text: &str, folder: &Folder) -> Result<GraphTables, DataError> {
    let sibling = |words| beside(folder, &FileName::of(path), &EDGE_WORDS, words);
    let read_nodes = || sibling(&NODE_WORDS).map(|path| read_nodes(&path)).transpose();
    let (nodes, edges) = rayon::join(read_nodes, || read_edges(path, text));
    let graphs = sibling(&GRAPH_WORDS[..1]).map(|path| read_graphs(&path)).transpose()?;
    let (nodes, (edges, format)) = (nodes?, edges?);
    join(format, graphs, nodes, edges)
}

/// Reads a table of pairs, or an edge list.
pub(super) fn read_edges(path: &Path, text: &str) -> Result<(Edges, Format), DataError> {
    let Some((opening, header)) = Opening::with_header(text, &Dialect::OF_TABLES, heads_edges)
        .or_else(|| Opening::with_header(text, &[Dialect::SPACES], heads_edges))
    else {
        return Ok((edge_list::read(path, text)?, Format::EdgeList));
    };
    let mut table = Table::parse(path, text, &opening.under(header))?;
    let [ends] = names::ends(names_of(&table))[..] else {
        let cause = format!("needs exactly one of these pairs of columns: {}", names::usual_ends());
        return Err(table.error(cause));
    };
    let ends = take_ends(&mut table, ends)?;
    let (owners, titles) = (take(&mut table, &OWNER)?, &text[..opening.rows[header].span.start]);
    let directed = take_directions(&mut table)?
        .or_else(|| Some(vec![edge_list::declared_direction(titles)?; table.rows()]));
    Ok((Edges { table, ends, owners, directed }, Format::Tables))
}

/// Whether a row names the two ends. In an edge list, nodes may be called `source` or `u` too, and
/// a comment may name the columns.
fn heads_edges(opening: &Opening, row: usize) -> bool {
    let cells = &opening.rows[row].cells;
    let is_comment = |x: &str| x.starts_with("# ") || x.starts_with('%');
    let is_id = |name: &String| {
        let mut others = opening.rows.iter().map(|other| &other.cells).filter(|&x| x != cells);
        others.any(|other| other.len() > 1 && other[..2].contains(name))
    };
    let fit = |ends: &[usize; 2]| {
        let plain_header =
            row == 0 && opening.dialect != Dialect::SPACES && cells[ends[0]].len() > 1;
        (plain_header || !ends.iter().any(|&end| is_id(&cells[end])))
            && (opening.dialect != Dialect::SPACES || *ends == [0, 1])
    };
    names::ends(cells.iter().map(String::as_str)).iter().any(fit)
        && !(is_comment(&cells[0]) && opening.dialect == Dialect::TABS)
}

fn take_ends(table: &mut Table, [from, to]: [usize; 2]) -> Result<[Column; 2], DataError> {
    let ends = [table.take_ids(from)?, table.take_ids(to - usize::from(to > from))?];
    if let Some(from) = ends[0].distinct().iter().position(|id| id == ends[0].name)
        && let row = ends[0].first_row(from)
        && ends[1].cell(row) == ends[1].name
    {
        return Err(table.error_in(row, "the header comes again"));
    }
    // Any text may be an id, but R and databases write a gap among numbers so.
    let is_gap = |id: &str| is_among(id, &["na", "n/a", "nan", "null"]);
    let ids = || ends.iter().flat_map(|end| end.distinct().iter());
    if let Some((end, code)) =
        ends.iter().find_map(|x| Some((x, x.distinct().iter().position(is_gap)?)))
        && ids().all(|id| is_gap(id) || read_number(id).is_some())
        && !ids().all(is_gap)
    {
        return Err(table.fault(end.fault(code, "is missing, as all other ids are numbers")));
    }
    Ok(ends)
}

/// Gephi's column `Type`. One with other words is an ordinary column.
fn take_directions(edges: &mut Table) -> Result<Option<Vec<bool>>, DataError> {
    let declares = |&place: &usize| {
        let mut kinds = edges.columns[place].distinct().iter().filter(|kind| !kind.is_empty());
        kinds.clone().any(|kind| is_among(kind, &["directed", "undirected"]))
            && kinds.all(|kind| is_among(kind, &["directed", "undirected", "mutual"]))
    };
    let Some(place) = edges.find(&["type"]).filter(declares) else { return Ok(None) };
    let column = edges.take_ids(place)?;
    let kinds: Vec<_> =
        column.distinct().iter().map(|kind| is_among(kind, &["directed"])).collect();
    Ok(Some(column.codes().iter().map(|&code| kinds[code as usize]).collect()))
}

fn read_nodes(path: &Path) -> Result<Listed, DataError> {
    let mut table = with_ids(path, &NODE)?;
    let has = |name| names::find(names_of(&table), &[name]).is_some();
    if has("id") && has("node") && !has("nodeid") {
        return Err(
            table.error("has both `id` and `node`; name the one that the edges use `node_id`")
        );
    }
    let owners = take(&mut table, &OWNER)?;
    // The edges will show whether the first column is the right one.
    let ids = match take(&mut table, &NODE)? {
        Some(ids) => ids,
        None => table.take_ids(0)?,
    };
    Ok(Listed { table, ids, owners })
}

fn read_graphs(path: &Path) -> Result<Listed, DataError> {
    let mut table = with_ids(path, &GRAPH)?;
    let ids = take(&mut table, &GRAPH)?;
    let ids = ids.ok_or_else(|| table.error("needs a column named `graph_id` or `id`"))?;
    Ok(Listed { table, ids, owners: None })
}

/// One of the names tells the header from titles above it, and shows the delimiter.
fn with_ids(path: &Path, ids: &[&str]) -> Result<Table, DataError> {
    with_text(path, |text| {
        let names_ids = |opening: &Opening, row: usize| {
            names::find(opening.rows[row].cells.iter().map(String::as_str), ids).is_some()
        };
        let has_words = |(opening, row): &(Opening, usize)| {
            opening.rows[*row].cells.iter().all(|cell| cell.parse::<f64>().is_err())
        };
        let found = Opening::with_header(text, &Dialect::OF_TABLES, names_ids)
            .or_else(|| Opening::most_regular(text).filter(has_words));
        let cause = || DataError::in_file(path, "found no header with a column named `id`");
        let (opening, header) = found.ok_or_else(cause)?;
        Table::parse(path, text, &opening.under(header))
    })
}

fn names_of(table: &Table) -> impl Iterator<Item = &str> {
    table.columns.iter().map(|column| column.name.as_str())
}

fn take(table: &mut Table, wanted: &[&str]) -> Result<Option<Column>, DataError> {
    let place = names::find(names_of(table), wanted);
    place.map(|place| table.take_ids(place)).transpose()
}
