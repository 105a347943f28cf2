//! The node-link JSON of networkx and d3: one graph, or a list of them.

use std::borrow::Cow;
use std::path::Path;

use serde_json::value::RawValue;

use super::Format;
use super::json::{Object, id_text, parsed, set_members, set_value};
use super::python_dict::with_strict_numbers;
use super::records::Document;
use crate::table::Dictionary;
use crate::text::Lines;
use crate::{DataError, GraphTables};

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    /// One for each level, so that each only moves forward.
    lines: [Lines<'a>; 3],
    document: Document<'a>,
}

pub(super) fn read(path: &Path, text: &str) -> Result<GraphTables, DataError> {
    let text = &*with_strict_numbers(text);
    let root: &RawValue = serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let cause = format!("this is not whole JSON: {cause}, in column {}", error.column());
        DataError::in_line(path, error.line().max(1) as u64, cause)
    })?;
    let lines = [(); 3].map(|()| Lines::new(text));
    let mut reader = Reader { path, text, lines, document: Document::new(path) };
    for graph in parsed(root).unwrap_or_else(|| vec![root]) {
        reader.graph(graph)?;
    }
    reader.document.finish(Format::NodeLink)
}

impl<'a> Reader<'a> {
    fn line(&mut self, level: usize, value: &RawValue) -> u64 {
        self.lines[level].at(value.get().as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn graph(&mut self, value: &'a RawValue) -> Result<(), DataError> {
        let (path, line) = (self.path, self.line(2, value));
        let refuse = |cause| DataError::in_line(path, line, cause);
        let no_graph =
            "a node-link graph is an object with a list `nodes`, and a list `links` or `edges`";
        let mut graph: Object = parsed(value).ok_or_else(|| refuse(no_graph))?;
        let links = match [graph.take("links"), graph.take("edges")] {
            [Some(_), Some(_)] => return Err(refuse("the graph has both `links` and `edges`")),
            [links, edges] => links.or(edges),
        };
        let lists = [graph.take("nodes"), links].map(|list| parsed::<Vec<&RawValue>>(list?));
        let [Some(nodes), Some(links)] = lists else { return Err(refuse(no_graph)) };
        let directed = graph.take("directed").map(parsed::<bool>);
        let directed = directed.map(|x| x.ok_or_else(|| refuse("`directed` is not true or false")));
        let directed = directed.transpose()?;

        let graphs = &mut self.document.graphs;
        graphs.start(line);
        graph.take("id").inspect(|id| graphs.set_id(0, &id_text(id)));
        graph.take("multigraph");
        for (name, value) in graph.0 {
            // Old versions of networkx write the attributes as a list of pairs.
            let pairs = parsed::<Vec<(Cow<str>, &RawValue)>>(value).filter(|_| name == "graph");
            let members = pairs
                .unwrap_or_else(|| vec![(if name == "graph" { "".into() } else { name }, value)]);
            members.into_iter().try_for_each(|(name, value)| set_value(graphs, &name, value))?;
        }
        let ids = self.nodes(&nodes)?;
        self.links(&links, &ids, directed)
    }

    /// Returns the `id`, or else the `name`, of each node.
    fn nodes(&mut self, nodes: &[&'a RawValue]) -> Result<Vec<&'a RawValue>, DataError> {
        let (mut ids, mut names, mut records) = (Vec::new(), Vec::new(), Vec::new());
        for &value in nodes {
            let line = self.line(1, value);
            records.push(self.document.start_node(line));
            let mut node = parsed(value).unwrap_or_else(|| Object(vec![("id".into(), value)]));
            let id = node.take("id");
            if records.len() > 1 && id.is_some() == ids.is_empty() {
                return Err(self.document.nodes.error("only some of the nodes have an `id`"));
            }
            ids.extend(id);
            names.extend(node.0.iter().find(|(name, _)| name == "name").map(|x| x.1));
            set_members(&mut self.document.nodes, node)?;
        }
        let mut distinct = Dictionary::default();
        names.iter().for_each(|name| _ = distinct.insert(name.get()));
        if ids.is_empty() && distinct.strings().len() == nodes.len() {
            ids = names;
        }
        for (place, record) in records.into_iter().enumerate() {
            self.document.nodes.resume(record);
            let id = ids.get(place).map_or_else(|| place.to_string().into(), |id| id_text(id));
            self.document.nodes.set_id(0, &id);
        }
        Ok(ids)
    }

    fn links(
        &mut self,
        links: &[&'a RawValue],
        ids: &[&'a RawValue],
        directed: Option<bool>,
    ) -> Result<(), DataError> {
        let mut all_ends = Vec::with_capacity(links.len());
        for &value in links {
            let line = self.line(0, value);
            let (record, edges) =
                (self.document.start_edge(line, directed), &mut self.document.edges);
            let mut link = parsed(value).unwrap_or(Object(Vec::new()));
            let names = if link.0.iter().any(|x| x.0 == "source") {
                ["source", "target"]
            } else {
                ["from", "to"]
            };
            let [Some(source), Some(target)] = names.map(|name| link.take(name)) else {
                return Err(edges.error("a link needs a `source` and a `target`"));
            };
            // d3 puts the nodes themselves in their links.
            let own_id = |end: &'a RawValue| {
                let mut node = end.get().starts_with('{').then(|| parsed::<Object>(end))??;
                node.take("id").or(node.take("name"))
            };
            all_ends.push((record, [source, target].map(|end| own_id(end).unwrap_or(end))));
            set_members(edges, link)?;
        }
        let edges = &mut self.document.edges;
        let ends = all_ends.iter().flat_map(|(_, ends)| ends.map(RawValue::get));
        let by_position = are_positions(ends, ids).map_err(|cause| edges.error(cause))?;
        for (record, ends) in all_ends {
            edges.resume(record);
            for (place, end) in ends.into_iter().enumerate() {
                let listed = || ids.get(end.get().parse::<usize>().ok()?).copied();
                edges.set_id(place, &id_text(by_position.then(listed).flatten().unwrap_or(end)));
            }
        }
        Ok(())
    }
}

/// Whether the links count the nodes, as they did in d3 and networkx before ids were used.
fn are_positions<'a>(
    ends: impl Iterator<Item = &'a str> + Clone,
    ids: &[&RawValue],
) -> Result<bool, &'static str> {
    let is_number = |text: &str| text.parse::<usize>().is_ok();
    if !ends.clone().all(is_number) || !ids.iter().all(|id| id.get().starts_with(['"', '['])) {
        return Ok(false);
    }
    let mut names = Dictionary::default();
    ids.iter().for_each(|id| _ = names.insert(&id_text(id)));
    let named = ends.clone().all(|end| names.find(end).is_some());
    let counted = ends.clone().all(|end| end.parse().is_ok_and(|place: usize| place < ids.len()));
    if named && counted && ends.clone().any(|end| names.find(end) != end.parse().ok()) {
        return Err(
            "the links' numbers may be the nodes' ids or their positions; put ids in quotes",
        );
    }
    Ok(!named && (counted || !names.strings().iter().any(is_number)))
}
