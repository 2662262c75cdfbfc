//! Positions from a user's file: a table of names with x, y and z, or BrainNet Viewer's .node.

use std::path::Path;

use nalgebra::Point3;

use super::atlas::{Atlas, identity};
use super::names::Side;
use crate::{Error, Result, table};

const LAYOUT: &str =
    "Give a table with the columns name, x, y and z in MNI millimetres, or a .node file.";
/// A little more than the template's brain fills.
const BRAIN: [Point3<f64>; 2] = [Point3::new(-85.0, -120.0, -85.0), Point3::new(85.0, 90.0, 100.0)];
/// Within this many millimetres of the midline, a position tells no side.
const MIDLINE: f64 = 1.0;

impl Atlas {
    /// Places the regions that the file names. Other regions stay where they were.
    pub fn place_from(&mut self, path: &Path) -> Result<()> {
        let is_node =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("node"));
        let rows = if is_node { read_nodes(path) } else { read_table(path) };
        rows.and_then(|rows| self.place(&rows)).map_err(|error| error.in_file(path))?;
        if self.regions.iter().all(|region| region.from_file || region.position.is_none()) {
            self.sources.clear();
        }
        self.sources.insert(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        Ok(())
    }

    fn place(&mut self, rows: &[(String, Point3<f64>)]) -> Result<()> {
        let identities: Vec<_> = rows.iter().map(|(name, _)| identity(name)).collect();
        for region in &mut self.regions {
            let mut matching: Vec<_> =
                rows.iter().filter(|(name, _)| *name == region.name).collect();
            if matching.is_empty() {
                let wanted = identity(&region.name);
                matching.extend(
                    rows.iter()
                        .zip(&identities)
                        .filter(|(_, id)| **id == wanted)
                        .map(|(row, _)| row),
                );
            }
            let Some((name, position)) = matching.first() else { continue };
            if matching.iter().any(|(_, other)| other != position) {
                let cause = format!("Several rows give different positions for {}.", region.name);
                return Err(Error::new(cause, "Keep one row for each region."));
            }
            region.side = side_at(name, region.side, position)?;
            (region.position, region.from_file) = (Some(*position), true);
        }
        if !self.regions.iter().any(|region| region.from_file) {
            let example = self.regions.first().map_or("", |region| &region.name);
            let remedy = format!("Name the regions as the table's columns do, such as {example}.");
            return Err(Error::new("No row names a region of the table.", remedy));
        }
        Ok(())
    }
}

/// The side of a position, which must lie in the brain and agree with the side in the name.
fn side_at(name: &str, named: Side, position: &Point3<f64>) -> Result<Side> {
    if !(BRAIN[0] <= *position && *position <= BRAIN[1]) {
        let cause = format!(
            "{name} at {}, {}, {} lies outside the brain.",
            position.x, position.y, position.z
        );
        return Err(Error::new(cause, "Give MNI millimetres, not voxel indices."));
    }
    let side = match position.x {
        x if x < -MIDLINE => Side::Left,
        x if x > MIDLINE => Side::Right,
        _ => return Ok(named),
    };
    if named != Side::Neither && named != side {
        let cause = format!("The name {name} and its x of {} are on opposite sides.", position.x);
        return Err(Error::new(cause, "Give MNI millimetres, in which x is negative on the left."));
    }
    Ok(side)
}

fn read_table(path: &Path) -> Result<Vec<(String, Point3<f64>)>> {
    let table = table::read(path)?;
    let column = |names: &[&str]| {
        table
            .column(names)
            .ok_or_else(|| Error::new(format!("There is no column called {}.", names[0]), LAYOUT))
    };
    let name = column(&["name", "region", "roi name", "region name", "roi", "label"])?;
    let axes = [
        column(&["x", "mni x", "x mni", "r"])?,
        column(&["y", "mni y", "y mni", "a"])?,
        column(&["z", "mni z", "z mni", "s"])?,
    ];
    let side = table.column(&["hemisphere", "hemi", "side"]);
    let mut rows = Vec::new();
    for row in &table.rows {
        let [x, y, z] = axes.map(|axis| table.number(row, axis));
        let (Some(x), Some(y), Some(z)) = (x?, y?, z?) else { continue };
        let position = Point3::new(x, y, z);
        let stated = side.and_then(|side| Side::of_word(&row.cells[side]));
        if let Some(side) = stated.filter(|_| identity(&row.cells[name]).0 == Side::Neither) {
            side_at(&row.cells[name], side, &position)?;
            rows.push((format!("{} {}", side.letter(), row.cells[name]), position));
        }
        rows.push((row.cells[name].clone(), position));
    }
    Ok(rows)
}

/// Lines of x, y, z, colour, size and name.
fn read_nodes(path: &Path) -> Result<Vec<(String, Point3<f64>)>> {
    let text = table::read_text(path)?;
    let node = |line: &str| {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [x, y, z, _, _, name] = fields[..] else { return None };
        Some((name.to_owned(), Point3::new(x.parse().ok()?, y.parse().ok()?, z.parse().ok()?)))
    };
    let lines = text.lines().zip(1..);
    let filled = lines.filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'));
    let malformed = |number| {
        Error::new(format!("Line {number} is not x, y, z, colour, size and name."), LAYOUT)
    };
    filled.map(|(line, number): (_, usize)| node(line).ok_or_else(|| malformed(number))).collect()
}
