//! One outline against one reference, by voxels and by lesions.

use serde::Serialize;

use crate::moe::dice;
use crate::volume::Volume;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Overlap {
    pub ml: f64,
    /// Only where the reference marks something.
    pub dice: Option<f64>,
    pub lesions: Vec<Lesion>,
    /// Pieces of the outline that touch no lesion.
    pub false_regions: usize,
}

/// A connected piece of the reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lesion {
    pub ml: f64,
    /// Whether the outline shares a voxel with it.
    pub found: bool,
}

impl Overlap {
    /// Both are masks of 0 and 1 on one grid.
    pub fn of(outline: &Volume, reference: &Volume) -> Self {
        let voxel_ml = reference.grid.voxel_ml();
        let lesion = |piece: Piece| Lesion { ml: piece.voxels as f64 * voxel_ml, found: piece.met };
        let lesions: Vec<Lesion> = pieces(reference, outline).into_iter().map(lesion).collect();
        let regions = pieces(outline, reference);
        Self {
            ml: regions.iter().map(|region| region.voxels).sum::<usize>() as f64 * voxel_ml,
            dice: dice(&outline.voxels, &reference.voxels).filter(|_| !lesions.is_empty()),
            lesions,
            false_regions: regions.iter().filter(|region| !region.met).count(),
        }
    }

    pub fn lesions_found(&self) -> usize {
        self.lesions.iter().filter(|lesion| lesion.found).count()
    }
}

#[derive(Default)]
struct Piece {
    voxels: usize,
    met: bool,
}

/// The pieces of a mask, joined across faces, edges and corners, and whether `other` meets each.
fn pieces(mask: &Volume, other: &Volume) -> Vec<Piece> {
    let [width, height, depth] = mask.grid.shape;
    let around = |at: usize, length: usize| at.saturating_sub(1)..(at + 2).min(length);
    let mut waiting: Vec<bool> = mask.voxels.iter().map(|&value| value > 0.5).collect();
    let mut pieces = Vec::new();
    for start in 0..waiting.len() {
        if !std::mem::take(&mut waiting[start]) {
            continue;
        }
        let (mut piece, mut frontier) = (Piece::default(), vec![start]);
        while let Some(at) = frontier.pop() {
            piece.voxels += 1;
            piece.met |= other.voxels[at] > 0.5;
            for z in around(at / (width * height), depth) {
                for y in around(at / width % height, height) {
                    let row = around(at % width, width).map(|x| x + width * (y + height * z));
                    frontier.extend(row.filter(|&next| std::mem::take(&mut waiting[next])));
                }
            }
        }
        pieces.push(piece);
    }
    pieces
}
