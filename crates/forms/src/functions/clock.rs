//! Inputs that are dates.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use graphnets_data::{DataError, Table, is_missing_number};
use graphnets_report::rounded;

const SECONDS_A_DAY: f64 = 86_400.0;

/// What x counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Clock {
    Numbers,
    /// Since 1970.
    Days,
    /// Since the year 0. In days, a year's pattern would shift with their lengths.
    Months,
}

impl Clock {
    pub fn read(table: &Table, column: usize) -> Result<(Vec<Option<f64>>, Self), DataError> {
        let cells = (0..table.rows()).map(|row| table.cell(row, column));
        let unread =
            cells.clone().position(|cell| !is_missing_number(cell) && moment(cell).is_none());
        match unread {
            Some(_) if !table.is_text(column)? => {
                return Ok((table.numbers(column)?, Self::Numbers));
            }
            Some(row) => {
                let cell: String = table.cell(row, column).chars().take(40).collect();
                return Err(table.error_in(
                    row,
                    format!("`{cell}` is neither a number nor a date such as 2020-03-15"),
                ));
            }
            None => {}
        }
        let moments: Vec<_> = cells.map(moment).collect();
        let all_on = |day: fn(&NaiveDateTime) -> u32| {
            moments.iter().flatten().all(|x| x.time() == NaiveTime::MIN && x.day() == day(x))
        };
        let monthly = all_on(|_| 1) || all_on(|x| x.num_days_in_month().into());
        let count = |x: NaiveDateTime| match monthly {
            true => 12.0 * f64::from(x.year()) + f64::from(x.month0()),
            false => x.and_utc().timestamp_millis() as f64 / 1000.0 / SECONDS_A_DAY,
        };
        Ok((
            moments.iter().map(|x| x.map(count)).collect(),
            if monthly { Self::Months } else { Self::Days },
        ))
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Numbers => "",
            Self::Days => ", in days",
            Self::Months => ", in months",
        }
    }

    /// As the file would have it.
    pub fn written(self, x: f64) -> String {
        let moment = DateTime::from_timestamp((x * SECONDS_A_DAY).round() as i64, 0);
        match (self, moment.map(|moment| moment.naive_utc())) {
            (Self::Months, _) => {
                format!("{}-{:02}", x.round().div_euclid(12.0), x.round().rem_euclid(12.0) + 1.0)
            }
            (Self::Days, Some(moment)) if moment.time() == NaiveTime::MIN => {
                moment.date().to_string()
            }
            (Self::Days, Some(moment)) => moment.to_string(),
            // Fifteen digits hide the rounding of a sum.
            _ => rounded(x, 15).to_string(),
        }
    }

    /// For a picture from `first` to `last`: the axis's label, and the place of x on it.
    pub fn axis(self, name: &str, [first, last]: [f64; 2]) -> (String, impl Fn(f64) -> f64) {
        let (label, origin, unit) = match self {
            Self::Months => ("year".into(), 0.0, 12.0),
            Self::Days if last - first > 730.0 => ("year".into(), -1970.0 * 365.2425, 365.2425),
            Self::Days => (format!("days since {}", self.written(first)), first, 1.0),
            // 32-bit floats cannot part inputs that are far from 0, such as timestamps.
            _ if first.abs() > 1000.0 * (last - first) => (format!("{name} − {first}"), first, 1.0),
            _ => (name.into(), 0.0, 1.0),
        };
        (label, move |x| (x - origin) / unit)
    }
}

/// 2020-03, 2020-03-15, 202003 or 20200315, or a date and a time without a zone.
fn moment(cell: &str) -> Option<NaiveDateTime> {
    let packed = || {
        let recent = cell.is_ascii() && (cell.starts_with("19") || cell.starts_with("20"));
        let day =
            if cell.len() == 6 { "01" } else { cell.get(6..).filter(|day| day.len() == 2)? };
        recent.then(|| format!("{}-{}-{day}", &cell[..4], &cell[4..6]))
    };
    let mut days = [cell.to_owned(), format!("{cell}-01")].into_iter().chain(packed());
    let day = days
        .find_map(|text| text.parse::<NaiveDate>().ok())
        .map(|day| day.and_time(NaiveTime::MIN));
    let timed =
        || ["", ":00"].iter().find_map(|end| (cell.replacen(' ', "T", 1) + end).parse().ok());
    day.or_else(timed).filter(|moment: &NaiveDateTime| (1000..=2999).contains(&moment.year()))
}
