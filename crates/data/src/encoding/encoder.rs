//! An encoding at work on the columns of some tables.

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_graph::{Graph, Level, Topology};
use graphnets_report::first_names;

use super::feature::{Encoded, Feature};
use super::positions::Positions;
use super::{DIRECTION_WIDTH, Encoding};
use crate::table::{Column, FastMap};
use crate::tables::full_name;
use crate::text::excerpt;
use crate::{DataError, GraphTables};

pub(crate) struct Encoder<'a> {
    encoding: &'a Encoding,
    tables: &'a GraphTables,
    columns: [Vec<Prepared<'a>>; 3],
    positions: Vec<f32>,
}

/// A feature, and what it makes of each distinct cell.
struct Prepared<'a> {
    column: &'a Column,
    feature: &'a Feature,
    /// Its first place in a row.
    start: usize,
    cells: Vec<Encoded>,
}

impl<'a> Encoder<'a> {
    pub fn new(encoding: &'a Encoding, tables: &'a GraphTables) -> Result<Self, DataError> {
        let present: FastMap<_, _> =
            tables.columns().map(|x| ((x.level, x.column.name.to_lowercase()), x)).collect();
        let (mut columns, mut starts, mut absent) = ([const { Vec::new() }; 3], [0; 3], Vec::new());
        for &(level, ref name, ref feature) in &encoding.features {
            let start = starts[level as usize];
            starts[level as usize] += feature.width();
            if let Some(located) = present.get(&(level, name.to_lowercase())) {
                let cells = feature.encode(located.column).map_err(|x| located.table.fault(x))?;
                columns[level as usize].push(Prepared {
                    column: located.column,
                    feature,
                    start,
                    cells,
                });
            } else if tables.count(level) > 0 {
                absent.push(format!("`{}`", full_name(level, name)));
            }
        }
        if !absent.is_empty() {
            let (names, known) = (first_names(&absent, 8), tables.column_names());
            return Err(DataError::MissingFeatures { names, known });
        }
        let positions = encoding.positions.as_ref().map(|x| x.compute(tables)).transpose()?;
        Ok(Self { encoding, tables, columns, positions: positions.unwrap_or_default() })
    }

    /// The graph of these rows of edges, nodes and graphs, and the row behind each of its edges.
    /// Each edge that has no reverse gets one, after the listed edges, so that messages pass both ways.
    pub fn graph(
        &self,
        [mut edges, nodes, globals]: [Vec<usize>; 3],
        device: &Device,
    ) -> Result<(Graph, Vec<usize>), DataError> {
        let adjacent = nodes.last().is_some_and(|last| last - nodes[0] + 1 == nodes.len());
        let local = |row: usize| match adjacent {
            true => row - nodes[0],
            false => nodes.binary_search(&row).expect("an edge stays within its graph"),
        };
        let listed = edges.iter().map(|&row| self.tables.ends_of(row));
        let mut ends: Vec<_> = listed.map(|(from, to)| (local(from), local(to))).collect();
        let listed: FastMap<_, _> = ends.iter().map(|&(a, b)| ((a as u32, b as u32), ())).collect();
        // Whether each edge may be followed along, and whether against, the way that it points.
        let mut ways = vec![[1.0; DIRECTION_WIDTH]; ends.len()];
        for place in 0..ends.len() {
            let ((sender, receiver), row) = (ends[place], edges[place]);
            if !listed.contains_key(&(receiver as u32, sender as u32)) {
                let back = f32::from(self.tables.directed.as_ref().is_some_and(|x| !x[row]));
                ways[place] = [1.0, back];
                ways.push([back, 1.0]);
                ends.push((receiver, sender));
                edges.push(row);
            }
        }
        let mut graph = Graph::new(Topology::new(nodes.len(), ends)?);
        for (level, &width) in self.encoding.widths().iter() {
            let rows = [&edges, &nodes, &globals][level as usize];
            let mut values = self.encode(level, rows, width);
            let outs = values.chunks_exact_mut(width);
            match level {
                Level::Edges if self.encoding.directed => {
                    outs.zip(&ways)
                        .for_each(|(out, x)| out[width - DIRECTION_WIDTH..].copy_from_slice(x));
                }
                Level::Nodes if self.encoding.positions.is_some() => {
                    outs.zip(rows).for_each(|(out, row)| {
                        let position =
                            &self.positions[row * Positions::WIDTH..][..Positions::WIDTH];
                        out[width - Positions::WIDTH..].copy_from_slice(position);
                    })
                }
                Level::Nodes if !self.encoding.has_features(level) => values.fill(1.0),
                _ => {}
            }
            let values = TensorData::new(values, [rows.len(), width]);
            graph = graph.with(level, Tensor::from_data(values, device))?;
        }
        Ok((graph, edges))
    }

    fn encode(&self, level: Level, rows: &[usize], width: usize) -> Vec<f32> {
        let columns = &self.columns[level as usize];
        let (mut values, mut sums) = (vec![0.0; rows.len() * width], vec![0.0; rows.len()]);
        for word in columns.iter().filter(|x| *x.feature == Feature::Word) {
            word.each_value(rows, |row, _, value| sums[row] += value.abs());
        }
        for column in columns {
            let is_word = *column.feature == Feature::Word;
            column.each_value(rows, |row, place, value| {
                values[row * width + place] = if is_word { value / sums[row] } else { value };
            });
        }
        values
    }

    /// What these tables have that the model was not trained on.
    pub fn surprises(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (level, columns) in Level::ALL.into_iter().zip(&self.columns) {
            for Prepared { column, cells, feature, .. } in columns {
                let rows = |kind| match cells.contains(&kind) {
                    true => column.codes().iter().filter(|&&x| cells[x as usize] == kind).count(),
                    false => 0,
                };
                let name = || format!("`{}`", full_name(level, &column.name));
                let in_rows = |count| format!("in {count} of {} rows", column.rows());
                if let count @ 1.. = rows(Encoded::Unseen) {
                    let unseen =
                        column.distinct().iter().zip(cells).filter(|x| *x.1 == Encoded::Unseen);
                    let unseen: Vec<_> = unseen.map(|(x, _)| format!("`{}`", excerpt(x))).collect();
                    let (name, rows, unseen) = (name(), in_rows(count), first_names(&unseen, 5));
                    notes.push(format!(
                        "{name} has an unseen category {rows}, which is taken as missing: {unseen}"
                    ));
                }
                // No more than a hundredth of the training rows can lie so far out.
                let is_far = |cell: &Encoded| matches!((feature, cell), (Feature::Number { .. }, Encoded::Value(0, x)) if x.abs() > 10.0);
                let far = column.codes().iter().filter(|&&code| is_far(&cells[code as usize]));
                if cells.iter().any(is_far)
                    && let count = far.count()
                    && 4 * count > column.rows()
                {
                    notes.push(format!(
                        "{} is far outside its training values {}; is it in other units?",
                        name(),
                        in_rows(count)
                    ));
                }
                if let count @ 1.. = rows(Encoded::Missing) {
                    notes.push(format!("{} is missing {}, and is imputed", name(), in_rows(count)));
                }
            }
        }
        match (self.encoding.directed, &self.tables.directed, self.tables.is_directed()) {
            (false, _, true) => {
                notes.push("the edges are directed, but the model ignores that".into())
            }
            (true, Some(edges), false) if !edges.is_empty() => {
                notes.push(
                    "the edges are undirected, but the model learned from directed ones".into(),
                );
            }
            _ => {}
        }
        notes
    }
}

impl Prepared<'_> {
    /// Calls `set` with each place among the rows whose value is not 0, the place in it, and the value.
    fn each_value(&self, rows: &[usize], mut set: impl FnMut(usize, usize, f32)) {
        for (position, &row) in rows.iter().enumerate() {
            if let Encoded::Value(place, value) = self.cells[self.column.code(row)]
                && value != 0.0
            {
                set(position, self.start + place, value);
            }
        }
    }
}
