"""Rebuild mni152_tissue_2mm.nii.gz from the MNI152 maps that ship in the nilearn package.

    pip install nilearn==0.14.1
    python resources/tissue/build.py

The file's three volumes are the shares of grey matter, white matter and brain in each voxel.
"""

from __future__ import annotations

import gzip
from pathlib import Path

import nibabel as nib
import numpy as np
from nilearn import datasets
from numpy.typing import NDArray
from scipy import ndimage

OUT = Path(__file__).with_name("mni152_tissue_2mm.nii.gz")
LEVELS = 63  # finer steps would drown in the demo's noise and only enlarge the file


def halve(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Keep every second voxel, which leaves one plane of voxels on the midline."""
    for axis in range(3):
        values = ndimage.correlate1d(values, [0.25, 0.5, 0.25], axis=axis)
    return values[::2, ::2, ::2]


def main() -> None:
    t1 = datasets.load_mni152_template(resolution=1)
    grey = datasets.load_mni152_gm_template(resolution=1).get_fdata()
    white = datasets.load_mni152_wm_template(resolution=1).get_fdata()
    brain = ndimage.binary_fill_holes(t1.get_fdata() > 0).astype(np.float64)
    shares = np.stack([halve(share * brain) for share in (grey, white, brain)], axis=-1)
    levels = np.round(shares.clip(0, 1) * LEVELS).astype(np.uint8)
    image = nib.Nifti1Image(levels, t1.affine @ np.diag([2, 2, 2, 1]))
    image.set_sform(image.affine, code="mni")
    image.header.set_xyzt_units("mm")
    image.header.set_slope_inter(1 / LEVELS, 0)
    OUT.write_bytes(gzip.compress(image.to_bytes(), mtime=0))


if __name__ == "__main__":
    main()
