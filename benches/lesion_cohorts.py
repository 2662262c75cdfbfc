"""Make the cohorts that test how general the default preset is.

    python lesion_cohorts.py COHORT.csv MIRROR.csv DEMO.csv OUT_DIR

COHORT.csv lists real scans with masks. MIRROR.csv has real healthy scans in every split, and
DEMO.csv synthetic ones. Writes:

    inverted/cohort.csv   every brain's contrast inverted, so that lesions are dark
    unmasked.csv          no validation masks
    small/cohort.csv      three to six small lesions planted in a copy of each real healthy scan
    synthetic/cohort.csv  the same in the synthetic healthy scans
    spots/cohort.csv      the healthy validation and test scans with a few age-like white spots

Needs numpy, scipy and nibabel.
"""

from __future__ import annotations

import csv
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy import ndimage

Row = dict[str, str]
COLUMNS = ["subject", "image", "label", "side", "split", "mask"]
DEPTH_MM = 14


def read(table: Path) -> list[Row]:
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row |= {key: str(table.parent / row[key]) for key in ("image", "mask") if row[key]}
    return rows


def write(table: Path, rows: list[Row]) -> None:
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, restval="", extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def save(voxels: np.ndarray, like: nib.Nifti1Image, path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(voxels, like.affine), path)
    return str(path)


def inverted(row: Row, folder: Path) -> Row:
    scan = nib.load(row["image"])
    voxels = scan.get_fdata(dtype=np.float32)
    flipped = np.where(voxels > 0, voxels.max() + 1 - voxels, 0).astype(np.int16)
    return row | {"image": save(flipped, scan, folder / Path(row["image"]).name)}


def planted(
    scan: nib.Nifti1Image, count: int, radius_mm: tuple[float, float], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Bright ellipsoids, apart from each other, in deep tissue of typical brightness."""
    voxels = scan.get_fdata(dtype=np.float32)
    voxel_mm = np.array(scan.header.get_zooms())
    typical = np.median(voxels[voxels > 0])
    free = ndimage.distance_transform_edt(voxels > 0, sampling=voxel_mm) > DEPTH_MM
    free &= np.abs(ndimage.uniform_filter(voxels, 3) / typical - 1) < 0.12
    axes = np.ogrid[tuple(slice(length) for length in voxels.shape)]
    share = np.zeros_like(voxels)
    for _ in range(count):
        centre = rng.choice(np.argwhere(free))
        radii = rng.uniform(*radius_mm) * rng.uniform(0.8, 1.25, 3)
        offsets = [(axis - at) * mm for axis, at, mm in zip(axes, centre, voxel_mm, strict=True)]
        distance = np.sqrt(sum((offset / r) ** 2 for offset, r in zip(offsets, radii, strict=True)))
        inside = np.clip(0.5 + (1 - distance) * radii.mean() / 2, 0, 1)
        voxels = voxels + inside * typical * rng.uniform(0.4, 0.8) * (voxels > 0)
        share = np.maximum(share, inside)
        free &= distance > 4
    return voxels.astype(np.int16), np.uint8(share >= 0.5)


def with_small_lesions(row: Row, folder: Path, rng: np.random.Generator) -> Row:
    scan = nib.load(row["image"])
    voxels, mask = planted(scan, rng.integers(3, 7), (3.0, 7.0), rng)
    stem = folder / f"{row['subject']}_small"
    masked = row["split"] != "train"
    return row | {
        "label": "patient",
        "image": save(voxels, scan, Path(f"{stem}.nii.gz")),
        "mask": save(mask, scan, Path(f"{stem}_mask.nii.gz")) if masked else "",
    }


def small_cohort(source: Path, folder: Path, rng: np.random.Generator) -> list[Row]:
    """Writes the cohort, and returns its healthy rows."""
    healthy = [row for row in read(source) if row["label"] == "healthy"]
    patients = [with_small_lesions(row, folder, rng) for row in healthy]
    write(folder / "cohort.csv", healthy + patients)
    return healthy


def with_spots(row: Row, folder: Path, rng: np.random.Generator) -> Row:
    scan = nib.load(row["image"])
    voxels, _ = planted(scan, rng.integers(3, 6), (1.5, 3.0), rng)
    return row | {"image": save(voxels, scan, folder / f"{row['subject']}_spots.nii.gz")}


def main(cohort: Path, mirror: Path, demo: Path, out: Path) -> None:
    rng = np.random.default_rng(0)
    rows = read(cohort)
    write(out / "inverted/cohort.csv", [inverted(row, out / "inverted") for row in rows])
    unmasked = [row | {"mask": ""} if row["split"] == "validation" else row for row in rows]
    write(out / "unmasked.csv", unmasked)
    healthy = small_cohort(mirror, out / "small", rng)
    held_out = [row for row in healthy if row["split"] != "train"]
    write(out / "spots/cohort.csv", [with_spots(row, out / "spots", rng) for row in held_out])
    small_cohort(demo, out / "synthetic", np.random.default_rng(1))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
