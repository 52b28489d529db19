//! Builds files byte by byte or with the codecs' own encoders, never with the crate's writers.

use std::io::Write;

use mrf_vision::{ImageFile, ReadError};

pub(crate) fn try_read(bytes: &[u8]) -> Result<ImageFile, ReadError> {
    // The name has no extension: formats are told by content.
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    ImageFile::read(file.path())
}

pub(crate) fn read(bytes: &[u8]) -> ImageFile {
    try_read(bytes).unwrap()
}

pub(crate) fn refusal(bytes: &[u8]) -> String {
    try_read(bytes).unwrap_err().fault.to_string()
}

pub(crate) fn png_with(
    [rows, columns]: [usize; 2],
    data: &[u8],
    configure: impl FnOnce(&mut png::Info<'_>),
) -> Vec<u8> {
    let (mut bytes, mut info) = (
        Vec::new(),
        png::Info::with_size(columns as u32, rows as u32),
    );
    configure(&mut info);
    let encoder = png::Encoder::with_info(&mut bytes, info).unwrap();
    encoder
        .write_header()
        .unwrap()
        .write_image_data(data)
        .unwrap();
    bytes
}

/// An 8-bit PNG with as many channels as `data` has.
pub(crate) fn png(shape: [usize; 2], data: &[u8]) -> Vec<u8> {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let colour = [Grayscale, GrayscaleAlpha, Rgb, Rgba][data.len() / (shape[0] * shape[1]) - 1];
    png_with(shape, data, |info| info.color_type = colour)
}

pub(crate) fn jpeg([rows, columns]: [usize; 2], rgb: &[u8], progressive: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, 75);
    encoder.set_progressive(progressive);
    encoder
        .encode(
            rgb,
            columns as u16,
            rows as u16,
            jpeg_encoder::ColorType::Rgb,
        )
        .unwrap();
    bytes
}

/// Exif data that holds nothing but an orientation.
pub(crate) fn exif(orientation: u8) -> Vec<u8> {
    [
        b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0",
        &[orientation, 0, 0, 0, 0, 0, 0, 0][..],
    ]
    .concat()
}

/// Smooth colours with some texture.
pub(crate) fn photo([rows, columns]: [usize; 2]) -> Vec<u8> {
    let pixel = |i: usize| {
        let (row, column) = (i / columns, i % columns);
        [
            60 + row % 90,
            70 + column % 80,
            90 + (row * 7 + column * 13) % 31,
        ]
        .map(|v| v as u8)
    };
    (0..rows * columns).flat_map(pixel).collect()
}

pub(crate) struct Nifti {
    pub dim: Vec<i16>,
    pub datatype: i16,
    pub scaling: [f32; 2],
    pub spacing: [f32; 3],
    pub sform: Option<[[f32; 4]; 3]>,
    /// The quaternion's b, c and d, and the origin.
    pub qform: Option<[f32; 6]>,
    pub big_endian: bool,
}

impl Nifti {
    /// Unsigned bytes with no orientation.
    pub(crate) fn new(dim: &[i16]) -> Self {
        Self {
            dim: dim.to_vec(),
            datatype: 2,
            scaling: [0.0; 2],
            spacing: [1.0; 3],
            sform: None,
            qform: None,
            big_endian: false,
        }
    }

    pub(crate) fn bytes(&self, voxels: &[u8]) -> Vec<u8> {
        let mut bytes = vec![0; 352];
        let mut put = |offset: usize, size: usize, numbers: &[u8]| {
            let field = &mut bytes[offset..][..numbers.len()];
            field.copy_from_slice(numbers);
            if self.big_endian != cfg!(target_endian = "big") {
                field.chunks_mut(size).for_each(<[u8]>::reverse);
            }
        };
        put(0, 4, &348i32.to_ne_bytes());
        put(40, 2, &(self.dim.len() as i16).to_ne_bytes());
        put(42, 2, bytemuck::cast_slice(&self.dim));
        put(70, 2, &self.datatype.to_ne_bytes());
        put(80, 4, bytemuck::bytes_of(&self.spacing));
        put(108, 4, &352f32.to_ne_bytes());
        put(112, 4, bytemuck::bytes_of(&self.scaling));
        put(
            252,
            2,
            bytemuck::bytes_of(&[self.qform.is_some(), self.sform.is_some()].map(i16::from)),
        );
        put(256, 4, bytemuck::bytes_of(&self.qform.unwrap_or_default()));
        put(280, 4, bytemuck::bytes_of(&self.sform.unwrap_or_default()));
        put(344, 1, b"n+1\0");
        [&bytes, voxels].concat()
    }
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// An uncompressed TIFF. Each page is a list of strips, or of tiles if `tags` has a tile width.
pub(crate) fn tiff(pages: &[&[&[u8]]], tags: &[(u16, &[u16])], description: &str) -> Vec<u8> {
    use tiff::tags::Tag;
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
    for chunks in pages {
        let mut page = encoder.image_directory().unwrap();
        let offsets: Vec<_> = chunks
            .iter()
            .map(|c| page.write_data(*c).unwrap() as u32)
            .collect();
        let lengths: Vec<_> = chunks.iter().map(|chunk| chunk.len() as u32).collect();
        let places = if tags.iter().any(|tag| tag.0 == Tag::TileWidth.to_u16()) {
            [Tag::TileOffsets, Tag::TileByteCounts]
        } else {
            [Tag::StripOffsets, Tag::StripByteCounts]
        };
        page.write_tag(places[0], offsets.as_slice()).unwrap();
        page.write_tag(places[1], lengths.as_slice()).unwrap();
        page.write_tag(Tag::ImageDescription, description).unwrap();
        for &(tag, values) in tags {
            page.write_tag(Tag::from_u16_exhaustive(tag), values)
                .unwrap();
        }
        page.finish().unwrap();
    }
    bytes.into_inner()
}
