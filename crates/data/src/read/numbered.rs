//! What TU and OGB folders share: files without headers, whose rows are numbered.

use std::ops::RangeInclusive;

use crate::DataError;
use crate::table::Table;
use crate::text::excerpt;

/// The `N` columns of a table, which hold whole numbers in this range.
pub(super) fn whole_numbers<const N: usize>(
    table: &Table,
    item: &str,
    range: RangeInclusive<usize>,
) -> Result<[Vec<u32>; N], DataError> {
    let mut numbers = [const { Vec::new() }; N];
    if table.rows() > 0 && table.width() != N {
        return Err(table.error_in(0, format!("needs {N} numbers, with commas between")));
    }
    for (numbers, column) in numbers.iter_mut().zip(&table.columns) {
        let read = column.distinct().iter().enumerate().map(|(code, cell)| {
            // numpy writes whole numbers as floats.
            let whole = cell.parse::<f64>().ok().filter(|x| x.fract() == 0.0 && *x >= 0.0);
            whole.filter(|&x| range.contains(&(x as usize))).map(|x| x as u32).ok_or_else(|| {
                let (cell, least, most) = (excerpt(cell), range.start(), range.end());
                let cause = format!("`{cell}` is not a {item} from {least} to {most}");
                table.error_in(column.first_row(code), cause)
            })
        });
        let distinct: Vec<u32> = read.collect::<Result<_, _>>()?;
        *numbers = column.codes().iter().map(|&code| distinct[code as usize]).collect();
    }
    Ok(numbers)
}

/// Each level's tables must have a row for each of its edges, nodes or graphs.
pub(super) fn check_rows(tables: &[Vec<Table>; 3], counts: [usize; 3]) -> Result<(), DataError> {
    for ((tables, expected), items) in tables.iter().zip(counts).zip(["edges", "nodes", "graphs"]) {
        if let Some(table) = tables.iter().find(|table| table.rows() != expected) {
            let cause = format!("has {} rows, but there are {expected} {items}", table.rows());
            return Err(table.error(cause));
        }
    }
    Ok(())
}

/// The columns that start with the first of these names that any does.
pub(super) fn default_targets(tables: &[Vec<Table>; 3], prefixes: &[&str]) -> Vec<String> {
    let names = tables.iter().flatten().flat_map(|table| &table.columns).map(|x| &x.name);
    let named = |prefix| Vec::from_iter(names.clone().filter(|x| x.starts_with(prefix)).cloned());
    prefixes.iter().map(|&prefix| named(prefix)).find(|x| !x.is_empty()).unwrap_or_default()
}
