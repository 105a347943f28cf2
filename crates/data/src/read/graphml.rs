//! GraphML. Nested graphs are flattened, and of yEd's drawing only the labels are kept.

use std::fmt::Display;
use std::path::Path;

use graphnets_graph::Level;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::Format;
use super::records::{Document, MOST_DEPTH, Records, too_deep};
use crate::table::FastMap;
use crate::text::{Lines, excerpt};
use crate::{DataError, GraphTables};

/// Whether a text starts as GraphML does.
pub(super) fn opens(text: &str) -> bool {
    ["<?xml", "<graphml"].iter().any(|start| text.trim_start().starts_with(start))
}

/// A level and a record of it, to which `<data>` belongs.
type Owner = (Level, (usize, u64));

struct Parser<'a> {
    path: &'a Path,
    xml: quick_xml::Reader<&'a [u8]>,
    lines: Lines<'a>,
    depth: usize,
    /// The name of each key. yEd's keys for drawing have none.
    keys: FastMap<String, Option<String>>,
    document: Document<'a>,
}

pub(super) fn read(path: &Path, text: &str) -> Result<GraphTables, DataError> {
    let mut xml = quick_xml::Reader::from_str(text);
    xml.config_mut().expand_empty_elements = true;
    let (lines, document) = (Lines::new(text), Document::new(path));
    let mut parser = Parser { path, xml, lines, depth: 0, keys: FastMap::default(), document };
    while let Some(root) = parser.child(None)? {
        if root.local_name().into_inner() != "graphml" {
            let name = excerpt(root.name().into_inner());
            return Err(parser.error(format!("this is `<{name}>`, and not `<graphml>`")));
        }
        parser.children(None, None)?;
    }
    parser.document.finish(Format::GraphMl)
}

impl<'a> Parser<'a> {
    /// Reads what is in `<graphml>`, a graph, a node or an edge.
    fn children(&mut self, owner: Option<Owner>, directed: Option<bool>) -> Result<(), DataError> {
        while let Some(element) = self.child(None)? {
            let line = self.line();
            match (element.local_name().into_inner(), owner) {
                ("key", _) => self.key(&element)?,
                ("graph", _) => {
                    let directed = self.flag(&element, "edgedefault", "directed", "undirected")?;
                    let id = self.attribute(&element, "id")?.unwrap_or_default();
                    let owner = owner.unwrap_or_else(|| {
                        let record = self.document.graphs.start(line);
                        self.document.graphs.set_id(0, &id);
                        (Level::Globals, record)
                    });
                    self.children(Some(owner), directed)?;
                }
                ("node", Some(_)) => {
                    let record = self.document.start_node(line);
                    self.ids(&element, Level::Nodes, &["id"])?;
                    self.children(Some((Level::Nodes, record)), directed)?;
                }
                ("edge", Some(_)) => {
                    let own = self.flag(&element, "directed", "true", "false")?;
                    let record = self.document.start_edge(line, own.or(directed));
                    self.ids(&element, Level::Edges, &["source", "target"])?;
                    self.children(Some((Level::Edges, record)), directed)?;
                }
                ("data", Some(owner)) => self.data(&element, owner)?,
                ("node" | "edge", None) => return Err(self.error("this is outside any `<graph>`")),
                ("hyperedge", _) => return Err(self.error("hyperedges cannot be read")),
                _ => _ = self.text(&mut None)?,
            }
        }
        Ok(())
    }

    fn key(&mut self, element: &BytesStart) -> Result<(), DataError> {
        let id = self.required(element, "id")?;
        let drawing = self.attribute(element, "yfiles.type")?.is_some();
        let name = self.attribute(element, "attr.name")?.unwrap_or_else(|| id.clone());
        let domain = self.attribute(element, "for")?.unwrap_or_else(|| "all".into());
        while let Some(child) = self.child(None)? {
            let text = self.text(&mut None)?;
            for (level, item) in Level::ALL.into_iter().zip(["edge", "node", "graph"]) {
                let applies = !drawing && (domain == item || domain == "all");
                if applies && child.local_name().into_inner() == "default" {
                    self.records(level).set_default(&name, &text)?;
                }
            }
        }
        self.keys.insert(id, (!drawing).then_some(name));
        Ok(())
    }

    fn data(&mut self, element: &BytesStart, (level, record): Owner) -> Result<(), DataError> {
        let key = self.required(element, "key")?;
        let (name, mut label) = (self.keys.get(&key).cloned().unwrap_or(Some(key)), None);
        let text = self.text(&mut label)?;
        let records = self.records(level);
        records.resume(record);
        match (name, label) {
            (Some(name), _) => records.set(&name, &text),
            (None, Some(label)) if !records.has("label") => records.set("label", &label),
            (None, _) => Ok(()),
        }
    }

    fn ids(&mut self, element: &BytesStart, level: Level, names: &[&str]) -> Result<(), DataError> {
        for (place, name) in names.iter().enumerate() {
            let id = self.required(element, name)?;
            self.records(level).set_id(place, &id);
        }
        Ok(())
    }

    fn records(&mut self, level: Level) -> &mut Records<'a> {
        match level {
            Level::Edges => &mut self.document.edges,
            Level::Nodes => &mut self.document.nodes,
            Level::Globals => &mut self.document.graphs,
        }
    }

    /// The text of the open element, without that of those in it. Also finds yEd's first label.
    fn text(&mut self, label: &mut Option<String>) -> Result<String, DataError> {
        let mut text = String::new();
        while let Some(child) = self.child(Some(&mut text))? {
            let inner = self.text(label)?;
            if matches!(child.local_name().into_inner(), "NodeLabel" | "EdgeLabel") {
                label.get_or_insert(inner);
            }
        }
        Ok(text)
    }

    /// Opens the next element in the open one, or closes that. Text on the way goes to `text`.
    fn child(
        &mut self,
        mut text: Option<&mut String>,
    ) -> Result<Option<BytesStart<'a>>, DataError> {
        loop {
            let more = match self.xml.read_event().map_err(|cause| self.error(cause))? {
                Event::Start(_) if self.depth == MOST_DEPTH => return Err(self.error(too_deep())),
                Event::Start(element) => {
                    self.depth += 1;
                    return Ok(Some(element));
                }
                Event::Eof if self.depth > 0 => {
                    return Err(self.error("the file ends before `</graphml>`"));
                }
                Event::End(_) | Event::Eof => {
                    self.depth = self.depth.saturating_sub(1);
                    return Ok(None);
                }
                Event::Text(more) if text.is_some() => more.xml10_content(),
                Event::CData(more) => more.xml10_content(),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", name.into_inner());
                    let sign = quick_xml::escape::unescape(&reference);
                    sign.map_err(|cause| self.error(cause))?.into_owned().into()
                }
                _ => continue,
            };
            text.iter_mut().for_each(|text| text.push_str(&more));
        }
    }

    fn attribute(&mut self, element: &BytesStart, name: &str) -> Result<Option<String>, DataError> {
        let found = element.try_get_attribute(name).map_err(|cause| self.error(cause))?;
        let value = found.map(|x| Ok(x.normalized_value(XmlVersion::Implicit1_0)?.into_owned()));
        value.transpose().map_err(|cause: quick_xml::Error| self.error(cause))
    }

    fn required(&mut self, element: &BytesStart, name: &str) -> Result<String, DataError> {
        let item = element.local_name().into_inner();
        self.attribute(element, name)?
            .ok_or_else(|| self.error(format!("`<{item}>` needs `{name}`")))
    }

    fn flag(
        &mut self,
        element: &BytesStart,
        name: &str,
        yes: &str,
        no: &str,
    ) -> Result<Option<bool>, DataError> {
        match self.attribute(element, name)?.map(|value| value.to_lowercase()) {
            None => Ok(None),
            Some(value) if value == yes || value == "1" => Ok(Some(true)),
            Some(value) if value == no || value == "0" => Ok(Some(false)),
            Some(_) => Err(self.error(format!("`{name}` must be `{yes}` or `{no}`"))),
        }
    }

    fn line(&mut self) -> u64 {
        self.lines.at(self.xml.buffer_position() as usize)
    }

    fn error(&mut self, cause: impl Display) -> DataError {
        DataError::in_line(self.path, self.line(), cause.to_string())
    }
}
