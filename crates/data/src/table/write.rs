//! CSV in which users' text stays text.

use std::borrow::Cow;
use std::io;

use super::read_number;

/// The rows as CSV. Text that a spreadsheet would run as a formula gets a `'` in front.
pub fn csv_text<Row>(rows: impl IntoIterator<Item = Row>) -> String
where
    Row: IntoIterator<Item: AsRef<str>>,
{
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        let cells = row.into_iter().map(|cell| inert(cell.as_ref()).into_owned());
        writer.write_record(cells).expect("memory can be written to");
    }
    String::from_utf8_lossy_owned(writer.into_inner().expect("memory can be written to"))
}

pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let runs = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !read_number(text).is_some_and(f64::is_finite);
    if runs { format!("'{text}").into() } else { text.into() }
}

/// Keeps the kind of an error of input or output, such as a closed pipe.
pub(crate) fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
