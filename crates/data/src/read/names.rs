//! What the columns of ids are called.

pub(super) const GRAPH: [&str; 3] = ["graphid", "graph", "id"];
/// Outside the table of graphs, `id` is the row's own.
pub(super) const OWNER: [&str; 2] = ["graphid", "graph"];
pub(super) const NODE: [&str; 5] = ["nodeid", "id", "node", "vertex", "name"];

/// A table may have only one of these pairs, since `target` beside `src` and `dst` is a label.
const ENDS: [[&str; 2]; 4] =
    [["source", "target"], ["src", "dst"], ["from", "to"], ["sender", "receiver"]];
/// These may also be ordinary columns, so they count only without the others.
const OTHER_ENDS: [[&str; 2]; 9] = [
    ["source", "destination"],
    ["src", "dest"],
    ["src", "tgt"],
    ["origin", "destination"],
    ["node1", "node2"],
    ["id1", "id2"],
    ["u", "v"],
    ["head", "tail"],
    ["startid", "endid"],
];

/// `Node Id`, `node_id` and `nodeId` are one name.
fn plain(name: &str) -> String {
    name.chars().filter(|sign| sign.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The place of the first of the wanted names that is there.
pub(super) fn find<'a>(names: impl Iterator<Item = &'a str>, wanted: &[&str]) -> Option<usize> {
    let names: Vec<_> = names.map(plain).collect();
    wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted))
}

/// The pairs of columns that may hold the two ends of an edge.
pub(super) fn ends<'a>(names: impl Iterator<Item = &'a str>) -> Vec<[usize; 2]> {
    let names: Vec<_> = names.map(plain).collect();
    let find = |pair: &[&str; 2], suffix: &str| {
        let place = |end| names.iter().position(|name| name.strip_suffix(suffix) == Some(end));
        Some([place(pair[0])?, place(pair[1])?])
    };
    let suffixes = ["", "id", "node", "nodeid"];
    let usual = suffixes.map(|suffix| Vec::from_iter(ENDS.iter().filter_map(|x| find(x, suffix))));
    usual.into_iter().find(|found| !found.is_empty()).unwrap_or_else(|| {
        let mut others = OTHER_ENDS.iter().flat_map(|pair| suffixes.map(|x| find(pair, x)));
        others.find_map(|found| found).into_iter().collect()
    })
}

pub(super) fn usual_ends() -> String {
    ENDS.map(|[from, to]| format!("`{from}` and `{to}`")).join(", ")
}
