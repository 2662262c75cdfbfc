//! Writing a file so that a failure leaves the old one whole.

use std::collections::HashSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

/// Writes under a temporary name, then renames. Missing folders are created.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let mut file = BufWriter::new(temporary_beside(path)?);
        write(&mut file)?;
        file.into_inner()?.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| Error::writing(path, &error))
}

/// Fails now if `save` would fail later, so that no long job ends with nowhere to go.
pub fn check_writable(path: &Path) -> Result<()> {
    let attempt = if path.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else {
        temporary_beside(path).map(drop)
    };
    attempt.map_err(|error| Error::writing(path, &error))
}

/// Fails if writing `output` would replace one of the `inputs`, under whatever name.
pub fn check_distinct(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    check_all_distinct([output], inputs)
}

/// [`check_distinct`] for many outputs.
pub fn check_all_distinct(
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let inputs: HashSet<_> = inputs.into_iter().flat_map(fs::canonicalize).collect();
    let is_input =
        |output: &Path| fs::canonicalize(output).is_ok_and(|path| inputs.contains(&path));
    outputs.into_iter().find(|output| is_input(output.as_ref())).map_or(Ok(()), |output| {
        let remedy = "Choose another name or folder for the output.";
        Err(Error::new("The output would overwrite an input.", remedy).in_file(output))
    })
}

fn temporary_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // `File::create_new` gives the usual permissions, where tempfile's own are owner-only.
    tempfile::Builder::new().prefix(".gyralens-").make_in(folder, |path| fs::File::create_new(path))
}
