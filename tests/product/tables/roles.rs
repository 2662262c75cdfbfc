use gyralens::table::regions::CovariateValues;
use proptest::prelude::*;

use super::*;
use crate::support::{assert_mentions, seeded, told};

fn with_clinical_columns(regions: Made) -> Made {
    regions
        .random("Age_at_scan", 20.0..80.0)
        .with("MMSE", |row| 20 + row % 11)
        .with("zarquon", |row| 40 + row * 7 % 50)
        .with("hippocampal_sclerosis", |row| row % 3 / 2)
        .with("MTA_left", |row| row % 5)
        .random("frontal_assessment_battery temporal_discounting", 10.0..18.0)
        .random("memory_score mean_thickness bilingual_exposure L_grip R_grip", 2.0..3.0)
        .random("BrainSegVol TotalGrayVol", 9e5..12e5)
        .with("notes", |_| "checked")
}

#[test]
fn nothing_else_slips_in_among_regions_of_any_naming() {
    let namings = [
        Made::cortex(),
        Made::new().random("Lthal Rthal Lput Rput Lhippo Rhippo Laccumb Raccumb", 500.0..8000.0),
        Made::new().random("hippocampus amygdala precuneus insula cuneus putamen", 1.0..2.0),
        Made::new().random("L_insula_mean R_insula_mean L_cuneus_mean R_cuneus_mean", 2.0..3.0),
        Made::new().random("roi_1 roi_2 roi_3 roi_4 roi_5 roi_6", -3.0..3.0),
        Made::new().random("A8m_L A8m_R A9l_L A9l_R IFJ_L IFJ_R IFS_L IFS_R", 2.0..3.0),
        Made::new().random("lHip rHip lAmy rAmy lTha rTha lAngGy rAngGy", 2.0..9.0),
        Made::new().random("V1 V2 V3 V4 V5 V6 V7 V8", 2.0..3.0),
    ];
    for regions in namings {
        let expected: Vec<String> = regions.0[2..].iter().map(|(name, _)| name.clone()).collect();
        let sheet = with_clinical_columns(regions).random("wibble", 2.0..3.0).sheet();
        assert_eq!(named(&sheet, Role::Region), expected);
        assert_eq!(named(&sheet, Role::Covariate), ["Age_at_scan"]);
    }
}

#[test]
fn an_unknown_name_in_the_regions_style_is_judged_by_its_values() {
    let made =
        Made::cortex().random("lh_newarea_thickness retina_thickness lh_thickness", 2.0..3.0);
    let sheet = made
        .sum("lh_mantle_thickness", 2..8, 1.0 / 6.0)
        .random("lh_x_thickness", 80.0..90.0)
        .sheet();
    assert_eq!(named(&sheet, Role::Region)[12..], ["lh_newarea_thickness"]);
}

#[test]
fn a_bare_matrix_is_all_regions_but_for_what_is_recognised() {
    let bare = Made(Vec::new()).random("Raf Mek SUB 108 G12 G13 G14 age", -2.0..2.0);
    let table = extract(&bare.with("points", |row| 50 + row * 7 % 40).sheet()).unwrap();
    assert_eq!(table.regions.join(" "), "Raf Mek SUB 108 G12 G13 G14");
    assert_eq!((table.subjects[0].as_str(), table.groups), ("row 1", None));
}

#[test]
fn constant_duplicate_and_summed_regions_are_named_and_left_out() {
    let made = Made::cortex().with("lh_bankssts_thickness", |_| 0.0);
    let made =
        made.sum("lh_parsorbitalis_thickness", 2..3, 1.0).sum("rh_precuneus_thickness", 4..6, 1.0);
    let table = extract(&made.sheet()).unwrap();
    assert_eq!(table.regions.len(), 12);
    let parts = [
        "lh_bankssts_thickness is 0 throughout",
        "lh_parsorbitalis_thickness repeats lh_cuneus_thickness",
        "rh_precuneus_thickness is a sum",
    ];
    assert_mentions(told(&table.findings), &parts);
}

#[test]
fn missing_cells_are_counted_and_never_zero() {
    let gaps =
        [(0, 2, ""), (0, 3, "NA"), (1, 2, "NaN"), (2, 2, "0.0"), (2, 4, "-9999"), (5, 1, "")];
    let made = gaps
        .into_iter()
        .fold(Made::cortex(), |made, (row, column, cell)| made.set(row, column, cell));
    let table = extract(&made.sheet()).unwrap();
    assert_eq!((table.subjects.len(), table.values.iter().filter(|v| v.is_nan()).count()), (39, 5));
    let parts = [
        "Missing values: 5",
        "lh_cuneus_thickness (3)",
        "s00 (2), s01 (1), s02 (2)",
        "no group: s05",
    ];
    assert_mentions(told(&table.findings), &parts);

    let signed = Made::new().random("roi_1 roi_2", -2.0..2.0).set(0, 2, "0");
    assert_eq!(extract(&signed.sheet()).unwrap().values[(0, 0)], 0.0);
}

#[test]
fn a_covariate_that_determines_the_group_is_not_adjusted_for() {
    let made = Made::cortex().with("age", |row| 20 + row + 50 * (row % 2));
    let made = made
        .with("site", |row| row % 4)
        .with("Gender", |row| ["F", "male", "Female", "M", "f"][row % 5]);
    let sheet = made.sheet();
    let table = extract(&sheet).unwrap();
    assert_mentions(told(&table.findings), &["determines the group: age, site"]);
    let [sex] = &table.covariates[..] else { panic!("{:?}", table.covariates) };
    assert!(matches!(&sex.values, CovariateValues::Levels { names, .. } if names.len() == 2));

    let roles = sheet.propose(&Choices { adjust: Some(vec!["AGE".into()]), ..Choices::default() });
    assert_mentions(sheet.extract(&roles.unwrap()).unwrap_err(), &["age determines the group"]);
}

#[test]
fn head_size_is_adjusted_for_only_with_volumes() {
    let volumes = Made::new().random("Left-Caudate Right-Caudate", 3000.0..4000.0);
    for (made, expected) in [(volumes, &["eTIV"][..]), (Made::cortex(), &[])] {
        assert_eq!(named(&made.random("eTIV", 12e5..17e5).sheet(), Role::Covariate), expected);
    }
}

#[test]
fn the_users_choices_win() {
    let made =
        Made::cortex().with("amyloid", |row| ["A+", "A-"][row / 20]).random("wibble", 2.0..3.0);
    let sheet = made.sheet();
    let mut choices = Choices {
        group: Some("Amyloid".into()),
        ignore: vec!["lh_cuneus_thickness".into()],
        include: vec!["wibble".into()],
        ..Choices::default()
    };
    let table = sheet.extract(&sheet.propose(&choices).unwrap()).unwrap();
    assert_eq!(table.groups.unwrap().names, ["A+", "A-"]);
    assert_eq!([&table.regions[0], &table.regions[11]], ["lh_insula_thickness", "wibble"]);

    choices.group = Some("dx".into());
    assert_mentions(sheet.propose(&choices).unwrap_err(), &["No column is named dx", "amyloid"]);
    choices.group = Some("wibble".into());
    assert_mentions(sheet.propose(&choices).unwrap_err(), &["wibble is given two roles"]);
    choices.include.clear();
    assert_mentions(
        sheet.extract(&sheet.propose(&choices).unwrap()).unwrap_err(),
        &["the limit is 12"],
    );
}

#[test]
fn another_id_column_can_be_chosen_and_repeated_scans_stay_together() {
    let rows = (0..12).map(|row| {
        format!(
            "p{},c{row},{},2.{},3.{}\n",
            row / 2,
            ["x", ""][row % 2],
            row * 7 + 11,
            97 - row * row / 2
        )
    });
    let header = "subject,tag,remark,lh_cuneus_thickness,lh_insula_thickness\n".to_owned();
    let sheet = super::open(&[&(header + &rows.collect::<String>())]).unwrap();
    let named_by = |id: &str| {
        sheet.extract(&sheet.propose(&Choices { id: Some(id.into()), ..Choices::default() })?)
    };
    let table = named_by("tag").unwrap();
    assert_eq!(table.subjects[..3], ["c0", "c1", "c2"]);
    assert!(table.families[0] == table.families[1] && table.families[1] != table.families[2]);
    assert_mentions(named_by("remark").unwrap_err(), &["remark has empty cells"]);
}

fn awkward() -> Made {
    let made = with_clinical_columns(Made::cortex()).sum("rh_precuneus_thickness", 4..6, 1.0);
    made.sum("rh_bankssts_thickness", 2..3, 1.0).with("dx", |row| row / 20)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn roles_do_not_depend_on_the_order_of_the_columns(columns in Just(awkward().0).prop_shuffle()) {
        let (straight, shuffled) = (awkward().sheet(), Made(columns).sheet());
        for column in &straight.columns {
            let role = shuffled.columns[shuffled.find(&column.name).unwrap()].role;
            prop_assert_eq!(role, column.role, "{}", column.name);
        }
    }
}
