//! Named figures and pictures.

use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::{OutputFolder, Picture, ReportError};

/// What an experiment found. `Display` gives it as text for people.
#[derive(Debug, Clone)]
pub struct Report {
    title: String,
    lines: Vec<(String, String)>,
    fields: Map<String, Value>,
    /// The names and texts of the files to write.
    contents: Vec<(String, String)>,
    files: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Report {
    /// The version of the JSON form.
    pub const VERSION: u32 = 1;

    /// An empty report.
    pub fn new(title: impl Into<String>) -> Self {
        let fields = Map::from_iter([("version".to_owned(), Self::VERSION.into())]);
        Self {
            title: title.into(),
            lines: Vec::new(),
            fields,
            contents: Vec::new(),
            files: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Adds a line to the text.
    pub fn line(&mut self, label: impl Into<String>, text: impl fmt::Display) -> &mut Self {
        self.lines.push((label.into(), text.to_string()));
        self
    }

    /// Adds a field to the JSON.
    pub fn field(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.fields.insert(key.to_owned(), value.into());
        self
    }

    /// Adds a fraction to the JSON, and the same as a percentage to the text.
    pub fn fraction(&mut self, key: &str, label: &str, fraction: f64) -> &mut Self {
        self.field(key, fraction).line(label, format!("{:.1}%", 100.0 * fraction))
    }

    /// Adds something that the user should look into, to the JSON and to the text.
    pub fn warning(&mut self, text: impl fmt::Display) -> &mut Self {
        self.warnings.push(text.to_string());
        self
    }

    /// Adds a picture, to be written as `name.svg`.
    pub fn picture(&mut self, name: &str, picture: Picture) -> &mut Self {
        self.attachment(&format!("{name}.svg"), picture.svg())
    }

    /// Adds any other text, to be written as a file of this name.
    pub fn attachment(&mut self, name: &str, text: impl Into<String>) -> &mut Self {
        self.contents.push((name.into(), text.into()));
        self
    }

    /// Lists a file that the experiment has written itself.
    pub fn file(&mut self, path: PathBuf) -> &mut Self {
        self.files.push(path);
        self
    }

    /// Writes the pictures, the attachments and `report.json`, and lists them in the report.
    pub fn write(&mut self, folder: &OutputFolder) -> Result<(), ReportError> {
        for (name, text) in &self.contents {
            self.files.push(folder.write(name, text)?);
        }
        self.files.push(folder.path().join("report.json"));
        folder.write("report.json", &format!("{:#}\n", self.to_json())).map(drop)
    }

    pub(crate) fn lists(&self, file: &Path) -> bool {
        self.files.iter().any(|listed| listed == file)
    }

    /// The fields and the files, as one JSON object.
    pub fn to_json(&self) -> Value {
        let mut fields = self.fields.clone();
        if !self.warnings.is_empty() {
            fields.insert("warnings".into(), self.warnings.clone().into());
        }
        fields
            .insert("files".into(), self.files.iter().map(|path| path.to_string_lossy()).collect());
        fields.into()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.title)?;
        let width = self.lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        for (label, text) in &self.lines {
            write!(f, "\n  {label:width$}  {text}")?;
        }
        self.warnings.iter().try_for_each(|text| write!(f, "\nWarning: {text}"))?;
        self.files.iter().try_for_each(|path| write!(f, "\nWrote {}", path.display()))
    }
}

/// Up to `most` of the names, and how many more there are.
pub fn first_names(names: &[impl Borrow<str>], most: usize) -> String {
    let shown = names[..names.len().min(most)].join(", ");
    match names.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// To so many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}
