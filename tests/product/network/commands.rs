//! `network fit`, `network compare` and `network predict`, as a user runs them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use gyralens::jobs::network::{CompareOptions, FitOptions, Method, Settings, Source, Splits};
use gyralens::table::regions::Choices;
use gyralens::table::{self, Table};
use tempfile::TempDir;

use super::Truth;
use crate::support::{fail, json, run, shared, succeed};

/// A folder with a table of 120 subjects whose groups differ in three edges and one mean.
struct Study {
    folder: TempDir,
    lines: Vec<String>,
    table: PathBuf,
    out: PathBuf,
}

impl Study {
    fn new() -> Self {
        let mut truth = Truth::new(31, &[60, 60], 8, 10);
        truth.cut(3);
        let table = truth.table();
        let mut lines = vec![format!("subject,group,age,sex,{}", table.regions.join(","))];
        for (row, values) in table.values.row_iter().enumerate() {
            let shift = |region| if region == 7 && row >= 60 { 13.0 } else { 10.0 };
            let values: Vec<String> = values
                .iter()
                .enumerate()
                .map(|(region, value)| format!("{:.4}", value + shift(region)))
                .collect();
            let (group, sex) = (["control", "=patient"][row / 60], ["F", "M"][row % 2]);
            lines.push(format!(
                "{row:04},{group},{},{sex},{}",
                50 + row * 7 % 31,
                values.join(",")
            ));
        }
        let folder = tempfile::tempdir().unwrap();
        let (table, out) = (folder.path().join("table.csv"), folder.path().join("out"));
        fs::write(&table, lines.join("\n")).unwrap();
        Self { folder, lines, table, out }
    }

    fn fitted() -> Self {
        let study = Self::new();
        succeed(&[&"network", &"fit", &study.table, &"--group", &"group", &"--out", &study.out]);
        study
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    /// The header and one subject, with only these columns.
    fn one_subject(&self, row: usize, columns: &[usize]) -> String {
        let pick = |line: &String| {
            columns
                .iter()
                .map(|&column| line.split(',').nth(column).unwrap())
                .collect::<Vec<_>>()
                .join(",")
        };
        format!("{}\n{}\n", pick(&self.lines[0]), pick(&self.lines[row + 1]))
    }

    fn splits(&self, role: impl Fn(usize) -> &'static str) -> PathBuf {
        let lines: Vec<String> =
            (0..120).rev().map(|row| format!("{row:04},{}\n", role(row))).collect();
        self.write("splits.csv", format!("ID,first\n{}", lines.concat()))
    }
}

fn read(path: &Path) -> Table {
    table::read(path).unwrap()
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    let column = table.column(&[name]).unwrap();
    table.rows.iter().map(|row| row.cells[column].parse().unwrap()).collect()
}

#[test]
fn fit_writes_the_fixed_files_whatever_the_number_of_threads() {
    let study = Study::fitted();
    let (edges, differences) =
        (read(&study.out.join("edges.csv")), read(&study.out.join("differences.csv")));
    assert_eq!(edges.header, ["group", "from", "to", "weight", "directed", "stability"]);
    assert_eq!(
        differences.header[..7],
        ["from", "to", "difference", "low", "high", "p", "reference"]
    );
    assert!(numbers(&edges, "stability").iter().all(|share| (0.0..=1.0).contains(share)));
    assert!(numbers(&differences, "p").is_sorted());
    assert_eq!(differences.rows[0].cells[6..8], ["control", "'=patient"]);
    assert_eq!(read(&study.out.join("regional_differences.csv")).rows[0].cells[0], "region_07");
    assert!(
        numbers(&read(&study.out.join("learned_changes.csv")), "mm_change")
            .iter()
            .any(|change| change.abs() > 0.01)
    );
    assert!(
        fs::read_to_string(study.out.join("sample.csv")).unwrap().contains("F,30 (50%),30 (50%)")
    );
    let predictions = read(&study.out.join("predictions.csv"));
    assert_eq!(predictions.rows[7].cells[0], "0007");
    assert!(predictions.rows.iter().filter(|row| row.cells[1] == row.cells[2]).count() > 100);

    let again = study.folder.path().join("again");
    succeed(&[&"network", &"fit", &study.table, &"--threads", &"1", &"--out", &again]);
    for name in ["edges.csv", "differences.csv", "predictions.csv", "model.json"] {
        assert_eq!(fs::read(again.join(name)).unwrap(), fs::read(study.out.join(name)).unwrap());
    }
}

#[test]
fn a_saved_model_classifies_one_subject_as_it_does_the_whole_table() {
    let study = Study::fitted();
    let out = study.folder.path().join("predicted.csv");
    let predict = |table: &Path| {
        succeed(&[
            &"network",
            &"predict",
            &table,
            &"--model",
            &study.out.join("model.json"),
            &"--out",
            &out,
        ]);
        read(&out)
    };
    let all = predict(&study.table);
    assert!(all.rows.iter().filter(|row| row.cells[1] == row.cells[2]).count() > 105);
    let text = study
        .one_subject(100, &[0, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2])
        .to_uppercase()
        .replace(",F,", ",female,");
    let one = predict(&study.write("one.csv", text));
    assert_eq!(one.rows[0].cells[..3], ["0100", "'=patient", ""]);
    assert!((numbers(&one, "margin")[0] - numbers(&all, "margin")[100]).abs() < 1e-9);
    let drivers = all.rows.iter().map(|row| row.cells.last().unwrap());
    assert!(drivers.filter(|regions| regions.starts_with("region_07")).count() > 60);
}

#[test]
fn predict_refuses_what_it_cannot_use_and_warns_of_other_units() {
    let study = Study::fitted();
    let (model, out) = (study.out.join("model.json"), study.folder.path().join("predicted.csv"));
    let refusal = |table: &Path, model: &Path, out: &Path| {
        fail(&[&"network", &"predict", &table, &"--model", &model, &"--out", &out])
    };
    let all_columns: Vec<usize> = (0..12).collect();
    let lacking = study.write("lacking.csv", study.one_subject(0, &all_columns[..11]));
    assert!(refusal(&lacking, &model, &out).contains("lacks: region_07"));
    let recoded =
        study.write("recoded.csv", study.one_subject(0, &all_columns).replace(",F,", ",2,"));
    assert!(refusal(&recoded, &model, &out).contains("training table: F, M"));
    assert!(refusal(&study.table, &study.out, &model).contains("overwrite"));
    assert!(refusal(&study.table, &model, &study.table).contains("overwrite"));

    let text = fs::read_to_string(&model).unwrap();
    for (damaged, cause) in [
        (text[..text.len() / 2].to_owned(), "not a whole network model"),
        (text.replace("\"version\":1", "\"version\":2"), "Update Gyralens"),
        (text.replace("\"parents\":[]", "\"parents\":[99]"), "damaged"),
        (text.replace("\"precision\":[", "\"precision\":[1,"), "damaged"),
    ] {
        assert!(refusal(&study.table, &study.write("damaged.json", damaged), &out).contains(cause));
    }
    assert!(!out.exists());

    let larger = study.write("larger.csv", study.one_subject(0, &all_columns).replace('.', ""));
    let warned = run(&[&"network", &"predict", &larger, &"--model", &model, &"--out", &out]);
    assert!(String::from_utf8_lossy(&warned.stderr).contains("check the units: 0000"));
}

#[test]
fn compare_follows_a_splits_file_and_refuses_a_faulty_one() {
    let study = Study::new();
    let splits = study.splits(|row| if row % 60 < 7 { "Test" } else { "TRAIN" });
    let result = json(&[
        &"network",
        &"compare",
        &study.table,
        &"--splits",
        &splits,
        &"--methods",
        &"lda,joint",
        &"--json",
    ]);
    let right = 14.0 * result["joint"]["accuracy"].as_f64().unwrap();
    assert!(right > 10.0 && (right - right.round()).abs() < 1e-9);
    assert!(result["lda"]["balanced_accuracy"].is_f64() && result["h"].is_null());

    let refusal =
        |table: &Path, splits: &Path| fail(&[&"network", &"compare", &table, &"--splits", &splits]);
    let twice = study.write("twice.csv", fs::read_to_string(&splits).unwrap() + "0000,train\n");
    assert!(refusal(&study.table, &twice).contains("split differently"));
    let families = study.lines.iter().enumerate().map(|(line, text)| match line {
        0 => format!("{text},family_id\n"),
        _ => format!("{text},f{}\n", (line - 1) / 2),
    });
    assert!(
        refusal(&study.write("families.csv", families.collect::<String>()), &splits)
            .contains("one subject or family")
    );
    assert!(
        refusal(&study.table, &study.splits(|row| if row < 9 { "test" } else { "train" }))
            .contains("tests 0")
    );
    assert!(
        refusal(&study.table, &study.splits(|row| if row < 9 { "tset" } else { "train" }))
            .contains("\"tset\"")
    );
}

#[test]
fn fit_refuses_bad_requests_before_writing_anything() {
    let study = Study::new();
    let refusal = |table: &Path, out: &Path, options: &[&str]| {
        let mut arguments: Vec<&dyn AsRef<OsStr>> =
            vec![&"network", &"fit", &table, &"--out", &out];
        arguments.extend(options.iter().map(|option| option as &dyn AsRef<OsStr>));
        fail(&arguments)
    };
    for (options, cause) in [
        (&["--reference", "nobody"][..], "=patient, control"),
        (&["--fit-tolerance", "0.5"], "from 1 to 10"),
        (&["--fit-tolerance", "NaN"], "from 1 to 10"),
        (&["--permutations", "5"], "from 99 to"),
        (&["--top-regions", "0"], "from 2 to"),
        (&["--ignore", "group", "--method", "mm"], "the table has none"),
    ] {
        assert!(refusal(&study.table, &study.out, options).contains(cause), "{options:?}");
    }
    let small = study.write("small.csv", study.lines[..64].join("\n"));
    assert!(refusal(&small, &study.out, &["--adjust", "none"]).contains("and has 3"));
    let input = study.write("edges.csv", study.lines.join("\n"));
    assert!(refusal(&input, study.folder.path(), &[]).contains("overwrite"));
    assert!(!study.out.join("edges.csv").exists());
}

#[test]
fn a_job_is_written_out_as_its_command() {
    let choices =
        Choices { group: Some("my group".into()), adjust: Some(Vec::new()), ..Choices::default() };
    let source = Source { tables: vec!["lh.csv".into(), "rh.csv".into()], choices };
    let settings = Settings { fit_tolerance: 1.1, ..Settings::default() };
    let start = "lh.csv rh.csv --group 'my group' --adjust none --fit-tolerance 1.1";
    let fit = FitOptions { method: Method::Mm, settings, ..FitOptions::default() };
    assert_eq!(
        fit.command(&source, None, Path::new("out")),
        format!("gyralens network fit {start} --method mm --out out")
    );
    let compare =
        CompareOptions { settings, splits: Splits::Random(5), ..CompareOptions::default() };
    assert_eq!(compare.command(&source), format!("gyralens network compare {start} --repeats 5"));
}

#[test]
fn on_a_real_table_the_yardstick_matches_scikit_learn_and_joint_keeps_up() {
    let Some(folder) = shared("data/region-tables") else { return };
    let (table, splits) =
        (folder.join("oasis1-dementia.csv"), folder.join("oasis1-dementia.splits.csv"));
    let result = json(&[
        &"network",
        &"compare",
        &table,
        &"--adjust",
        &"none",
        &"--splits",
        &splits,
        &"--methods",
        &"joint,lda",
        &"--json",
    ]);
    let score = |method: &str| result[method]["balanced_accuracy"].as_f64().unwrap();
    assert!((score("lda") - 0.605).abs() < 0.001 && score("joint") > 0.604);
}
