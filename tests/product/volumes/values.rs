use super::*;
use crate::support::{assert_mentions, json, succeed, told};

fn converted(raw: &Raw) -> Raw {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.nii");
    succeed(&[&"convert", &raw.save(folder.path(), "in.nii"), &out]);
    Raw { bytes: fs::read(out).unwrap(), big_endian: false }
}

#[test]
fn every_real_type_is_read_in_either_byte_order() {
    let base = base();
    for big_endian in [false, true] {
        macro_rules! stored_as {
            ($($code:literal $number:ty),*) => {[$(
                Raw::header(&base.grid, big_endian)
                    .shorts(DATATYPE, &[$code])
                    .put(352, base.voxels.iter().map(|&value| (value as $number).to_le_bytes()))
            ),*]};
        }
        let files = stored_as!(
            2 u8, 4 i16, 8 i32, 16 f32, 64 f64, 256 i8, 512 u16, 768 u32, 1024 i64, 1280 u64
        );
        for raw in files {
            assert_eq!(raw.read().volume, base);
            let copy = converted(&raw);
            assert_eq!((copy.bytes.len(), copy.read().volume), (raw.bytes.len(), base.clone()));
        }
    }
}

#[test]
fn colours_become_grey_and_complex_numbers_are_refused() {
    let header = Raw::header(&base().grid, true);
    let channels = base().voxels.into_iter().flat_map(|v| [v - 3.0, v + 1.0, v + 2.0]);
    let rgb = header.clone().shorts(DATATYPE, &[128]).put(352, channels.map(|value| [value as u8]));
    assert_eq!(rgb.read().volume, base());
    assert_mentions(
        header.shorts(DATATYPE, &[32]).try_read().unwrap_err(),
        &["complex", "magnitude"],
    );
}

#[test]
fn a_scale_is_applied_once_and_only_if_it_is_one() {
    for (scale, [slope, intercept]) in
        [([0.0, 7.0], [1.0, 0.0]), ([f32::NAN; 2], [1.0, 0.0]), ([2.0, -5.0], [2.0, -5.0])]
    {
        let raw = Raw::of(&base()).floats(SCALE, &scale);
        let expected: Vec<f32> =
            base().voxels.iter().map(|value| value * slope + intercept).collect();
        assert_eq!(raw.read().volume.voxels, expected);
        for export in [converted(&raw), exported(&raw.read().volume).1] {
            assert_eq!(export.bytes[SCALE..SCALE + 8], [1f32, 0.0].map(f32::to_le_bytes).concat());
            assert_eq!(export.read().volume.voxels, expected);
        }
    }
}

#[test]
fn padding_before_the_voxels_is_skipped() {
    let padded = Raw::header(&base().grid, false).floats(VOX_OFFSET, &[368.0]);
    assert_eq!(padded.floats(368, &base().voxels).read().volume, base());
    assert_eq!(Raw::of(&base()).floats(VOX_OFFSET, &[0.0]).read().volume, base());
}

#[test]
fn non_finite_voxels_are_kept_counted_and_left_out_of_the_figures() {
    let mut volume = painted(&base().grid, |at| if at == BLOB { 8.0 } else { f64::NAN });
    volume.voxels[..2].copy_from_slice(&[f32::INFINITY, -2.0]);
    let scan = Raw::of(&volume).read();
    assert!(scan.volume.voxels[2].is_nan());
    assert_mentions(told(&scan.findings), &["NaN or infinite: 2686"]);

    let folder = tempfile::tempdir().unwrap();
    let info = json(&[&"info", &Raw::of(&volume).save(folder.path(), "scan.nii"), &"--json"]);
    assert_eq!([&info["min"], &info["max"], &info["mean"]], [-2.0, 8.0, 3.0]);
    assert_eq!(info["centroid_mm"], serde_json::json!([-7.0, 3.0, 5.0]));
    assert_eq!(info["affine"][1], serde_json::json!([0.0, 2.0, 0.0, -13.0]));
}

#[test]
fn trailing_axes_of_length_one_are_three_dimensions() {
    for rank in [4, 5] {
        let raw = Raw::of(&base()).shorts(DIM, &[rank]);
        assert_eq!((raw.read().volume, raw.read().findings), (base(), vec![]));
        assert_eq!((converted(&raw).bytes[DIM], converted(&raw).read().volume), (3, base()));
    }
}

#[test]
fn a_series_gives_its_first_volume_and_converts_whole() {
    let series = Raw::of(&base()).shorts(DIM, &[4, 12, 14, 16, 2]).floats(PIXDIM + 16, &[2.5]);
    let series = series.clone().floats(series.bytes.len(), &[-1.0; 12 * 14 * 16]);
    assert_eq!(series.read().volume, base());
    assert_mentions(told(&series.read().findings), &["2 volumes"]);
    let copy = converted(&series);
    assert_eq!(copy.bytes[352..], series.bytes[352..]);
    assert_eq!(copy.bytes[PIXDIM + 16..][..4], 2.5f32.to_le_bytes(), "the repetition time");
}
