//! Observations of one number as a function of another.

use std::path::Path;

use graphnets_data::read_number;

use super::clock::Clock;
use crate::StructureError;
use crate::measurements::{column_named, headings, open, used_columns};

/// 3 to 3,000 points (x, y), in any order and at any spacing.
#[derive(Debug, Clone)]
pub struct Series {
    /// Sorted.
    pub(super) x: Vec<f64>,
    pub(super) y: Vec<f64>,
    pub(super) names: [String; 2],
    pub(super) clock: Clock,
    /// The places whose y is missing.
    pub(super) gaps: Vec<f64>,
}

impl Series {
    /// A y that is NaN is missing.
    pub fn new(points: impl IntoIterator<Item = (f64, f64)>) -> Result<Self, StructureError> {
        let mut points: Vec<_> = points.into_iter().collect();
        if let Some((x, y)) =
            points.iter().find(|&&(x, y)| !(x as f32).is_finite() || (y as f32).is_infinite())
        {
            return Err(StructureError::Unsuitable(format!(
                "the point ({x}, {y}) is not finite as a 32-bit float"
            )));
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let gaps = points.extract_if(.., |point| point.1.is_nan()).map(|point| point.0).collect();
        // Rows that were only copied would show that there is no noise.
        if points.array_windows().all(|[a, b]| a.0 < b.0 || a.1 == b.1) {
            points.dedup();
        }
        StructureError::check_size("the Gaussian process", "points", [3, 3000], points.len())?;
        let (x, y) = points.into_iter().unzip();
        Ok(Self { x, y, names: ["x", "y"].map(String::from), clock: Clock::Numbers, gaps })
    }

    /// Reads two columns of a table. They need no names if they are called `x` and `y`, or are the
    /// only two. An x of dates counts months if all are months, and otherwise days. `header` says
    /// whether the first row names the columns, where its looks would mislead.
    pub fn read(
        path: impl AsRef<Path>,
        x: Option<&str>,
        y: Option<&str>,
        header: Option<bool>,
    ) -> Result<Self, StructureError> {
        let table = open(path.as_ref(), header)?;
        let named = |name: Option<&str>| name.map(|x| column_named(&table, x)).transpose();
        let (given, usual) = ([named(x)?, named(y)?], ["x", "y"].map(|name| table.find(&[name])));
        // Beside `t` alone, `x` is a position, and no input.
        let default = |role: usize| {
            usual[role].filter(|&x| {
                !given.contains(&Some(x)) && (role == 1 || usual[1].or(given[1]).is_some())
            })
        };
        let mut columns = [0, 1].map(|role| given[role].or(default(role)));
        // A column without a heading is a row number, unless it is one of only two.
        let mut others = used_columns(&table)?;
        others.retain(|&x| !columns.contains(&Some(x)));
        let lacking = columns.iter().filter(|column| column.is_none()).count();
        if others.len() > lacking {
            others.retain(|&column| !table.name(column).is_empty());
        }
        if lacking > 0 && others.len() != lacking
            || columns[0].is_some() && columns[0] == columns[1]
        {
            return Err(table
                .error(format!(
                    "name two columns with `--x` and `--y`; there are {}",
                    headings(&table)
                ))
                .into());
        }
        if lacking == 2 && table.is_text(others[1])? {
            // Dates are the input, wherever they stand.
            others.reverse();
        }
        let [x, y] = columns.each_mut().map(|column| column.unwrap_or_else(|| others.remove(0)));

        if table.is_text(y)? && read_number(table.cell(0, y)).is_none() {
            return Err(table
                .error(format!("`{}` has text, but y needs numbers", table.name(y)))
                .into());
        }
        let ((places, clock), mut points) = (Clock::read(&table, x)?, Vec::new());
        for (row, point) in places.into_iter().zip(table.numbers(y)?).enumerate() {
            match point {
                (Some(x), y) => points.push((x, y.unwrap_or(f64::NAN))),
                (None, Some(_)) => {
                    return Err(table
                        .error_in(row, format!("`{}` is missing", table.name(x)))
                        .into());
                }
                (None, None) => {}
            }
        }
        Ok(Self {
            names: [x, y].map(|column| table.name(column).into()),
            clock,
            ..Self::new(points)?
        })
    }
}
