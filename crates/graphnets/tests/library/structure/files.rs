//! Tables as people save them.

use super::*;

fn with_file<T>(text: &str, read: impl FnOnce(&std::path::Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    read(file.path())
}

fn read(text: &str) -> Result<Measurements, StructureError> {
    with_file(text, |path| Measurements::read(path, &TableLayout::default()))
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean =
        format!("{:?}", read("name,size,fur\ncat,1.5,yes\ndog,,yes\neel,0.25,no\n").unwrap());
    for text in [
        "\u{feff}Animals\r\n\r\nName;size;fur\r\ncat; 1,5 ;Yes\r\ndog;NA;yes\r\n\r\neel;0,25;NO\r\n",
        ",name,size,fur\n,cat,1.5,yes\n,dog,,yes\n,eel,0.25,no\n",
        ",name,size,fur\n0,cat,1.5,yes\n1,dog,,yes\n2,eel,0.25,no\n",
        "\"\"\t\"size\"\t\"fur\"\n\"cat\"\t1.5\tyes\n\"dog\"\tNA\tyes\n\"eel\"\t0.25\tno\n",
        "id,animal,size,fur\n7,cat,1.5,yes\n8,dog,,yes\n9,eel,0.25,no\n",
    ] {
        assert_eq!(format!("{:?}", read(text).unwrap()), clean, "{text}");
    }
    let years = read("country,2019,2020,2025\na,3,1,2\nb,4,4,1\n").unwrap();
    let subjects = read("subject,a,b\n101,1,2\n102,3,4\n104,1,1\n105,2,2\n106,0,1\n").unwrap();
    assert_eq!(
        [years.columns()[0].as_str(), &subjects.entities()[0], &subjects.columns()[0]],
        ["2019", "101", "a"]
    );
    let bare = read("1.5,2\n3,4\n5,6\n").unwrap();
    assert_eq!((bare.entities().len(), bare.cell(0, 0)), (3, 1.5));
}

#[test]
fn the_columns_of_a_square_table_are_matched_by_name() {
    let [straight, shuffled, listed] = [
        "name,a,b,c\na,0,5,3\nb,0,0,4\nc,1,0,0\n",
        "name,C,a,b\na,3,,5\nb,4,0,\nc,,1,0\n",
        ",from,to,count\n0,a,b,5\n1,a,c,3\n2,b,c,4\n3,c,a,1\n",
    ]
    .map(|text| {
        FormSearch::default().rank(&Observations::relation(&read(text).unwrap()).unwrap()).unwrap()
    });
    assert_eq!([&straight; 2], [&shuffled, &listed]);
}

#[test]
fn signs_sorted_measurements_and_headless_squares_keep_their_meaning() {
    let table = read("age,gram,n\n21,+,1\n25,-,2\n33,+,2\n47,,1\n60,-,3\n").unwrap();
    assert_eq!([table.cell(0, 0), table.cell(0, 1), table.cell(1, 1)], [21.0, 1.0, 0.0]);
    let ring = read("a,-1,1,0\nb,0,-1,1\nc,1,0,-1\n").unwrap();
    assert_eq!(Observations::relation(&ring).unwrap().entities(), ["a", "b", "c"]);

    let text = "t,x\n202011,1\n202012,2\n202101,3\n202102,4\n202103,5\n";
    let series = with_file(text, |path| Series::read(path, None, None, None)).unwrap();
    let report = KernelSearch::default().fit(&series).unwrap().report(None).unwrap().to_json();
    assert_eq!([&report["structure"], &report["forecast"][0]["date"]], ["LIN", "2021-04"]);
}

#[test]
fn doubtful_tables_are_refused_with_the_line_and_the_cause() {
    let series = |text| refusal(with_file(text, |path| Series::read(path, None, None, None)));
    for (message, cause) in [
        (refusal(read("name,a\nx,1\ny,2\nx,3\n")), "line 4: `x` has a row already"),
        (refusal(read("name,a\nx,1\ny,O\nz,0\n")), "line 3: `O` in the column `a`"),
        (refusal(read("name,a\nx,1\n,2\n")), "line 3: the entity has no name"),
        (
            refusal(Observations::relation(&read("name,a,b\na,0,1\nc,0,0\n").unwrap())),
            "no column for c",
        ),
        (refusal(read("name,a\nx,1\ny,2\nTotal,3\n")), "line 4: `Total` seems to sum"),
        (refusal(read("name,a\nx,12%\ny,15%\nz,12%\n")), "line 2: `12%`"),
        (refusal(read("from,to,n,year\na,b,1,2020\n")), "several more columns"),
        (series("t,a\n"), "has no rows"),
        (series("t,a,b\n1,2,3\n"), "name two columns"),
        (
            series("day,a\n01/02/2024,1\n02/02/2024,2\n03/02/2024,4\n"),
            "line 2: `01/02/2024` is neither",
        ),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn months_are_counted_and_gaps_are_filled() {
    let text =
        "month,sales\n2020-01,1\n2020-02,2\n2020-03,\n2020-04,4\n2020-05,5\n2020-06,6\n2020-07,7\n";
    let series = with_file(text, |path| Series::read(path, None, None, None)).unwrap();
    let report = KernelSearch::default().fit(&series).unwrap().report(Some(1.0)).unwrap().to_json();
    for (row, month) in [2.0, 7.0].into_iter().enumerate() {
        let [x, mean] = ["x", "mean"].map(|key| report["forecast"][row][key].as_f64().unwrap());
        assert!(
            (x - 2020.0 * 12.0 - month).abs() < 1e-9 && (mean - month - 1.0).abs() < 0.01,
            "{report}"
        );
    }
}
