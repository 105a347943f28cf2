//! Observations of one number as a function of another.

use std::path::Path;

use chrono::{Datelike, NaiveDate};
use graphnets_data::{DataError, Table, is_missing_number};
use graphnets_report::first_names;

use crate::StructureError;
use crate::measurements::{column_named, is_header};

/// 3 to 3,000 points (x, y), in any order and at any spacing.
#[derive(Debug, Clone)]
pub struct Series {
    /// Sorted.
    pub(super) x: Vec<f64>,
    pub(super) y: Vec<f64>,
    pub(super) names: [String; 2],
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
        StructureError::check_size("the Gaussian process", "points", [3, 3000], points.len())?;
        let (x, y) = points.into_iter().unzip();
        Ok(Self { x, y, names: ["x", "y"].map(String::from), gaps })
    }

    /// Reads two columns of a table. They need no names if they are called `x` and `y`, or are the
    /// only two. Dates such as 2020-03 and 2020-03-15 become years with a fraction.
    pub fn read(
        path: impl AsRef<Path>,
        x: Option<&str>,
        y: Option<&str>,
    ) -> Result<Self, StructureError> {
        let table = Table::read(path.as_ref(), is_header)?;
        let named = |name: Option<&str>, usual| {
            name.map_or(Ok(table.find(&[usual])), |x| column_named(&table, x).map(Some))
        };
        let mut columns = [named(x, "x")?, named(y, "y")?];
        // A column without a heading is a row number, unless it is one of only two.
        let mut others: Vec<_> =
            (0..table.width()).filter(|&x| !columns.contains(&Some(x))).collect();
        let lacking = columns.iter().filter(|column| column.is_none()).count();
        if others.len() > lacking {
            others.retain(|&column| !table.name(column).is_empty());
        }
        if lacking > 0 && others.len() != lacking
            || columns[0].is_some() && columns[0] == columns[1]
        {
            let known: Vec<_> = (0..table.width()).map(|column| table.name(column)).collect();
            return Err(table
                .error(format!(
                    "name two columns with `--x` and `--y`; there are {}",
                    first_names(&known, 12)
                ))
                .into());
        }
        let [x, y] = columns.each_mut().map(|column| column.unwrap_or_else(|| others.remove(0)));

        let mut points = Vec::new();
        for (row, point) in places(&table, x)?.into_iter().zip(table.numbers(y)?).enumerate() {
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
        Ok(Self { names: [x, y].map(|column| table.name(column).into()), ..Self::new(points)? })
    }
}

fn places(table: &Table, column: usize) -> Result<Vec<Option<f64>>, DataError> {
    if !table.is_text(column)? {
        return table.numbers(column);
    }
    let date = |row| match table.cell(row, column) {
        cell if is_missing_number(cell) => Ok(None),
        cell => (cell
            .parse::<NaiveDate>()
            .or_else(|_| format!("{cell}-01").parse())
            .ok()
            .filter(|date| date.year() >= 100)
            .map(Some))
        .ok_or_else(|| {
            table.error_in(
                row,
                format!(
                    "`{}` is neither a number nor a date such as 2020-03-15",
                    cell.chars().take(40).collect::<String>()
                ),
            )
        }),
    };
    let dates: Vec<_> = (0..table.rows()).map(date).collect::<Result<_, _>>()?;
    // Months count as twelfths, or a year's pattern would shift with their lengths.
    let monthly = [NaiveDate::day, |date: &NaiveDate| date.succ_opt().map_or(0, |next| next.day())]
        .iter()
        .any(|day| dates.iter().flatten().all(|date| day(date) == 1));
    let years = |date: NaiveDate| match monthly {
        true => f64::from(date.year()) + f64::from(date.month0()) / 12.0,
        false => 1.0 + f64::from(date.num_days_from_ce() - 1) / 365.2425,
    };
    Ok(dates.into_iter().map(|date| date.map(years)).collect())
}
