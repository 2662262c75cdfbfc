//! The figures and graph files that `network fit` writes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{fail, succeed};

/// Three groups whose names would clash or leave the folder if they were used as files' names.
fn table(folder: &Path) -> PathBuf {
    let row = |row: usize| {
        let [a, b, c] =
            [7919, 104_729, 1_299_709].map(|prime| (row * row * prime % 101) as f64 / 50.0);
        format!("s{row},{},{a},{},{c}\n", ["../A+", "../A-", "control"][row % 3], a + 0.3 * b)
    };
    let rows: String = (0..90).map(row).collect();
    fs::write(folder.join("table.csv"), format!("subject,group,roi_1,roi_2,=roi_3\n{rows}"))
        .unwrap();
    folder.join("table.csv")
}

fn names(folder: &Path) -> BTreeSet<String> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn each_group_gets_its_own_files_at_the_given_coordinates() {
    let folder = tempfile::tempdir().unwrap();
    let (table, places, out) =
        (table(folder.path()), folder.path().join("places.csv"), folder.path().join("out"));
    fs::write(&places, "name,x,y,z\nroi_1,-40,10,0\nroi_2,40,10,0\n=roi_3,20,-70,10\n").unwrap();
    succeed(&[&"network", &"fit", &table, &"--coordinates", &places, &"--out", &out]);
    let graphs = ["network-a", "network-a_2", "network-control", "difference-a", "difference-a_2"];
    let expected = graphs
        .iter()
        .flat_map(|graph| ["graphml", "node", "edge"].map(|kind| format!("{graph}.{kind}")));
    assert_eq!(names(&out.join("graphs")), expected.collect());
    assert_eq!(names(folder.path()).len(), 3);
    assert!(
        fs::read_to_string(out.join("graphs/network-a_2.graphml"))
            .unwrap()
            .contains("Network of ../A-")
    );
    assert!(
        fs::read_to_string(out.join("graphs/network-a.node")).unwrap().starts_with("-40\t10\t0\t")
    );
    assert!(names(&out.join("figures")).contains("network-control-axial.png"));
    let regions = fs::read_to_string(out.join("centrality.csv")).unwrap();
    assert!(
        regions.contains("control,roi_1,L,Other,-40,10,0,1,") && !regions.contains(",=roi"),
        "{regions}"
    );
}

#[test]
fn figures_can_be_left_out_and_never_replace_the_table() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("centrality.csv");
    fs::rename(table(folder.path()), &input).unwrap();
    let original = fs::read(&input).unwrap();
    assert!(
        fail(&[&"network", &"fit", &input, &"--out", &folder.path()])
            .contains("overwrite an input")
    );
    succeed(&[&"network", &"fit", &input, &"--no-figures", &"--out", &folder.path()]);
    assert!(
        names(folder.path()).contains("edges.csv") && !names(folder.path()).contains("figures")
    );
    assert_eq!(fs::read(&input).unwrap(), original);
}
