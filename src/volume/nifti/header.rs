//! Recognising, checking and writing the 348 bytes of a header.

use ::nifti::NiftiHeader;
use bytemuck::{bytes_of, cast_slice};

use crate::{Error, Result};

pub const HEADER_BYTES: usize = 348;
/// The header and the four bytes that announce no extensions.
pub const FIRST_VOXEL: usize = 352;
/// Dimensions are signed 16-bit numbers.
pub const LONGEST_AXIS: usize = i16::MAX as usize;
const MOST_VOXELS: u64 = 1 << 30;

pub fn parse(bytes: &[u8]) -> Result<NiftiHeader> {
    NiftiHeader::from_reader(bytes).map_err(|_| unreadable(bytes))
}

/// The shape of one volume and the number of volumes, which counts all further axes.
pub fn shape(header: &NiftiHeader) -> Result<([usize; 3], usize)> {
    let rank = usize::from(header.dim[0]);
    let given = header.dim.get(1..=rank).unwrap_or_default();
    if given.is_empty() || given.iter().any(|&length| length == 0 || length > i16::MAX as u16) {
        let given: Vec<i16> = given.iter().map(|&length| length as i16).collect();
        return Err(damaged(format!("The header gives the impossible shape {given:?}.")));
    }
    let shape = [0, 1, 2].map(|axis| given.get(axis).map_or(1, |&length| usize::from(length)));
    let product =
        |lengths: &[u16]| lengths.iter().map(|&length| u64::from(length)).product::<u64>();
    let (space, rest) = given.split_at(rank.min(3));
    if product(space) > MOST_VOXELS || product(rest) > LONGEST_AXIS as u64 {
        return Err(Error::new(
            format!(
                "The shape {given:?} is beyond the limit of 1024³ voxels in a volume and \
                 {LONGEST_AXIS} volumes."
            ),
            "Crop or downsample the image; if it is not that large, its header is damaged.",
        ));
    }
    Ok((shape, product(rest) as usize))
}

pub fn damaged(cause: impl Into<String>) -> Error {
    Error::new(cause, "Copy, download or export the scan again.")
}

/// Says what the file is instead.
fn unreadable(bytes: &[u8]) -> Error {
    let first = bytes.first_chunk().copied().unwrap_or_default();
    let starts_with = |size: usize| {
        [u32::from_le_bytes(first), u32::from_be_bytes(first)].contains(&(size as u32))
    };
    let other = |format: &str, tool: &str| {
        Error::new(
            format!("This is {format}, and only NIfTI-1 can be read."),
            format!("Convert it to .nii.gz with {tool}."),
        )
    };
    if bytes.is_empty() {
        damaged("The file is empty.")
    } else if bytes.get(128..132) == Some(b"DICM") {
        other("a DICOM file", "dcm2niix")
    } else if starts_with(540) {
        other("a NIfTI-2 file", "nibabel's nib-convert --image-type Nifti1Image")
    } else if first == [0, 0, 0, 1] {
        other("a FreeSurfer MGH or MGZ file", "mri_convert")
    } else if starts_with(HEADER_BYTES) && bytes.len() < HEADER_BYTES {
        damaged("The file is truncated: it ends within its header.")
    } else if starts_with(HEADER_BYTES) {
        other("an Analyze 7.5 file", "fslchfiletype, and check left and right")
    } else {
        Error::new("This is not a NIfTI file.", "Choose a .nii, .nii.gz or .hdr file.")
    }
}

/// The header as it is stored, in this machine's byte order.
pub fn to_bytes(header: &NiftiHeader) -> Vec<u8> {
    let mut bytes = vec![0; FIRST_VOXEL];
    let mut put = |at: usize, field: &[u8]| bytes[at..][..field.len()].copy_from_slice(field);
    put(0, bytes_of(&header.sizeof_hdr));
    put(38, b"r");
    put(39, &[header.dim_info]);
    put(40, cast_slice(&header.dim));
    put(56, cast_slice(&[header.intent_p1, header.intent_p2, header.intent_p3]));
    put(68, cast_slice(&[header.intent_code, header.datatype, header.bitpix, header.slice_start]));
    put(76, cast_slice(&header.pixdim));
    put(108, cast_slice(&[header.vox_offset, header.scl_slope, header.scl_inter]));
    put(120, bytes_of(&header.slice_end));
    put(122, &[header.slice_code, header.xyzt_units]);
    put(124, cast_slice(&[header.cal_max, header.cal_min, header.slice_duration, header.toffset]));
    put(148, &header.descrip[..header.descrip.len().min(80)]);
    put(252, cast_slice(&[header.qform_code, header.sform_code]));
    put(256, cast_slice(&[header.quatern_b, header.quatern_c, header.quatern_d]));
    put(268, cast_slice(&[header.quatern_x, header.quatern_y, header.quatern_z]));
    put(280, cast_slice(&[header.srow_x, header.srow_y, header.srow_z]));
    put(328, &header.intent_name);
    put(344, &header.magic);
    bytes
}
