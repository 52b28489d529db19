//! Encodes NIfTI-1 with the geometry of the input.
//!
//! The `nifti` crate's writer opens a path of its own choosing, so it cannot fill a staged file.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use nifti::{NiftiHeader, NiftiType, header::MAGIC_CODE_NIP1};

use super::{WriteFault, render::Picture};
use crate::{ImageFile, Samples};

/// The header, and four bytes that say that no extensions follow.
const DATA_OFFSET: usize = 352;

pub(super) fn encode(
    picture: &Picture,
    image: &ImageFile,
    gzip: bool,
) -> Result<Vec<u8>, WriteFault> {
    let header = match &image.storage.nifti {
        Some(input) => header(picture, input),
        None => header(picture, &unplaced(picture)),
    };
    let voxels = picture.samples.bytes();
    if !gzip {
        return Ok([&header, voxels].concat());
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&header)?;
    encoder.write_all(voxels)?;
    Ok(encoder.finish()?)
}

/// The geometry of an image that has a spacing but no place in space.
fn unplaced(picture: &Picture) -> NiftiHeader {
    let mut header = NiftiHeader {
        pixdim: [1.0; 8],
        qform_code: 0,
        sform_code: 0,
        ..Default::default()
    };
    header.dim[0] = picture.spacing.len() as u16;
    for (size, &spacing) in header.pixdim[1..]
        .iter_mut()
        .zip(picture.spacing.iter().rev())
    {
        *size = spacing as f32;
    }
    header
}

/// Takes only the geometry from `input`: its scaling, display range and intent describe other
/// values. The offsets are those of `nifti1.h`, and the byte order is this machine's.
fn header(picture: &Picture, input: &NiftiHeader) -> [u8; DATA_OFFSET] {
    let datatype = match picture.samples {
        Samples::U8(_) if picture.channels == 3 => NiftiType::Rgb24,
        Samples::U8(_) => NiftiType::Uint8,
        Samples::U16(_) => NiftiType::Uint16,
        Samples::I16(_) => NiftiType::Int16,
        Samples::F32(_) => NiftiType::Float32,
    };
    let [slices, rows, columns] = picture.shape.map(|size| size as u16);
    let axes = if input.dim[0] > 4 && input.dim[5] > 1 {
        3
    } else {
        input.dim[0]
    };
    let quaternion = [input.quatern_b, input.quatern_c, input.quatern_d];
    let origin = [input.quatern_x, input.quatern_y, input.quatern_z];

    let mut bytes = [0; DATA_OFFSET];
    let mut put =
        |offset: usize, field: &[u8]| bytes[offset..][..field.len()].copy_from_slice(field);
    put(0, &348i32.to_ne_bytes());
    put(39, &[input.dim_info]);
    put(
        40,
        bytemuck::bytes_of(&[axes, columns, rows, slices, 1, 1, 1, 1]),
    );
    put(
        70,
        bytemuck::bytes_of(&[datatype as u16, 8 * datatype.size_of() as u16]),
    );
    put(76, bytemuck::bytes_of(&input.pixdim));
    // vox_offset, scl_slope and scl_inter
    put(108, bytemuck::bytes_of(&[DATA_OFFSET as f32, 1.0, 0.0]));
    put(123, &[input.xyzt_units]);
    put(
        252,
        bytemuck::bytes_of(&[input.qform_code, input.sform_code]),
    );
    put(256, bytemuck::bytes_of(&[quaternion, origin]));
    put(
        280,
        bytemuck::bytes_of(&[input.srow_x, input.srow_y, input.srow_z]),
    );
    put(344, MAGIC_CODE_NIP1);
    bytes
}
