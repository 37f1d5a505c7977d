//! Reads and writes the pixels of an image as a PNG.
//!
//! Samples are taken as they are stored, without gamma or a colour profile, and are never scaled to
//! another depth. The layers of an image lie one below the other.

use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::ImageView;
use kernlit_parser::{ImageFile, Scalar};
use png::{BitDepth, ColorType, Decoder, Encoder, Info, Limits, Reader, Transformations};
use std::fs::File;
use std::io::BufReader;

#[derive(Debug, thiserror::Error)]
pub enum PngError {
    #[error("this is no PNG, or it is damaged: {0}")]
    Unreadable(#[from] png::DecodingError),
    #[error("no PNG can hold this image: {0}")]
    Unwritable(#[from] png::EncodingError),
    #[error(
        "a PNG holds 1 or 4 unsigned channels of 8 or 16 bits; use a .npy file for this format"
    )]
    OtherFormat,
    #[error("the PNG is {}x{} pixels, but the image is {}x{}", found[0], found[1], wanted[0], wanted[1])]
    WrongSize { found: [u64; 2], wanted: [u64; 2] },
    #[error("the PNG has {found} bits for each channel, but the image has {wanted}")]
    WrongDepth { found: usize, wanted: usize },
    #[error("the PNG has colour or transparency, but the image has only one channel")]
    NotGrey,
}

/// A palette, and grey of fewer than 8 bits, come out as plain samples of 8 bits. The decoder
/// stretches such grey, which [`stretch_of`] tells.
fn reader(file: File) -> Result<Reader<BufReader<File>>, PngError> {
    let limits = Limits { bytes: 1 << 30 };
    let mut decoder = Decoder::new_with_limits(BufReader::new(file), limits);
    decoder.set_transformations(Transformations::EXPAND);
    Ok(decoder.read_info()?)
}

/// The factor by which the decoder has multiplied each grey level, so that the highest is 255.
fn stretch_of(info: &Info) -> u64 {
    match (info.color_type, info.bit_depth as u32) {
        (ColorType::Grayscale, bits @ ..8) => 255 / ((1 << bits) - 1),
        _ => 1,
    }
}

/// OpenCL has no format of three channels, so any PNG but a grey one gets four.
pub fn describe(file: File) -> Result<ImageFile, PngError> {
    let reader = reader(file)?;
    let (colour, depth) = reader.output_color_type();
    let order = if colour == ColorType::Grayscale {
        "r"
    } else {
        "rgba"
    };
    let (width, height) = reader.info().size();
    Ok(ImageFile::Holds {
        format: format!("{order}{}", depth as u8),
        extent: vec![width.into(), height.into()],
    })
}

/// The type of a pixel's components, and the place of each among red, green, blue and alpha.
fn samples_of(layout: &Layout, image: ImageView) -> Result<(Scalar, Vec<usize>), PngError> {
    let letters = image.spec.channels().chars();
    let places = Vec::from_iter(letters.map(|letter| "RGBA".find(letter).unwrap_or(0)));
    match (layout.dense, layout.width()) {
        (Some(scalar @ (Scalar::UChar | Scalar::UShort)), width @ (1 | 4))
            if places.len() == width =>
        {
            Ok((scalar, places))
        }
        _ => Err(PngError::OtherFormat),
    }
}

/// The width and the height of an image's PNG.
fn png_size(image: ImageView) -> [u64; 2] {
    let [width, height, depth] = image.extent;
    [width, height * depth]
}

pub fn read(file: File, layout: Layout, image: ImageView) -> Result<Array, PngError> {
    let (scalar, places) = samples_of(&layout, image)?;
    let mut reader = reader(file)?;
    let (width, height) = reader.info().size();
    let (colour, depth) = reader.output_color_type();
    let (found, wanted) = ([width, height].map(u64::from), png_size(image));
    if found != wanted {
        return Err(PngError::WrongSize { found, wanted });
    }
    let (found, wanted) = (depth as usize, 8 * scalar.size());
    if found != wanted {
        return Err(PngError::WrongDepth { found, wanted });
    }
    let pixels = width as usize * height as usize;
    let pixel_bytes = colour.samples() * scalar.size();
    let mut stored = vec![0; pixels * pixel_bytes];
    reader.next_frame(&mut stored)?;
    let stretch = stretch_of(reader.info());
    let rgba = |pixel: usize| {
        let sample = |place: usize| {
            let bytes = &stored[pixel * pixel_bytes + place * scalar.size()..][..scalar.size()];
            bytes
                .iter()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let grey = sample(0) / stretch;
        match colour {
            ColorType::Grayscale => [grey, grey, grey, scalar.mask()],
            ColorType::GrayscaleAlpha => [grey, grey, grey, sample(1)],
            ColorType::Rgb => [sample(0), sample(1), sample(2), scalar.mask()],
            _ => [0, 1, 2, 3].map(sample),
        }
    };
    let is_grey =
        |[red, green, blue, alpha]: [u64; 4]| [green, blue, alpha] == [red, red, scalar.mask()];
    if places.len() == 1 && !(0..pixels).map(rgba).all(is_grey) {
        return Err(PngError::NotGrey);
    }
    let mut array = Array::zeros(layout, pixels);
    array.fill(|index, _| match places.len() {
        1 => rgba(index)[0],
        _ => rgba(index / 4)[places[index % 4]],
    });
    Ok(array)
}

/// The PNG that holds `array`.
pub fn bytes(array: &Array, image: ImageView) -> Result<Vec<u8>, PngError> {
    let (scalar, places) = samples_of(&array.layout, image)?;
    let mut stored = vec![0; array.bytes.len()];
    for index in 0..array.component_count() {
        let place = match places.len() {
            1 => index,
            _ => index / 4 * 4 + places[index % 4],
        };
        let big_endian = array.get(index).bits.to_be_bytes();
        let sample = &big_endian[big_endian.len() - scalar.size()..];
        stored[place * sample.len()..][..sample.len()].copy_from_slice(sample);
    }
    let mut bytes = Vec::new();
    let [width, height] = png_size(image).map(|side| u32::try_from(side).unwrap_or(u32::MAX));
    let mut encoder = Encoder::new(&mut bytes, width, height);
    encoder.set_color(match places.len() {
        1 => ColorType::Grayscale,
        _ => ColorType::Rgba,
    });
    encoder.set_depth(match scalar {
        Scalar::UChar => BitDepth::Eight,
        _ => BitDepth::Sixteen,
    });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&stored)?;
    writer.finish()?;
    Ok(bytes)
}
