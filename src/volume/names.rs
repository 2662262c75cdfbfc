//! What the name of a scan's file says.

use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 6] = [".nii.gz", ".nii", ".hdr.gz", ".hdr", ".img.gz", ".img"];

/// The file's name without its extensions. Dots within the name stay.
pub fn stem(path: &Path) -> String {
    match extension(path) {
        Some(extension) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name[..name.len() - extension.len()].to_owned()
        }
        None => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
    }
}

/// Whether the name is that of a NIfTI file, or of either half of a pair.
pub fn is_scan(path: &Path) -> bool {
    extension(path).is_some()
}

/// The files that make up a scan: itself, or a pair's header and then its voxels.
pub fn files(path: &Path) -> Vec<PathBuf> {
    match extension(path) {
        Some(".hdr" | ".hdr.gz") => vec![path.to_owned(), other_half(path, "img")],
        Some(".img" | ".img.gz") => vec![other_half(path, "hdr"), path.to_owned()],
        _ => vec![path.to_owned()],
    }
}

pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn extension(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    EXTENSIONS.into_iter().find(|extension| name.ends_with(extension))
}

/// The half that exists, or else the one that is compressed as `path` is.
fn other_half(path: &Path, extension: &str) -> PathBuf {
    let plain = if is_compressed(path) { path.with_extension("") } else { path.to_owned() };
    let mut names = [extension.to_owned(), format!("{extension}.gz")];
    if is_compressed(path) {
        names.reverse();
    }
    let spellings = names.iter().flat_map(|name| [name.clone(), name.to_uppercase()]);
    let mut candidates = spellings.map(|name| plain.with_extension(name));
    candidates.find(|path| path.exists()).unwrap_or_else(|| plain.with_extension(&names[0]))
}
