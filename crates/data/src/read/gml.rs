//! The Graph Modelling Language: keys, each followed by a value or by a list in brackets.

use std::borrow::Cow;
use std::path::Path;

use super::Format;
use super::records::{Document, MOST_DEPTH, MOST_NAME_BYTES, Records, too_deep};
use crate::table::FastMap;
use crate::text::{Lines, excerpt};
use crate::{DataError, GraphTables};

/// Whether a text starts as GML does.
pub(super) fn opens(text: &str) -> bool {
    let after = |key| text.trim_start().strip_prefix(key).map(str::trim_start);
    after("graph").is_some_and(|x| x.starts_with('['))
        || after("Creator").is_some_and(|x| x.starts_with('"'))
}

enum Value<'a> {
    Text(Cow<'a, str>),
    /// Its entries come next.
    List,
}

struct Parser<'a> {
    path: &'a Path,
    text: &'a str,
    rest: &'a str,
    lines: Lines<'a>,
    depth: usize,
}

pub(super) fn read(path: &Path, text: &str) -> Result<GraphTables, DataError> {
    let mut parser = Parser { path, text, rest: text, lines: Lines::new(text), depth: 0 };
    let mut document = Document::new(path);
    while let Some((key, value)) = parser.entry()? {
        match value {
            Value::List if key.eq_ignore_ascii_case("graph") => parser.graph(&mut document)?,
            Value::List => parser.skip_list()?,
            Value::Text(_) => {}
        }
    }
    document.finish(Format::Gml)
}

impl<'a> Parser<'a> {
    fn graph(&mut self, document: &mut Document) -> Result<(), DataError> {
        document.graphs.start(self.line());
        let (first_edge, mut repeats) = (document.edges.rows(), FastMap::default());
        let mut directed = false;
        while let Some((key, value)) = self.entry()? {
            match (&*key.to_ascii_lowercase(), value) {
                ("node", Value::List) => {
                    document.start_node(self.line());
                    self.record(&mut document.nodes, &["id"])?;
                }
                ("edge", Value::List) => {
                    document.start_edge(self.line(), Some(false));
                    self.record(&mut document.edges, &["source", "target"])?;
                }
                ("directed", Value::Text(flag)) if flag == "0" || flag == "1" => {
                    directed = flag == "1"
                }
                ("directed", _) => return Err(self.error("`directed` must be 0 or 1".into())),
                ("id", Value::Text(id)) => document.graphs.set_id(0, &id),
                ("multigraph", Value::Text(_)) => {}
                (_, value) => self.attribute(&mut document.graphs, key, value, &mut repeats)?,
            }
        }
        document.directed[first_edge..].fill(directed);
        Ok(())
    }

    fn record(&mut self, records: &mut Records, ids: &[&str]) -> Result<(), DataError> {
        let (mut repeats, mut found) = (FastMap::default(), [0; 2]);
        while let Some((key, value)) = self.entry()? {
            match (ids.iter().position(|id| id.eq_ignore_ascii_case(key)), value) {
                (Some(place), Value::Text(id)) => {
                    records.set_id(place, &id);
                    found[place] += 1;
                }
                (_, value) => self.attribute(records, key, value, &mut repeats)?,
            }
        }
        match ids.iter().zip(found).find(|(_, count)| *count != 1) {
            Some((id, _)) => Err(records.error(format!("this record needs exactly one `{id}`"))),
            None => Ok(()),
        }
    }

    /// A list's entries become `name.key`, and a key that comes again `name_2` and so on.
    fn attribute(
        &mut self,
        records: &mut Records,
        name: &str,
        value: Value,
        repeats: &mut FastMap<String, usize>,
    ) -> Result<(), DataError> {
        match value {
            // networkx marks a list of one item so.
            Value::Text(text) if text == "_networkx_list_start" => Ok(()),
            Value::Text(text) if records.has(name) => {
                let count = repeats.entry_ref(name).or_insert(1);
                *count += 1;
                records.set(&format!("{name}_{count}"), &text)
            }
            Value::Text(text) => records.set(name, &text),
            Value::List if name.len() > MOST_NAME_BYTES => records.set(name, ""),
            Value::List => {
                while let Some((key, value)) = self.entry()? {
                    self.attribute(records, &format!("{name}.{key}"), value, repeats)?;
                }
                Ok(())
            }
        }
    }

    fn skip_list(&mut self) -> Result<(), DataError> {
        let depth = self.depth;
        while self.depth >= depth {
            self.entry()?;
        }
        Ok(())
    }

    /// The next key and its value, or `None` at the end of a list or of the file.
    fn entry(&mut self) -> Result<Option<(&'a str, Value<'a>)>, DataError> {
        let key = match self.token()? {
            "" if self.depth == 0 => return Ok(None),
            "" => return Err(self.error("the file ends before its last `]`".into())),
            "]" if self.depth > 0 => {
                self.depth -= 1;
                return Ok(None);
            }
            key if key.starts_with(|x: char| x.is_alphabetic() || x == '_') => key,
            other => {
                return Err(self.error(format!("expected a key, but found `{}`", excerpt(other))));
            }
        };
        let value = match self.token()? {
            "[" if self.depth == MOST_DEPTH => return Err(self.error(too_deep())),
            "[" => {
                self.depth += 1;
                Value::List
            }
            "" | "]" => return Err(self.error(format!("the key `{}` has no value", excerpt(key)))),
            token => {
                let text = token.strip_prefix('"').map_or(token, |text| &text[..text.len() - 1]);
                // Some writers escape `&`, and others do not.
                Value::Text(quick_xml::escape::unescape(text).unwrap_or(text.into()))
            }
        };
        Ok(Some((key, value)))
    }

    /// A bracket, a word, a text with its quotes, or nothing at the end.
    fn token(&mut self) -> Result<&'a str, DataError> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once(['\n', '\r']).unwrap_or_default().1.trim_start();
        }
        let length = match self.rest.bytes().next() {
            Some(b'[' | b']') => 1,
            Some(b'"') => match self.rest[1..].find('"') {
                Some(length) => length + 2,
                None => return Err(self.error("a quote is not closed".into())),
            },
            _ => self
                .rest
                .find(|x: char| x.is_whitespace() || x == '[' || x == ']')
                .unwrap_or(self.rest.len()),
        };
        let token;
        (token, self.rest) = self.rest.split_at(length);
        Ok(token)
    }

    fn line(&mut self) -> u64 {
        self.lines.at(self.text.len() - self.rest.len())
    }

    fn error(&mut self, cause: String) -> DataError {
        DataError::in_line(self.path, self.line(), cause)
    }
}
