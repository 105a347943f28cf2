//! A model's answers, beside the user's ids.

use std::io::{self, Write};

use graphnets_graph::Level;

use crate::table::{Column, inert, plain};
use crate::{DataError, Encoding, GraphTables, Meaning};

/// An answer in the labels or the units of the data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Prediction<'a> {
    /// The most likely class.
    Class(&'a str),
    /// The number.
    Number(f64),
}

/// The answers for the edges, the nodes or the graphs of some tables, or for pairs of nodes.
#[derive(Debug, Clone)]
pub struct Predictions {
    ids: Vec<Column>,
    /// For each pair, the node that it starts at.
    first_nodes: Vec<usize>,
    targets: Vec<(String, Meaning)>,
    /// For each row and target, the number or the probability of each class.
    values: Vec<f64>,
    width: usize,
}

impl Predictions {
    /// Reads a model's outputs, one row after another: for each of the `pairs`, or without them for
    /// each row of the target's table.
    ///
    /// # Panics
    /// If there is not one such row, of the encoding's output width, for each.
    pub fn new(
        encoding: &Encoding,
        tables: &GraphTables,
        pairs: Option<&[(usize, usize)]>,
        outputs: &[f32],
    ) -> Result<Self, DataError> {
        let (ids, width) = (id_columns(encoding, tables, pairs), encoding.output_width());
        assert_eq!(outputs.len(), ids[0].rows() * width, "the outputs do not fit the rows");
        if let Some(place) = outputs.iter().position(|output| !output.is_finite()) {
            let cells: Vec<_> = ids.iter().map(|column| column.cell(place / width)).collect();
            return Err(DataError::NotFinite(cells.join(", ")));
        }
        let mut values = Vec::with_capacity(outputs.len());
        for mut row in outputs.chunks_exact(width) {
            for (_, meaning) in encoding.targets() {
                meaning.decode(&row[..meaning.width()], &mut values);
                row = &row[meaning.width()..];
            }
        }
        let first_nodes = pairs.into_iter().flatten().map(|pair| pair.0).collect();
        Ok(Self { ids, first_nodes, targets: encoding.targets().to_vec(), values, width })
    }

    /// The mean of the answers of several models for the same rows, unless there are none or their
    /// targets differ.
    pub fn mean(all: Vec<Self>) -> Option<Self> {
        let (count, mut all) = (all.len() as f64, all.into_iter());
        let mut sum = all.next()?;
        for more in all {
            (more.header() == sum.header() && more.rows() == sum.rows()).then_some(())?;
            sum.values.iter_mut().zip(more.values).for_each(|(sum, value)| *sum += value);
        }
        sum.values.iter_mut().for_each(|sum| *sum /= count);
        Some(sum)
    }

    /// Of each run of pairs that start at one node, the `count` with the highest probability of a
    /// link, from that down.
    pub fn likeliest_links(self, count: usize) -> Self {
        let probability = |row: usize| self.values[(row + 1) * self.width - 1];
        let (mut rows, mut kept) = (Vec::from_iter(0..self.rows()), Vec::new());
        for run in rows.chunk_by_mut(|&a, &b| self.first_nodes.get(a) == self.first_nodes.get(b)) {
            run.sort_by(|&a, &b| probability(b).total_cmp(&probability(a)));
            kept.extend(run.iter().take(count).copied());
        }
        let values = kept.iter().flat_map(|row| &self.values[row * self.width..][..self.width]);
        let ids = self.ids.iter().map(|column| column.picked(&column.name, kept.iter().copied()));
        let first_nodes =
            kept.iter().filter_map(|&row| self.first_nodes.get(row).copied()).collect();
        Self { ids: ids.collect(), first_nodes, values: values.copied().collect(), ..self }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.ids[0].rows()
    }

    /// The ids of a row: its graph's if there are several, and its node's or those of its two ends.
    pub fn ids(&self, row: usize) -> impl Iterator<Item = &str> {
        self.ids.iter().map(move |column| column.cell(row))
    }

    /// The answer of a row for one of the targets.
    pub fn get(&self, row: usize, target: usize) -> Prediction<'_> {
        let values = self.values(row, target);
        match &self.targets[target].1 {
            Meaning::Classes(names) => Prediction::Class(&names[crate::best_class(values)]),
            Meaning::Number { .. } => Prediction::Number(values[0]),
        }
    }

    /// The probability of each class of a target, or its one number.
    pub fn values(&self, row: usize, target: usize) -> &[f64] {
        let start: usize = self.targets[..target].iter().map(|(_, x)| x.width()).sum();
        &self.values[row * self.width + start..][..self.targets[target].1.width()]
    }

    /// Writes the ids, the predictions and the probabilities. Text that a spreadsheet would run as
    /// a formula gets an apostrophe in front.
    pub fn write_csv(&self, output: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(self.header().iter().map(|x| inert(x).into_owned())).map_err(plain)?;
        let mut cells = Vec::new();
        for row in 0..self.rows() {
            cells.extend(self.ids(row).map(inert));
            for (target, (_, meaning)) in self.targets.iter().enumerate() {
                cells.push(match (self.get(row, target), meaning) {
                    (Prediction::Class(class), _) => inert(class),
                    (Prediction::Number(number), meaning) => to_precision(number, meaning).into(),
                });
            }
            for (target, (_, meaning)) in self.targets.iter().enumerate() {
                let probabilities =
                    self.values(row, target).iter().map(|x| format!("{x:.7}").into());
                cells.extend(probabilities.filter(|_| matches!(meaning, Meaning::Classes(_))));
            }
            writer.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(plain)?;
            cells.clear();
        }
        writer.flush()
    }

    fn header(&self) -> Vec<String> {
        let suffix = |name| if self.targets.len() > 1 { format!("_{name}") } else { String::new() };
        let mut header: Vec<_> = self.ids.iter().map(|column| column.name.clone()).collect();
        header.extend(self.targets.iter().map(|(name, _)| format!("prediction{}", suffix(name))));
        for (name, meaning) in &self.targets {
            if let Meaning::Classes(classes) = meaning {
                header.extend(classes.iter().map(|x| format!("probability{}_{x}", suffix(name))));
            }
        }
        header
    }
}

fn id_columns(
    encoding: &Encoding,
    tables: &GraphTables,
    pairs: Option<&[(usize, usize)]>,
) -> Vec<Column> {
    let (ids, level) = (&tables.ids, encoding.level());
    let captions =
        tables.captions().filter(|x| !encoding.targets().iter().any(|(name, _)| x.is_named(name)));
    let (first, mut columns) = match (pairs, level) {
        (None, Level::Globals) => return vec![ids.graphs.clone()],
        (None, Level::Nodes) => (
            Vec::from_iter(0..ids.nodes.rows()),
            [&ids.nodes].into_iter().chain(captions).cloned().collect(),
        ),
        _ => {
            let (from, to): (Vec<_>, Vec<_>) =
                pairs.map_or_else(|| tables.edges().unzip(), |pairs| pairs.iter().copied().unzip());
            let mut columns = Vec::new();
            for (name, rows) in ids.ends.iter().zip([&from, &to]) {
                columns.push(ids.nodes.picked(name, rows.iter().copied()));
            }
            for ((name, rows), captions) in
                ids.ends.iter().zip([&from, &to]).flat_map(|x| Some(x).zip(captions))
            {
                columns.push(
                    captions.picked(&format!("{name}_{}", captions.name), rows.iter().copied()),
                );
            }
            (from, columns)
        }
    };
    if ids.scoped {
        let graphs = first.iter().map(|&node| tables.graphs(Level::Nodes).ids()[node] as usize);
        columns.insert(0, ids.graphs.picked(&ids.graphs.name, graphs));
    }
    columns
}

/// With the digits that a 32-bit output has, on the scale of the target's deviation.
fn to_precision(number: f64, meaning: &Meaning) -> String {
    let scale = if let Meaning::Number { deviation, .. } = meaning { *deviation } else { 1.0 };
    format!("{number:.*}", (6.0 - scale.log10().floor()).clamp(0.0, 60.0) as usize)
}
