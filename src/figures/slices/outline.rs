//! The edges of the part of a slice that lies above a level, by marching squares.

use std::collections::BTreeMap;

/// A closed line, as columns and rows; whole numbers are pixel centres.
pub type Loop = Vec<[f32; 2]>;

type Pixel = [isize; 2];
/// A place where the outline passes between two pixels: the one inside, then the one outside.
type Crossing = [Pixel; 2];

/// Loops that enclose exactly the pixels whose value exceeds `level`.
pub fn outline(values: &[f32], size: [usize; 2], level: f32) -> Vec<Loop> {
    let [width, height] = size.map(|length| length as isize);
    let value = |[column, row]: Pixel| {
        let within = (0..width).contains(&column) && (0..height).contains(&row);
        if within { values[(row * width + column) as usize] } else { f32::NAN }
    };
    let mut links = links(values, size, level);
    let mut loops = Vec::new();
    while let Some((_, mut crossing)) = links.pop_first() {
        let mut points = Loop::new();
        loop {
            let [inside, outside] = crossing;
            let part = (value(inside) - level) / (value(inside) - value(outside));
            let part = if part.is_finite() { part.clamp(0.02, 0.98) } else { 0.5 };
            points.push(
                [0, 1].map(|at| inside[at] as f32 + (outside[at] - inside[at]) as f32 * part),
            );
            let Some(next) = links.remove(&crossing) else { break };
            crossing = next;
        }
        loops.push(points);
    }
    loops
}

/// For each crossing, the next along its loop.
fn links(values: &[f32], [width, height]: [usize; 2], level: f32) -> BTreeMap<Crossing, Crossing> {
    // A border of outside pixels closes the loops that reach the slice's edge.
    let padded = width + 2;
    let mut inside = vec![false; padded * (height + 2)];
    for (row, values) in inside.chunks_mut(padded).skip(1).zip(values.chunks(width)) {
        row[1..].iter_mut().zip(values).for_each(|(inside, &value)| *inside = value > level);
    }
    let mut links = BTreeMap::new();
    for (row, (upper, lower)) in
        inside.chunks(padded).zip(inside.chunks(padded).skip(1)).enumerate()
    {
        if !upper.contains(&true) && !lower.contains(&true) {
            continue;
        }
        for column in 0..=width {
            let clockwise = [upper[column], upper[column + 1], lower[column + 1], lower[column]];
            if clockwise != [clockwise[0]; 4] {
                links.extend(square(clockwise, [column as isize - 1, row as isize - 1]));
            }
        }
    }
    links
}

/// Going clockwise round four pixels, joins each entry into the region to the exit that follows.
fn square(inside: [bool; 4], [x, y]: Pixel) -> impl Iterator<Item = (Crossing, Crossing)> {
    let corner = move |at: usize| [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]][at % 4];
    let entries = (0..4).filter(move |&at| !inside[at] && inside[(at + 1) % 4]);
    entries.filter_map(move |entry| {
        let exit = (entry + 1..entry + 4).find(|at| !inside[(at + 1) % 4])?;
        Some(([corner(entry + 1), corner(entry)], [corner(exit), corner(exit + 1)]))
    })
}
