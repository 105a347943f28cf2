//! Reading folders of tables, and turning them into examples.

use graphnets::data::{ColumnChoice, Encoding, GraphTables, Labels, Meaning, Split, Subset, Task};
use graphnets::prelude::*;
use proptest::prelude::{any, proptest};

use crate::paths::*;
use crate::samples::seeded;

const GRAPHS: &str =
    "graph_id,y,split\na,1.5,train\nb,3.5,train\nc,0.25,valid\nd,,test\ne,9,other\n";
const NODES: &str = "graph_id,node_id,kind,size\nb,0,O,4.5\na,0,C,0.5\na,1,O,\nc,0,N,8.5\n";
const EDGES: &str = "graph_id,source,target,order\na,0,1,1\nb,0,0,2\n";

pub fn read(files: &[(&str, &[u8])]) -> Result<GraphTables, DataError> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    GraphTables::read(folder.path())
}

fn csv(graphs: &str, nodes: &str, edges: &str) -> Result<GraphTables, DataError> {
    read(&[
        ("graphs.csv", graphs.as_bytes()),
        ("nodes.csv", nodes.as_bytes()),
        ("edges.csv", edges.as_bytes()),
    ])
}

fn encode(tables: &GraphTables) -> Result<(Encoding, [Vec<Example>; 3]), DataError> {
    let labels = Labels::new(tables, &["y"], None)?;
    let split = Split::from_column(tables, &labels, "split", 0)?;
    let encoding = Encoding::fit(tables, &labels, &split, &ColumnChoice::default())?;
    let examples = encoding.examples(tables, &labels, &split, &Device::flex())?;
    Ok((encoding, examples))
}

/// All that a model would see.
fn seen(graphs: &str, nodes: &str, edges: &str) -> Result<String, DataError> {
    let (_, examples) = encode(&csv(graphs, nodes, edges)?)?;
    let describe =
        |x: &Example| format!("{} {:?}", serde_json::to_string(x.graph()).unwrap(), x.targets());
    Ok(examples.iter().flatten().map(describe).collect())
}

#[test]
fn tables_become_examples_scaled_by_the_training_part() {
    let (encoding, [training, validation, test]) =
        encode(&csv(GRAPHS, NODES, EDGES).unwrap()).unwrap();
    assert_eq!([training.len(), validation.len(), test.len()], [2, 1, 0]);
    assert_eq!(encoding.targets()[0].1, Meaning::Number { mean: 2.5, deviation: 1.0 });
    let first = training[0].graph();
    assert_eq!(first.topology().edges().collect::<Vec<_>>(), [(0, 1), (1, 0)]);
    assert_eq!(first.to_rows(Level::Edges).unwrap(), [[1.0, 0.0]; 2]);
    assert_eq!(first.to_rows(Level::Nodes).unwrap(), [[1.0, 0.0, -1.0, 0.0], [0.0, 1.0, 0.0, 1.0]]);
    assert_eq!(training[0].targets().globals, Some(Target::values([-1.0], 1)));
    assert_eq!(validation[0].graph().to_rows(Level::Nodes).unwrap(), [[0.0, 0.0, 3.0, 0.0]]);
}

#[test]
fn files_as_people_save_them_give_the_same_examples() {
    let clean = seen(GRAPHS, NODES, EDGES).unwrap();
    let habits: [fn(&str) -> String; 9] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace(',', "\t"),
        |text| text.replace(',', ";").replace('.', ","),
        |text| text.replace(',', " , ").replace('\n', "\n\n,,\n"),
        |text| text.replace('\n', ",\n"),
        |text| format!("Exported data, second try\n\n{text}"),
        |text| {
            text.split_once('\n')
                .map(|(header, rest)| format!("{}\n{rest}", header.to_uppercase()))
                .unwrap()
        },
        |text| text.replace(",\n", ",NA\n").replace(",,", ",#N/A,"),
        |text| text.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect(),
    ];
    for habit in habits {
        assert_eq!(
            seen(&habit(GRAPHS), &habit(NODES), &habit(EDGES)).unwrap(),
            clean,
            "{}",
            habit(NODES)
        );
    }
    let reordered = "size,kind,node_id,graph_id\n4.5,O,0.0,b\n0.5,C,0.0,a\n,O,1.0,a\n8.5,N,0.0,c\n";
    assert_eq!(seen(GRAPHS, reordered, EDGES).unwrap(), clean);
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    let edges = |row: &str| seen(GRAPHS, NODES, &format!("{EDGES}\r\n{row}"));
    assert_error(edges("b,0,1,1"), &["edges.csv, line 5", "no node `1` in the graph `b`"]);
    assert_error(edges("z,0,0,1"), &["line 5", "no graph `z`"]);
    assert_error(edges("a,0"), &["line 5", "2 cells", "4 columns"]);
    let nodes = |row: &str| seen(GRAPHS, &format!("{NODES}{row}"), EDGES);
    assert_error(nodes("a,1,C,1"), &["nodes.csv, line 6", "`1` is listed twice"]);
    assert_error(nodes("a,2,C,12 kg"), &["line 6", "`12 kg`", "`size`", "not a plain number"]);
    assert_error(nodes("a,2,C,1e99"), &["line 6", "too large"]);
    assert_error(nodes("a,2,C,\"1,5\""), &["line 6", "comma"]);
    assert_error(nodes("a,2,\"C,1\na,3,C,1\n"), &["line 6"]);
    assert_error(seen("graph_id;y\na;1,250\nb;3\nc;4\n", NODES, EDGES), &["line 2", "thousands"]);
    assert_error(seen(&format!("{GRAPHS}a,1,test"), NODES, EDGES), &["graph `a` is listed twice"]);
    assert_error(seen(GRAPHS, NODES, "left,right\n"), &["edges.csv", "`source`"]);
    assert_error(seen("graph_id,z\na,1\nb,1\nc,1\n", NODES, EDGES), &["no column `y`", "`z`"]);
    assert_error(seen(GRAPHS, &NODES.replace("size", "y"), EDGES), &["`graphs.y` or `nodes.y`"]);
    assert_error(
        seen(&GRAPHS.replace("train", "tr"), NODES, EDGES),
        &["`split`", "`train` in no row"],
    );
    assert_error(
        read(&[("nodes.csv", b"id\n\xff\n"), ("edges.csv", b"source,target\n")]),
        &["nodes.csv", "UTF-8"],
    );
    assert_error(seen(&format!("{GRAPHS}Total,14.25,"), NODES, EDGES), &["line 7", "totals"]);
    assert_error(read(&[]), &["neither"]);
}

/// One ring of 60 nodes, sorted by class.
fn one_graph() -> GraphTables {
    let row = |k: usize| {
        format!(
            "n{k},{k},name {k},{},1,{},{}\n",
            ["train", "test"][k % 2],
            k * k % 61,
            usize::from(k >= 40)
        )
    };
    let nodes: String = ["id,row,name,old_split,same,size,y\n".into()]
        .into_iter()
        .chain((0..60).map(row))
        .collect();
    let link = |k| format!("n{k},n{0},{1}\nn{0},n{k},{1}\n", (k + 1) % 60, k % 3);
    let edges: String =
        ["source,target,kind\n".into()].into_iter().chain((0..60).map(link)).collect();
    read(&[("nodes.csv", nodes.as_bytes()), ("edges.csv", edges.as_bytes())]).unwrap()
}

#[test]
fn columns_that_would_leak_or_say_nothing_are_no_features() {
    let tables = one_graph();
    let labels = Labels::new(&tables, &["y"], None).unwrap();
    let encoding = Encoding::fit(
        &tables,
        &labels,
        &Split::random(&tables, &labels, 0).unwrap(),
        &ColumnChoice { ignored: vec!["KIND".into()], features: Vec::new() },
    )
    .unwrap();
    let roles: Vec<_> =
        encoding.roles().iter().map(|x| format!("{} {}", x.column, x.role)).collect();
    let expected = [
        "nodes.y target: 0 or 1",
        "nodes.size feature: number",
        "nodes.row unused: an id",
        "nodes.name unused: free text",
        "nodes.old_split unused: a split",
        "nodes.same unused: constant",
        "edges.kind unused: ignored",
    ];
    assert_eq!(roles, expected);
    assert_error(Labels::new(&tables, &["name"], None), &["too many for classes"]);
    assert_error(
        Labels::new(&tables, &["name"], Some(Task::Regression)),
        &["line 2", "not a plain number"],
    );
    assert_error(Labels::new(&tables, &["same"], None), &["nothing to learn"]);
    assert_error(Labels::new(&tables, &[] as &[&str], None), &["--target"]);
}

#[test]
fn folds_test_each_row_once_and_share_out_the_classes() {
    let tables = one_graph();
    let labels = Labels::new(&tables, &["y"], None).unwrap();
    let folds = Split::folds(&tables, &labels, 10, 0).unwrap();
    assert!(
        (0..60).all(|row| folds
            .iter()
            .filter(|fold| fold.subset(row) == Some(Subset::Test))
            .count()
            == 1)
    );
    for fold in &folds {
        assert_eq!(
            [Subset::Train, Subset::Validation, Subset::Test].map(|x| fold.rows(x).len()),
            [49, 5, 6]
        );
        assert_eq!(fold.rows(Subset::Test).iter().filter(|&&row| row >= 40).count(), 2);
    }
    assert_ne!(folds, Split::folds(&tables, &labels, 10, 1).unwrap());
    assert_error(Split::folds(&tables, &labels, 61, 0), &["61 or more", "are 60"]);

    let by_edge =
        Split::random(&tables, &Labels::new(&tables, &["kind"], None).unwrap(), 0).unwrap();
    assert!((0..60).all(|pair| by_edge.subset(2 * pair) == by_edge.subset(2 * pair + 1)));
}

#[test]
fn a_tu_folder_is_read_and_checked() {
    let tu = |edges: &str, labels: &str| {
        let files = [
            ("T_A.txt", edges),
            ("T_graph_indicator.txt", "1\n1\n2\n3\n"),
            ("T_graph_labels.txt", "-1\n1\n1\n"),
            ("T_node_labels.txt", labels),
        ];
        read(&files.map(|(name, text)| (name, text.as_bytes())))
    };
    let tables = tu("1, 2\n2.0e+00, 1\n", "0\n5\n0\n5\n").unwrap();
    assert_eq!(Level::ALL.map(|level| tables.count(level)), [2, 4, 3]);
    let labels = Labels::new(&tables, &[] as &[&str], None).unwrap();
    let encoding = Encoding::fit(
        &tables,
        &labels,
        &Split::random(&tables, &labels, 0).unwrap(),
        &ColumnChoice::default(),
    )
    .unwrap();
    assert_eq!(encoding.targets()[0].1, Meaning::Classes(vec!["-1".into(), "1".into()]));
    assert_eq!(encoding.graphs(&tables, &cpu()).unwrap()[0].0.topology().edge_count(), 2);
    assert_error(tu("1, 2\n2, 5\n", ""), &["T_A.txt, line 2", "from 1 to 4"]);
    assert_error(tu("2, 3\n", "0\n5\n0\n5\n"), &["joins two graphs"]);
    assert_error(tu("1, 2\n", "0\n"), &["T_node_labels.txt", "1 rows", "4 nodes"]);
}

/// The roles of the columns of 40 lone nodes, whose cells `row` writes.
fn roles(
    header: &str,
    row: impl Fn(usize) -> String,
    task: Option<Task>,
) -> Result<Vec<String>, DataError> {
    let nodes: String = (0..40).map(|k| format!("{k},{}\n", row(k))).collect();
    let tables = read(&[
        ("nodes.csv", format!("id,{header}\n{nodes}").as_bytes()),
        ("edges.csv", b"src,dst,y\n0,1,1\n1,2,0\n"),
    ])?;
    let labels = Labels::new(&tables, &["nodes.y"], task)?;
    let encoding = Encoding::fit(
        &tables,
        &labels,
        &Split::random(&tables, &labels, 0)?,
        &ColumnChoice::default(),
    )?;
    Ok(encoding.roles().into_iter().map(|x| format!("{} {}", x.column, x.role)).collect())
}

#[test]
fn values_decide_a_role_more_than_names() {
    let row = |k: usize| {
        format!("{},{},1.{k}5,{}.5,{},{k:02}.01.2020", k / 20, 1000 + 3 * k, k % 7, k % 2)
    };
    let expected = [
        "nodes.y target: 0 or 1",
        "nodes.fold_change feature: number",
        "nodes.refractive_index feature: number",
        "nodes.number unused: an id",
        "nodes.is_test unused: a split",
        "nodes.date unused: free text",
        "edges.y unused: named like the target",
    ];
    assert_eq!(
        roles("y,number,refractive_index,fold_change,is_test,date", row, None).unwrap(),
        expected
    );
}

#[test]
fn ids_are_told_from_sorted_measurements_and_from_names_that_only_look_like_labels() {
    let row = |k: usize| {
        let shuffled = if k == 3 { String::new() } else { (k * 7 % 40).to_string() };
        format!("{},{},{},{shuffled},{}", k % 2, 9000 - k * k, 10 + k * k % 97, k * k * 31 % 1009)
    };
    let expected = [
        "nodes.class_size feature: number",
        "nodes.population feature: number",
        "nodes.row unused: an id",
        "nodes.userid unused: an id",
    ];
    assert_eq!(roles("y,population,class_size,row,userid", row, None).unwrap()[1..5], expected);
    let distance = |k: usize| format!("{},{}", k % 2, ["950", "1.250", "12.000"][k % 3]);
    assert_error(roles("y,km", distance, None), &["line 3", "thousands separator"]);
}

#[test]
fn masks_are_a_split_and_what_a_split_leaves_out_is_said() {
    let nodes = "id,y,train_mask,val_mask,test_mask,part\n\
        a,0,True,False,False,train\nb,1,True,False,False,trian\nc,0,False,True,False,val\nd,1,False,False,True,\n";
    let split = |nodes: &str, name: Option<&str>, ignored: &[String]| {
        let tables =
            read(&[("nodes.csv", nodes.as_bytes()), ("edges.csv", b"source,target\na,b\n")])?;
        let labels = Labels::new(&tables, &["y"], None)?;
        let split = match name.map(String::from).or(Split::only_column(&tables, &labels, ignored)?)
        {
            Some(name) => Split::from_column(&tables, &labels, &name, 0)?,
            None => Split::random(&tables, &labels, 0)?,
        };
        Ok::<_, DataError>((
            split.rows(Subset::Train),
            split.doubts(&tables, &labels, ignored)?.concat(),
        ))
    };
    assert_eq!(split(nodes, None, &["part".into()]).unwrap(), (vec![0, 1], String::new()));
    assert!(split(nodes, Some("part"), &[]).unwrap().1.ends_with("says `trian` (1)"));
    assert!(split(nodes, None, &[]).unwrap().1.contains("the split is random"));
    assert_error(
        split(&nodes.replace("d,1,False", "d,1,True"), Some("train_mask"), &[]),
        &["line 5", "both"],
    );
}

#[test]
fn a_bag_of_words_is_normalised_by_row_and_features_can_be_chosen() {
    let header: String = (0..40).map(|word| format!(",w{word:02}")).collect();
    let row = |k: usize| {
        (0..40).map(|word| [",0", ",1"][usize::from(word / 2 == k / 2)]).collect::<String>()
    };
    let rows: String = (0..40).map(|k| format!("{k},{},name {k}{}\n", k % 2, row(k))).collect();
    let nodes = format!("id,y,name{header}\n{rows}");
    let tables =
        read(&[("nodes.csv", nodes.as_bytes()), ("edges.csv", b"source,target\n0,1\n")]).unwrap();
    let labels = Labels::new(&tables, &["y"], None).unwrap();
    let split = Split::random(&tables, &labels, 0).unwrap();
    let encode = |features: &[&str], tables: &GraphTables| {
        let choice = ColumnChoice {
            ignored: Vec::new(),
            features: features.iter().map(|&x| x.into()).collect(),
        };
        Ok::<_, DataError>(
            Encoding::fit(tables, &labels, &split, &choice)?.graphs(tables, &cpu())?.remove(0).0,
        )
    };
    let first = encode(&[], &tables).unwrap().to_rows(Level::Nodes).unwrap().remove(0);
    assert_eq!((first.len(), &first[..3]), (40, &[0.5, 0.5, 0.0][..]));
    assert_eq!(encode(&["w0*,name"], &tables).unwrap().widths().nodes, Some(10 + 40));
    assert_error(encode(&["y"], &tables), &["is a target"]);

    let directed = encode(&[], &tables.clone().into_directed()).unwrap();
    assert_eq!(directed.topology().edges().collect::<Vec<_>>(), [(0, 1), (1, 0)]);
    assert_eq!(directed.to_rows(Level::Edges).unwrap(), [[1.0, 0.0], [0.0, 1.0]]);
}

#[test]
fn a_doubtful_class_needs_to_be_asked_for() {
    for (usual, odd, cause) in [
        (["yes", "no"], "NA", "missing"),
        (["yes", "no"], "Yes", "case"),
        (["0", "1"], "x", "among numbers"),
        (["1.5", "2.5"], "2.5b", "plain number"),
    ] {
        let row = |k: usize| if k == 7 { odd } else { usual[k % 2] }.to_owned();
        assert_error(roles("y", row, None), &["line 9", odd, cause]);
        assert!(roles("y", row, Some(Task::Classification)).unwrap()[0].contains(odd));
    }
}

#[test]
fn quotes_and_the_names_of_the_ends_never_lose_an_edge() {
    let edges = |text: &str| {
        csv(GRAPHS, "graph,id\na,0\na,1\na,2\n", text).map(|tables| tables.count(Level::Edges))
    };
    assert_eq!(edges("from,to,note\n0,1,\"two\r\n\"\"lines\"\" \"\n1,2,5\" wide\n").unwrap(), 2);
    assert_error(edges("from,to,note\n0,1,\"5 inch\n1,2,x\n"), &["line 2", "not closed"]);
    assert_error(
        edges("from,to,note\n0,1,\"5 inch\n1,2,\"7 inch\n2,0,x\n"),
        &["line 2", "not closed"],
    );
    assert_eq!(edges("src,dst,target\n0,1,yes\n").unwrap(), 1);
    assert_error(edges("src,dst,source,target\n0,1,1,2\n"), &["exactly one of these pairs"]);
}

#[test]
fn a_large_table_is_read_in_pieces_without_losing_a_row_or_its_line() {
    let row = |k: usize| match k % 50_000 {
        0 => format!("{k},n{k},\"two\nlines\"\n"),
        _ => format!("{k},{},\n", k + 1),
    };
    let edges: String =
        ["source,target,note\n".into()].into_iter().chain((0..700_000).map(row)).collect();
    let tables = read(&[("edges.csv", edges.as_bytes())]).unwrap();
    assert!(
        tables
            .edges()
            .map(|(from, _)| tables.node_id(from).parse::<usize>().unwrap())
            .eq(0..700_000)
    );
    // One thread takes the pieces in more than one wave.
    assert_error(
        with_threads(1, || read(&[("edges.csv", format!("{edges}1,2,3,4\n").as_bytes())])),
        &["line 700016", "4 cells"],
    );
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damaged_tu_numbers_give_edges_within_their_graphs_or_an_error(seed in any::<u64>()) {
        let mut rng = Generator::seed_from_u64(seed);
        let cells = ["1", "2", "1", "2", "3", "1.0", "0", "-1", "1e30", "4294967297", "x"];
        let [a, b, c, from, to] = [(); 5].map(|()| cells[rng.random_range(0..cells.len())]);
        let files = [("T_graph_indicator.txt", format!("{a}\n{b}\n{c}\n")), ("T_A.txt", format!("{from}, {to}\n"))];
        let number = |cell: &str| cell.parse::<f64>().unwrap() as usize - 1;
        match read(&files.each_ref().map(|(name, text)| (*name, text.as_bytes()))) {
            Ok(tables) => {
                assert!(tables.edges().eq([(number(from), number(to))]));
                assert_eq!(number([a, b, c][number(from)]), number([a, b, c][number(to)]));
            }
            Err(error) => assert!(error.to_string().contains(".txt, line "), "{error}"),
        }
    }

    #[test]
    fn damaged_tables_give_finite_examples_or_an_error(seed in any::<u64>()) {
        let mut rng = Generator::seed_from_u64(seed);
        let mut files = [GRAPHS, NODES, EDGES].map(|text| text.as_bytes().to_vec());
        for _ in 0..rng.random_range(1..4) {
            let file = &mut files[rng.random_range(0..3)];
            let place = rng.random_range(0..file.len());
            file[place] = b",;\"\n\r0a.-e "[rng.random_range(0..11)];
        }
        let [graphs, nodes, edges] = files.map(|bytes| String::from_utf8(bytes).unwrap());
        if let Ok(text) = seen(&graphs, &nodes, &edges) {
            assert!(!text.contains("NaN") && !text.contains("inf"));
        }
    }
}
