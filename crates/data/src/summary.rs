//! What was understood of some tables. This is `graphnets inspect`.

use graphnets_graph::Level;
use graphnets_report::{NetworkDrawing, Picture, Report, first_names};
use rayon::prelude::*;
use serde_json::json;

use crate::table::{Column, Content, FastMap, Fault};
use crate::tables::Located;
use crate::text::excerpt;
use crate::{DataError, GraphTables};

const MOST_LINES: usize = 40;

/// A column's type, more about it, and the number of its missing cells.
type Description = Result<(&'static str, String, usize), Fault>;

impl GraphTables {
    /// A report with the sizes as its title and its first fields.
    pub fn sizes(&self) -> Report {
        let [edges, nodes, graphs] = Level::ALL.map(|level| self.count(level));
        let counted = |count, item| format!("{count} {item}{}", if count == 1 { "" } else { "s" });
        let title = [counted(graphs, "graph"), counted(nodes, "node"), counted(edges, "edge")];
        let mut report = Report::new(title.join(", "));
        report.field("graphs", graphs).field("nodes", nodes).field("edges", edges);
        report
    }

    /// The sizes, the structure, and each column's type and missing values. A column that cannot be
    /// read gets a warning.
    pub fn summary(&self) -> Report {
        let mut report = self.sizes();
        let files: Vec<_> = self.files().iter().map(|path| path.to_string_lossy()).collect();
        let names = self.files().into_iter().map(|path| path.file_name().unwrap_or_default());
        let names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
        report.field("format", self.format.to_string()).field("read", files);
        report.line("format", format!("{}, from {}", self.format, first_names(&names, 8)));
        let direction = match &self.directed {
            None => "not declared, so undirected",
            Some(edges) if !edges.contains(&true) => "undirected",
            Some(edges) if edges.contains(&false) => "some edges are directed",
            Some(_) => "directed",
        };
        report.field("directed", self.is_directed()).line("direction", direction);
        let columns: Vec<_> = self.columns().filter(|x| !x.column.name.is_empty()).collect();
        let describe_all = || columns.par_iter().map(|x| describe(x.column)).collect::<Vec<_>>();
        let (structure, descriptions) = rayon::join(|| self.structure(), describe_all);
        for (key, label, count) in [
            ("isolated_nodes", "isolated nodes", structure.isolated_nodes),
            ("self_loops", "loops", structure.self_loops),
            ("parallel_edges", "parallel edges", structure.parallel_edges),
            ("unordered_pairs", "joined pairs", structure.unordered_pairs),
            ("two_way_pairs", "listed both ways", structure.two_way_pairs),
        ] {
            report.field(key, count).line(label, count);
        }
        Self::list_columns(columns.into_iter().zip(descriptions), &mut report);
        report
    }

    fn list_columns<'a>(
        columns: impl Iterator<Item = (Located<'a>, Description)>,
        report: &mut Report,
    ) {
        let (mut fields, mut lines, mut total) =
            (Vec::new(), Vec::<(Vec<String>, String)>::new(), 0);
        for (located, description) in columns {
            let (kind, detail, missing) = description.unwrap_or_else(|fault| {
                report.warning(located.table.fault(fault));
                ("unreadable", String::new(), 0)
            });
            let (name, gaps) = (located.full_name(), format!(", {missing} missing"));
            let text = format!("{kind}{detail}{}", if missing > 0 { &gaps } else { "" });
            fields.push(json!({"name": name, "type": kind, "missing": missing}));
            total += missing;
            match lines.last_mut() {
                Some((names, last)) if *last == text && fields.len() > MOST_LINES / 2 => {
                    names.push(excerpt(&name))
                }
                _ => lines.push((vec![excerpt(&name)], text)),
            }
        }
        report.field("missing_values", total).line("missing values", total);
        for (names, text) in lines.iter().take(MOST_LINES) {
            report.line(first_names(names, 1), text);
        }
        if lines.len() > MOST_LINES {
            let more: usize = lines[MOST_LINES..].iter().map(|(names, _)| names.len()).sum();
            report.line(format!("{more} more columns"), "see `--json`");
        }
        report.field("columns", fields);
    }

    /// Draws the graph with this id, or else the first, and colours its nodes by a column.
    pub fn draw(&self, graph: Option<&str>, colour: Option<&str>) -> Result<Picture, DataError> {
        let ids = &self.ids.graphs;
        let number = (0..ids.rows()).find(|&row| graph.is_none_or(|id| ids.cell(row) == id));
        let number =
            number.ok_or_else(|| DataError::NoSuchGraph(graph.unwrap_or_default().into()))?;
        let colour = colour.map(|name| self.column(name)).transpose()?;
        if let Some(located) = colour.filter(|located| located.level != Level::Nodes) {
            let cause = "cannot colour the nodes, since it is not one of theirs".into();
            return Err(DataError::UnsuitableColumn { name: located.full_name(), cause });
        }
        let names = self.captions().unwrap_or(&self.ids.nodes);
        let places: FastMap<_, _> = self.graphs(Level::Nodes).members(number).zip(0..).collect();
        let node = |row| (excerpt(names.cell(row)), colour.map(|x| excerpt(x.column.cell(row))));
        let edge = |row: usize| {
            let ends = <[usize; 2]>::from(self.ends_of(row)).map(|node| places[&node]);
            (ends, self.directed.as_ref().is_some_and(|directed| directed[row]))
        };
        let drawing = NetworkDrawing {
            title: if self.ids.scoped {
                format!("Graph {}", excerpt(ids.cell(number)))
            } else {
                String::new()
            },
            nodes: self.graphs(Level::Nodes).members(number).map(node).collect(),
            edges: self.graphs(Level::Edges).members(number).map(edge).collect(),
        };
        Ok(drawing.draw()?)
    }
}

fn describe(column: &Column) -> Description {
    Ok(match column.content()? {
        Content::Numbers(numbers) => {
            let whole = numbers.iter().all(|x| x.is_nan() || x.fract() == 0.0);
            let (least, most) = rayon::join(
                || numbers.iter().copied().fold(f64::MAX, f64::min),
                || numbers.iter().copied().fold(f64::MIN, f64::max),
            );
            let detail = format!(" from {} to {}", least as f32, most as f32);
            let detail = if whole { format!(" from {least} to {most}") } else { detail };
            (
                if whole { "integer" } else { "number" },
                detail,
                rows_where(column, |x| numbers[x].is_nan()),
            )
        }
        Content::Text => {
            let mut words = (0..column.distinct().len()).filter_map(|code| column.word(code));
            let first: Vec<_> =
                words.by_ref().take(3).map(|x| format!("`{}`", excerpt(x))).collect();
            let detail = match words.count() {
                0 => format!(": {}", first.join(", ")),
                more => format!(": {} and {more} more", first.join(", ")),
            };
            let missing = rows_where(column, |code| column.word(code).is_none());
            if first.is_empty() {
                ("empty", String::new(), missing)
            } else {
                ("text", detail, missing)
            }
        }
    })
}

/// The number of rows whose distinct cell passes the test.
fn rows_where(column: &Column, passes: impl Fn(usize) -> bool) -> usize {
    match (0..column.distinct().len()).any(&passes) {
        true => column.codes().iter().filter(|&&code| passes(code as usize)).count(),
        false => 0,
    }
}
