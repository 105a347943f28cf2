//! The readers of edge lists, GraphML, GML, node-link JSON and OGB folders.

use std::io::Write;

use flate2::write::GzEncoder;
use graphnets::data::{Format, GraphTables, Labels, Split, Subset};
use graphnets::prelude::*;
use proptest::prelude::{any, proptest};

use crate::paths::*;
use crate::samples::seeded;

const GML: &str = r#"Creator "a test"
graph [ directed 1 # a comment
  node [ id "a" size 1.5 ] node [ id "b &amp; c" size 2 graphics [ x 1 ] ] node [ id "d" ]
  edge [ source "a" target "b &amp; c" weight 0.5 ]
  edge [ source "d" target "a" weight 3 ]
]"#;
const GRAPHML: &str = r#"<?xml version="1.0"?>
<graphml><key id="s" for="node" attr.name="size"/><key id="w" for="edge" attr.name="weight"><default>3</default></key>
<graph edgedefault="directed"><edge source="a" target="b &amp; c"><data key="w">0.5</data></edge>
<node id="a"><data key="s">1.5</data></node><node id="b &amp; c"><data key="s">2</data></node><node id="d"/>
<edge source="d" target="a"/></graph></graphml>"#;
const JSON: &str = r#"{"directed": true, "graph": {},
"nodes": [{"id": "a", "size": 1.5}, {"id": "b & c", "size": 2}, {"id": "d", "size": NaN}],
"links": [{"source": "a", "target": "b & c", "weight": 0.5}, {"source": "d", "target": "a", "weight": 3}]}"#;
const DICTS: &str = "# Directed\na\tb & c\t{'weight': np.float64(0.5)}\nd\ta\t{'weight': 3}\n";
const LIST: &str = "# Directed graph\n# FromNodeId\tToNodeId\tweight\na\tb & c\t0.5\nd\ta\t3\n";
const GEPHI: &str = "Source;Target;Type;Weight\na;b & c;Directed;0.5\nd;a;Directed;3\n";
const SAMPLES: [(&str, &str, Format); 6] = [
    ("g.gml", GML, Format::Gml),
    ("g.graphml", GRAPHML, Format::GraphMl),
    ("g.json", JSON, Format::NodeLink),
    ("g.edgelist", DICTS, Format::EdgeList),
    ("g.txt", LIST, Format::EdgeList),
    ("g.csv", GEPHI, Format::Tables),
];

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<GraphTables, DataError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    GraphTables::read(folder.path().join(name))
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Each edge as its two ids and its cell in a column.
fn edges(tables: &GraphTables, column: &str) -> Vec<[String; 3]> {
    let rows = tables.edges().zip(tables.cells(column).unwrap());
    rows.map(|((from, to), cell)| {
        [tables.node_id(from), tables.node_id(to), cell].map(String::from)
    })
    .collect()
}

#[test]
fn every_format_gives_the_same_graph_however_it_was_saved() {
    for (name, text, format) in SAMPLES {
        let windows = format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n"));
        let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let zipped = read(&format!("{name}.gz"), gzipped(text.as_bytes()));
        for tables in [read(name, text), read(name, windows), read(name, wide), zipped] {
            let tables = tables.unwrap();
            assert_eq!(
                (tables.format(), tables.is_directed(), tables.count(Level::Nodes)),
                (format, true, 3)
            );
            assert_eq!(
                edges(&tables, "weight"),
                [["a", "b & c", "0.5"], ["d", "a", "3"]],
                "{name}"
            );
        }
    }
    for (name, text, _) in &SAMPLES[..3] {
        assert!(read(name, text).unwrap().cells("size").unwrap().eq(["1.5", "2", ""]), "{name}");
    }
}

#[test]
fn the_summary_counts_what_is_odd_and_the_drawing_keeps_text_as_text() {
    let nodes =
        r#"[{"id": "<a>", "x": 1}, {"id": "b", "x": null}, {"id": "c", "x": 2}, {"id": "alone"}]"#;
    let link = |(from, to)| format!(r#"{{"source": "{from}", "target": "{to}"}}"#);
    let links = [("<a>", "b"), ("<a>", "b"), ("c", "c"), ("b", "c")].map(link).join(",");
    let tables = read("g.json", format!(r#"{{"nodes": {nodes}, "edges": [{links}]}}"#)).unwrap();
    let summary = tables.summary().to_json();
    let keys = [
        "graphs",
        "nodes",
        "edges",
        "isolated_nodes",
        "self_loops",
        "parallel_edges",
        "missing_values",
    ];
    assert_eq!(keys.map(|key| summary[key].as_u64().unwrap()), [1, 4, 4, 1, 1, 1, 2]);
    assert_eq!(summary["columns"][0]["type"], "integer");
    let picture = tables.draw(None, Some("x")).unwrap();
    assert!(picture.svg().contains("&lt;a&gt;") && !picture.svg().contains("<a>"));
    assert_error(tables.draw(Some("7"), None), &["no graph `7`"]);
}

#[test]
fn links_by_position_and_lists_that_mix_tabs_and_spaces_are_read() {
    let by_position =
        r#"{"nodes": [{"id": "x"}, {"id": "y"}], "links": [{"source": 1, "target": 0, "w": 2}]}"#;
    assert_eq!(edges(&read("g.json", by_position).unwrap(), "w"), [["y", "x", "2"]]);
    assert_eq!(
        edges(&read("g.txt", "1 2 0,5\n2 3 1,5\n").unwrap(), "weight")[1],
        ["2", "3", "1,5"]
    );
    let mixed = format!("{}7 8 9\n", "1\t2\t3\n".repeat(100));
    assert_eq!(edges(&read("g.txt", mixed).unwrap(), "weight")[100], ["7", "8", "9"]);
}

#[test]
fn bad_files_name_the_line_and_the_cause() {
    let cases: [(&str, String, &[&str]); 19] = [
        ("g.gml", GML.replace("source \"d\"", "source \"z\""), &["line 5", "no node `z`"]),
        ("g.gml", GML[..GML.len() - 1].into(), &["line 6", "ends before"]),
        ("g.gml", GML.replace("id \"d\"", "id \"a\""), &["line 3", "twice"]),
        ("g.gml", format!("graph [ {}", "a [ ".repeat(100_000)), &["64 levels"]),
        ("g.graphml", GRAPHML.replace("source=\"d\"", "source=\"z\""), &["line 5", "no node `z`"]),
        ("g.graphml", GRAPHML.replace("</graphml>", ""), &["line 5", "ends before"]),
        ("g.graphml", GRAPHML.replace("1.5", "&big;"), &["line 4", "big"]),
        ("g.graphml", format!("<graphml>{}", "<graph>".repeat(100_000)), &["64 levels"]),
        (
            "g.json",
            JSON.replace("\"source\": \"d\"", "\"source\": \"z\""),
            &["line 3", "no node `z`"],
        ),
        ("g.json", JSON[..100].into(), &["line 2", "not whole JSON"]),
        (
            "g.json",
            JSON.replace("1.5", &("[".repeat(100_000) + &"]".repeat(100_000))),
            &["64 levels"],
        ),
        ("g.txt", "1 2\n3\n".into(), &["line 2", "1 cell"]),
        ("g.edgelist", DICTS.replace("3}", "3"), &["line 3", "no dictionary"]),
        (
            "g.tsv",
            "follower\tfollowee\nal\tbo\nbo\tcy\n".into(),
            &["line 1", "an edge or a header"],
        ),
        ("g.txt", "al #rust\n#go al\nbo al\n".into(), &["line 1", "like a comment"]),
        ("g.csv", "source,target\n1,2\n2,NA\n".into(), &["line 3", "is missing"]),
        ("g.csv", GEPHI.replace("a;Directed", "a;"), &["line 3", "`Type` is empty"]),
        ("g.csv", "Source,Target\n1,2,3\n".into(), &["line 2", "3 cells"]),
        ("g.csv", String::new(), &["is empty"]),
    ];
    for (name, text, phrases) in cases {
        assert_error(read(name, text), &[&[name], phrases].concat());
    }
    assert_error(read("g.gml", b"graph [\nnode [ id \"\xe9\" ] ]"), &["line 2", "not Unicode"]);
    assert_error(read("g.txt.gz", &gzipped(LIST.as_bytes())[..30]), &["not a whole gzip file"]);
}

fn ogb(sizes: &str, edges: &str) -> Result<GraphTables, DataError> {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("raw/num-node-list", sizes),
        ("raw/num-edge-list", "1\n1\n0\n"),
        ("raw/edge", edges),
        ("raw/graph-label", "0.5,1\n1.5,\n2.5,0\n"),
        ("split/time/train", "2\n"),
        ("split/time/valid", "0\n"),
        ("split/time/test", "1\n"),
    ];
    for (name, text) in files {
        let path = folder.path().join(format!("{name}.csv.gz"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, gzipped(text.as_bytes())).unwrap();
    }
    GraphTables::read(folder.path())
}

#[test]
fn an_ogb_folder_brings_its_labels_and_its_split() {
    let tables = ogb("2\n3\n1\n", "0,1\n2,0\n").unwrap();
    assert_eq!(tables.edges().collect::<Vec<_>>(), [(0, 1), (4, 2)]);
    let labels = Labels::new(&tables, &[] as &[&str], None).unwrap();
    let column = Split::only_column(&tables, &labels, &[]).unwrap().unwrap();
    let split = Split::from_column(&tables, &labels, &column, 0).unwrap();
    assert_eq!(
        [Subset::Train, Subset::Validation, Subset::Test].map(|x| split.rows(x)),
        [[2], [0], [1]]
    );
    assert_error(ogb("2\n3\n1\n", "0,1\n3,0\n"), &["edge.csv.gz, line 2", "no node 3"]);
    assert_error(ogb("2\n4000000000\n1\n", "0,1\n2,0\n"), &["num-node-list.csv.gz, line 2"]);
}

/// A synthetic file of a format, with these edges. Ids and notes may hold any awkward sign.
fn written(name: &str, rows: &[[String; 3]]) -> String {
    let mut ids: Vec<_> = rows.iter().flat_map(|row| &row[..2]).collect();
    ids.sort();
    ids.dedup();
    let xml =
        |text: &String| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let json = |text: &String| serde_json::to_string(text).unwrap();
    let python = |text: &String| text.replace('\\', "\\\\").replace('\'', "\\'");
    let quoted = |text: &String| format!("\"{}\"", text.replace('"', "\"\""));
    let nodes = |write: &dyn Fn(&String) -> String, between| {
        ids.iter().map(|id| write(id)).collect::<Vec<_>>().join(between)
    };
    let links = |write: &dyn Fn(&[String; 3]) -> String, between| {
        rows.iter().map(write).collect::<Vec<_>>().join(between)
    };
    match name {
        "g.gml" => format!(
            "graph [ {} {} ]",
            nodes(&|id| format!("node [ id \"{}\" ]", xml(id)), "\n"),
            links(
                &|[a, b, x]| format!(
                    "edge[source \"{}\" target \"{}\" note \"{}\"]",
                    xml(a),
                    xml(b),
                    xml(x)
                ),
                " "
            ),
        ),
        "g.graphml" => format!(
            "<graphml><graph>{}{}</graph></graphml>",
            nodes(&|id| format!("<node id=\"{}\"/>", xml(id)), "\n"),
            links(
                &|[a, b, x]| format!(
                    "<edge source=\"{}\" target=\"{}\"><data key=\"note\">{}</data></edge>",
                    xml(a),
                    xml(b),
                    xml(x)
                ),
                ""
            ),
        ),
        "g.json" => format!(
            "{{\"edges\": [{}], \"nodes\": [{}]}}",
            links(
                &|[a, b, x]| format!(
                    "{{\"source\": {}, \"target\": {}, \"note\": {}, \"gap\": NaN}}",
                    json(a),
                    json(b),
                    json(x)
                ),
                ","
            ),
            nodes(&|id| format!("{{\"id\": {}}}", json(id)), ",\n"),
        ),
        "g.edgelist" => links(
            &|[a, b, x]| format!("{a}\t{b}\t{{'note': '{}', 'more': (1, None)}}", python(x)),
            "\n",
        ),
        "g.tsv" => format!("source\ttarget\tnote\n{}", links(&|row| row.join("\t"), "\n")),
        _ => format!(
            "source,target,note\n{}",
            links(&|row| row.each_ref().map(quoted).join(","), "\r\n")
        ),
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn what_is_written_in_any_format_is_read_back(seed in any::<u64>()) {
        let mut rng = Generator::seed_from_u64(seed);
        let signs: Vec<_> = "ab01 ,;\"'\\&<>[]()#=é語NI".chars().collect();
        let count = rng.random_range(1..8);
        let mut text = || {
            let inner: String = (0..rng.random_range(0..4)).map(|_| signs[rng.random_range(0..signs.len())]).collect();
            format!("x{inner}y")
        };
        let rows: Vec<[String; 3]> = (0..count).map(|_| std::array::from_fn(|_| text())).collect();
        for name in ["g.gml", "g.graphml", "g.json", "g.edgelist", "g.tsv", "g.csv"] {
            let text = written(name, &rows);
            let tables = read(name, &text).unwrap_or_else(|error| panic!("{error} in {text}"));
            assert_eq!(edges(&tables, "note"), rows, "{text}");
        }
    }

    #[test]
    fn a_damaged_file_gives_a_sound_graph_or_an_error_that_names_it(seed in any::<u64>()) {
        let mut rng = Generator::seed_from_u64(seed);
        for (name, text, _) in SAMPLES {
            let mut bytes = text.as_bytes().to_vec();
            for _ in 0..rng.random_range(1..4) {
                let [from, to] = [(); 2].map(|()| rng.random_range(0..bytes.len()));
                match rng.random_range(0..3) {
                    0 => bytes[to] = bytes[from],
                    1 => _ = bytes.drain(from.min(to)..from.max(to)),
                    _ => _ = bytes.splice(to..to, bytes[from..].iter().take(20).copied().collect::<Vec<_>>()),
                }
            }
            match read(name, &bytes) {
                Ok(tables) => {
                    let nodes = tables.summary().to_json()["nodes"].as_u64().unwrap() as usize;
                    assert!(tables.edges().all(|(from, to)| from.max(to) < nodes));
                }
                Err(error) => assert!(error.to_string().contains(name), "{error}"),
            }
        }
    }

    #[test]
    fn damaged_ogb_numbers_give_edges_within_their_graphs_or_an_error(seed in any::<u64>()) {
        let mut rng = Generator::seed_from_u64(seed);
        let cells = ["0", "1", "2", "3", "2", "3", "2.0", "-1", "", "1e30", "4294967296", "x"];
        let [a, b, c, d, e] = [(); 5].map(|()| cells[rng.random_range(0..cells.len())]);
        match ogb(&format!("{a}\n{b}\n{c}\n"), &format!("0,{d}\n{e},0\n")) {
            Ok(tables) => {
                let [first, d, e] = [a, d, e].map(|cell| cell.parse::<f64>().unwrap() as usize);
                assert!(d < first && tables.edges().eq([(0, d), (first + e, first)]));
            }
            Err(error) => assert!(error.to_string().contains(".csv.gz"), "{error}"),
        }
    }
}
