//! Reads single-file NIfTI-1 volumes.

use std::io::{self, Read};

use nifti::{Endianness, NiftiHeader, NiftiType};

use super::{
    ReadFault,
    numbers::Number,
    raster::{Raster, sample_count, zeroed},
};
use crate::{Sample, Samples, geometry, with_samples};

const HEADER_SIZE: u32 = 348;
const NIFTI_2_HEADER_SIZE: u32 = 540;

pub(super) fn decode(mut reader: impl Read) -> Result<Raster, ReadFault> {
    let header = read_header(&mut reader)?;
    let sizes = header.dim().map_err(ReadFault::damaged)?;
    let size = |axis: usize| sizes.get(axis).map_or(1, |&size| usize::from(size));
    let (number, interleaved) = number_type(&header)?;
    // The fourth axis is time; the fifth holds the components of a vector.
    let (shape, planes) = ([size(2), size(1), size(0)], size(4));
    if size(3) * size(5) * size(6) > 1 || (planes > 1 && interleaved > 1) {
        return Err(ReadFault::Unsupported(format!(
            "it is a series of volumes, with axes of {sizes:?}; save one volume of it"
        )));
    }
    let count = sample_count(shape, planes * interleaved)?;

    let (slope, intercept) = (header.scl_slope, header.scl_inter);
    let intercept = if intercept.is_finite() {
        intercept
    } else {
        0.0
    };
    // A slope of 0 or NaN means no scaling, and colours are never scaled.
    let scaled = slope.is_normal() && (slope, intercept) != (1.0, 0.0) && interleaved == 1;
    let mut samples = if scaled {
        Samples::F32(zeroed(count)?)
    } else {
        number.allocate(count)?
    };

    let gap = (header.vox_offset as u64).max(352) - u64::from(HEADER_SIZE);
    io::copy(&mut reader.by_ref().take(gap), &mut io::sink())?;
    number.read_all(
        &mut reader,
        header.endianness == Endianness::Big,
        &mut samples,
    )?;
    // A gzip stream compares its checksum only when it is asked for more.
    io::copy(&mut reader.take(1 << 16), &mut io::sink())?;

    if let (true, Samples::F32(values)) = (scaled, &mut samples) {
        values
            .iter_mut()
            .for_each(|value| *value = *value * slope + intercept);
    }
    if planes > 1 {
        samples = with_samples!(&samples, values => interleave(values, planes).into());
    }
    let mut raster = Raster::new(shape, planes * interleaved, samples);
    raster.has_alpha = interleaved == 4;
    raster.spacing = geometry::spacing(&header);
    raster.storage.nifti = Some(Box::new(header));
    Ok(raster)
}

fn read_header(reader: &mut impl Read) -> Result<NiftiHeader, ReadFault> {
    let mut bytes = Vec::new();
    reader.take(HEADER_SIZE.into()).read_to_end(&mut bytes)?;
    let first = *bytes.first_chunk().ok_or(ReadFault::UnknownFormat)?;
    let claimed = [u32::from_le_bytes(first), u32::from_be_bytes(first)];
    let unsupported = |kind: &str| {
        ReadFault::Unsupported(format!(
            "it is {kind}; save it as NIfTI-1 (.nii or .nii.gz)"
        ))
    };
    if claimed.contains(&NIFTI_2_HEADER_SIZE) {
        Err(unsupported("a NIfTI-2 file"))
    } else if !claimed.contains(&HEADER_SIZE) {
        Err(ReadFault::UnknownFormat)
    } else if bytes.len() < HEADER_SIZE as usize {
        Err(ReadFault::Truncated)
    } else if !bytes.ends_with(nifti::header::MAGIC_CODE_NIP1) {
        Err(unsupported("the header of a .hdr and .img pair"))
    } else {
        NiftiHeader::from_reader(bytes.as_slice()).map_err(ReadFault::damaged)
    }
}

/// The type of one sample, and how many of them a voxel stores side by side.
fn number_type(header: &NiftiHeader) -> Result<(Number, usize), ReadFault> {
    Ok(match header.data_type().map_err(ReadFault::damaged)? {
        NiftiType::Uint8 => (Number::U8, 1),
        NiftiType::Int8 => (Number::I8, 1),
        NiftiType::Uint16 => (Number::U16, 1),
        NiftiType::Int16 => (Number::I16, 1),
        NiftiType::Uint32 => (Number::U32, 1),
        NiftiType::Int32 => (Number::I32, 1),
        NiftiType::Uint64 => (Number::U64, 1),
        NiftiType::Int64 => (Number::I64, 1),
        NiftiType::Float32 => (Number::F32, 1),
        NiftiType::Float64 => (Number::F64, 1),
        NiftiType::Rgb24 => (Number::U8, 3),
        NiftiType::Rgba32 => (Number::U8, 4),
        other => {
            let reason = format!("voxels of type {other:?} are not read");
            return Err(ReadFault::Unsupported(reason));
        }
    })
}

fn interleave<T: Sample>(values: &[T], planes: usize) -> Vec<T> {
    let voxels = values.len() / planes;
    let voxel = |index| (0..planes).map(move |plane| values[plane * voxels + index]);
    (0..voxels).flat_map(voxel).collect()
}
