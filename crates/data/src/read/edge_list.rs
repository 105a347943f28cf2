//! Lines of two ids and perhaps some values, with comments in place of a header.

use std::collections::HashSet;
use std::path::Path;

use super::join::Edges;
use super::records::Records;
use super::{json, names, python_dict};
use crate::DataError;
use crate::table::{Column, Dialect, Layout, Opening, Table, read_number};
use crate::text::excerpt;

const NEEDS_HEADER: &str = "name the columns of the two ends `source` and `target` in a header";

pub(super) fn read(path: &Path, text: &str) -> Result<Edges, DataError> {
    let is_comment = |line: &str| line.trim().is_empty() || line.trim().starts_with(['#', '%']);
    let lines = text.split_inclusive(['\n', '\r']);
    let start = lines.take_while(|line| is_comment(line)).map(str::len).sum();
    let (comments, body) = text.split_at(start);
    if text.starts_with("%%MatrixMarket") || body.trim_start().starts_with('*') {
        return Err(DataError::in_file(path, "Matrix Market and Pajek files cannot be read"));
    }
    let first = body.split(['\n', '\r']).next().unwrap_or_default();
    let mut table = match split_dict(first) {
        Some(_) => with_dicts(path, text)?,
        None => Table::parse(path, text, &layout(path, text, start)?)?,
    };
    let ends = [table.take_ids(0)?, table.take_ids(0)?];
    if split_dict(first).is_none() && may_be_header(&table, &ends, first.contains([',', ';'])) {
        return Err(table.error_in(0, format!("this may be an edge or a header; {NEEDS_HEADER}")));
    } else if let Some(code) = ends[1].distinct().iter().position(|id| id.starts_with(['#', '%'])) {
        let cause = format!(
            "starts like a comment, so lines that begin with it would be lost; {NEEDS_HEADER}"
        );
        return Err(table.fault(ends[1].fault(code, &cause)));
    }
    let directed = declared_direction(comments).map(|directed| vec![directed; table.rows()]);
    Ok(Edges { table, ends, owners: None, directed })
}

/// Whether the first row has words that name no node of any other, where headers are usual or
/// such edges are not.
fn may_be_header(table: &Table, ends: &[Column; 2], is_csv: bool) -> bool {
    let is_number = |cell: &str| read_number(cell).is_some();
    if table.rows() < 2 - usize::from(is_csv) || ends.iter().all(|end| is_number(end.cell(0))) {
        return false;
    }
    let comes_again = |id: &str| {
        let is_in = |end: &Column| end.distinct().iter().position(|other| other == id);
        ends.iter()
            .any(|end| is_in(end).is_some_and(|code| end.codes()[1..].contains(&(code as u32))))
    };
    let has_a_name = |values: &Column| !is_number(values.cell(0)) && is_number(values.cell(1));
    let nodes: HashSet<_> = ends.iter().flat_map(|end| end.distinct().iter().take(1000)).collect();
    let others_meet = nodes.len() < 2 * table.rows();
    !ends.iter().any(|end| comes_again(end.cell(0)))
        && (is_csv || others_meet || table.columns.iter().any(has_a_name))
}

/// Whether the comments say that the graph is directed, as SNAP's and KONECT's do.
pub(super) fn declared_direction(comments: &str) -> Option<bool> {
    comments.lines().find_map(|line| {
        let words = line.trim().strip_prefix(['#', '%'])?.split(|x: char| !x.is_alphabetic());
        match &*words.into_iter().find(|word| !word.is_empty())?.to_lowercase() {
            "directed" | "asym" => Some(true),
            "undirected" | "sym" => Some(false),
            _ => None,
        }
    })
}

fn layout(path: &Path, text: &str, start: usize) -> Result<Layout, DataError> {
    let (comments, body) = text.split_at(start);
    let dialects = Dialect::OF_TABLES.into_iter().chain([Dialect::SPACES]);
    let openings = dialects.map(|x| Opening::new(body, Dialect { comments: true, ..x }));
    let is_number = |cell: &String| read_number(cell).is_some();
    let numbered = |cells: &[String]| cells.len() > 1 && cells[..2].iter().all(is_number);
    let all_numbered = |x: &Opening| x.rows.iter().all(|row| numbered(&row.cells));
    let pairs = |x: &Opening| x.rows.iter().filter(|row| row.cells.len() > 1).count();
    let opening = openings
        .min_by_key(|x| std::cmp::Reverse((pairs(x), all_numbered(x))))
        .filter(|x| pairs(x) > 0);
    let no_edges = format!("has no edges, which are lines of two ids; or else {NEEDS_HEADER}");
    let Opening { dialect, rows } = opening.ok_or_else(|| DataError::in_file(path, no_edges))?;
    let refuse = |row: usize, cause: &str| {
        let line = crate::text::Lines::new(text).at(start + rows[row].span.start);
        DataError::in_line(path, line, format!("{cause}; {NEEDS_HEADER}"))
    };

    let words = rows.iter().take_while(|row| !row.cells.iter().take(2).any(is_number)).count();
    let titled =
        (1..=rows.len() / 2).contains(&words) && rows[words..].iter().all(|x| numbered(&x.cells));
    let first = if titled { words } else { 0 };
    let cells = &rows[first].cells;
    if cells.len() < 2 {
        return Err(refuse(first, "an edge needs two ids"));
    } else if titled && cells.len() > 2 && rows[first - 1].cells.len() == cells.len() {
        return Err(refuse(first - 1, "it is not clear which columns are the ends of an edge"));
    } else if cells.len() > 4 && (cells.len().abs_diff(rows.len()) < 2 || cells.len() > 16) {
        return Err(refuse(first, "this looks like a matrix, and not like a list of edges"));
    }
    // Lists of numbers mix tabs and spaces, as one of SNAP's does.
    let only_numbers = rows[first..]
        .iter()
        .all(|row| row.cells.len() == cells.len() && row.cells.iter().all(is_number));
    let dialect = if only_numbers && dialect.delimiter == b'\t' {
        Dialect { delimiter: b' ', ..dialect }
    } else {
        dialect
    };
    let names = column_names(comments, cells.len());
    Ok(Layout { dialect, start: start + rows[first].span.start, names })
}

/// The names in a comment, or else `source`, `target`, `weight`, `column_4` and so on.
fn column_names(comments: &str, width: usize) -> Vec<String> {
    let words = |line: &str| {
        let words = line.split(['#', '%', ' ', '\t', ',', ';']).filter(|word| !word.is_empty());
        words.map(String::from).collect::<Vec<_>>()
    };
    let fit = |words: &Vec<String>| {
        words.len() == width && names::ends(words.iter().map(String::as_str)) == [[0, 1]]
    };
    comments.lines().map(words).rfind(fit).unwrap_or_else(|| {
        let more = (4..).map(|number| format!("column_{number}"));
        ["source", "target", "weight"]
            .map(String::from)
            .into_iter()
            .chain(more)
            .take(width)
            .collect()
    })
}

/// The ids, and the dictionary after them that networkx writes.
fn split_dict(line: &str) -> Option<(&str, &str)> {
    let (ids, dict) = line.split_at(line.find('{')?);
    let delimiter = ids.chars().next_back().filter(|x| " \t,;".contains(*x))?;
    ids.trim_end_matches(delimiter).contains(delimiter).then_some((ids, dict))
}

fn with_dicts(path: &Path, text: &str) -> Result<Table, DataError> {
    let mut edges = Records::new(path, &["source", "target"]);
    for (line, number) in text.lines().flat_map(|line| line.split('\r')).map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with(['#', '%']) {
            continue;
        }
        let refuse = |cause: String| DataError::in_line(path, number, cause);
        let (ids, dict) = split_dict(line).unwrap_or((line, "{}"));
        let delimiter = ids.chars().next_back().filter(|x| "\t,;".contains(*x)).unwrap_or(' ');
        let ids: Vec<_> = ids.split(delimiter).map(str::trim).filter(|x| !x.is_empty()).collect();
        let [source, target] = ids[..] else {
            return Err(refuse(format!("has {} ids, but an edge has 2", ids.len())));
        };
        edges.start(number);
        edges.set_id(0, source);
        edges.set_id(1, target);
        let json = python_dict::to_json(dict);
        let attributes = json.as_deref().and_then(|json| serde_json::from_str(json).ok());
        let attributes =
            attributes.ok_or_else(|| refuse(format!("`{}` is no dictionary", excerpt(dict))))?;
        json::set_value(&mut edges, "", attributes)?;
    }
    edges.finish()
}
