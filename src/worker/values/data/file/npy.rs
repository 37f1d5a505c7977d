//! Reads and writes NumPy's `.npy` format.

use super::{DataFileError, read_rest};
use crate::common::sys::files;
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::ImageView;
use kernlit_parser::{ImageFile, Scalar, Type};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub fn read(
    file: &mut File,
    layout: Layout,
    length: usize,
    shape: String,
) -> Result<Array, DataFileError> {
    let header = read_header(file)?;
    let scalar = only_scalar(&layout)?;
    let endianness = match header.dtype() {
        DType::Plain(found)
            if found.type_char() == numpy_letter(scalar)
                && found.size_field() == scalar.size() as u64 =>
        {
            found.endianness()
        }
        found => {
            return Err(DataFileError::WrongType {
                found: found.descr(),
                wanted: format!("'{}'", numpy_type(scalar)),
                ty: layout.ty.to_string(),
            });
        }
    };
    let wanted = length * layout.width();
    if header.len() != wanted as u64 {
        return Err(DataFileError::WrongLength {
            found: header.len(),
            wanted,
            shape,
        });
    }
    let mut bytes = read_rest(file, wanted * scalar.size(), shape)?;
    if endianness == Endianness::Big {
        for value in bytes.chunks_mut(scalar.size()) {
            value.reverse();
        }
    }
    if layout.dense.is_some() && header.order() == Order::C {
        return Ok(Array { layout, bytes });
    }
    // The type has padding or the file is in Fortran's order, so each value must be moved.
    let stored = Array {
        layout: Layout::new(&Type::of(scalar)),
        bytes,
    };
    let mut array = Array::zeros(layout, length);
    array.fill(|index, _| stored.get(stored_index(&header, index)).bits);
    Ok(array)
}

fn read_header(file: &mut File) -> Result<NpyHeader, DataFileError> {
    // npyz panics on some damaged headers, such as a shape whose product overflows.
    match catch_unwind(AssertUnwindSafe(|| NpyHeader::from_reader(file))) {
        Ok(Ok(header)) => Ok(header),
        Ok(Err(error)) => {
            let message = error.to_string();
            let first_line = message.lines().next().unwrap_or_default();
            Err(DataFileError::NotNpy(first_line.into()))
        }
        Err(_panic) => Err(DataFileError::NotNpy("its header is impossible".into())),
    }
}

/// Where the file keeps the value that has `index` in C's order, where the last axis runs fastest.
fn stored_index(header: &NpyHeader, index: usize) -> usize {
    let mut rest = index as u64;
    let mut stored = 0;
    for (size, stride) in header.shape().iter().zip(header.strides()).rev() {
        stored += rest % size * stride;
        rest /= size;
    }
    stored as usize
}

/// The one type that all components must have for the array to fit a `.npy` file.
fn only_scalar(layout: &Layout) -> Result<Scalar, DataFileError> {
    let first = layout.scalar(0);
    if layout.scalars().all(|scalar| scalar == first) {
        Ok(first)
    } else {
        Err(DataFileError::MixedStruct(layout.ty.to_string()))
    }
}

fn numpy_letter(scalar: Scalar) -> TypeChar {
    if scalar.is_float() {
        TypeChar::Float
    } else if scalar.is_signed() {
        TypeChar::Int
    } else {
        TypeChar::Uint
    }
}

/// NumPy's name for `scalar` in little-endian order, such as `<f4`.
pub fn numpy_type(scalar: Scalar) -> String {
    let size = scalar.size();
    let byte_order = if size == 1 { '|' } else { '<' };
    format!("{byte_order}{}{size}", numpy_letter(scalar).to_str())
}

/// The file that holds `array`, in the shape of the one at `path` if there is one.
pub fn bytes(
    path: &Path,
    array: &Array,
    image: Option<ImageView>,
) -> Result<Vec<u8>, DataFileError> {
    let scalar = only_scalar(&array.layout)?;
    let name = numpy_type(scalar).parse::<npyz::TypeStr>();
    let name = name.map_err(|error| DataFileError::NotNpy(error.to_string()))?;
    let mut bytes = npyz::WriteOptions::new_header_only()
        .dtype(DType::Plain(name))
        .shape(&shape_to_write(path, array, image))
        .writer(Vec::new())
        .write_header_only()?;
    for index in 0..array.component_count() {
        let bits = array.get(index).bits;
        bytes.extend(&bits.to_le_bytes()[..scalar.size()]);
    }
    Ok(bytes)
}

/// The shape of the existing file at `path` if that has as many values as `array`. Otherwise it is
/// the one that [`describe`] reads as the image, or a flat one.
fn shape_to_write(path: &Path, array: &Array, image: Option<ImageView>) -> Vec<u64> {
    let count = array.component_count() as u64;
    if let Ok(mut file) = files::open(path)
        && let Ok(old) = read_header(&mut file)
        && old.len() == count
    {
        return old.shape().to_vec();
    }
    image.map_or(vec![count], |image| image_shape(image, &array.layout))
}

pub fn image_shape(image: ImageView, layout: &Layout) -> Vec<u64> {
    let pixels = image.pixels(layout);
    let slowest_first = pixels.extent[..pixels.axes].iter().rev().copied();
    // Of two axes, the second would be read as a width.
    let channels = (pixels.axes > 1 || pixels.channels > 1).then_some(pixels.channels as u64);
    slowest_first.chain(channels).collect()
}

/// The image that a file holds. Of three axes or more, the last is the channels if it is short.
pub fn describe(file: &mut File) -> Result<ImageFile, DataFileError> {
    let header = read_header(file)?;
    let refuse = |problem: String| Err(DataFileError::NoImage(problem));
    let ending = match header.dtype() {
        DType::Plain(ty) => match (ty.type_char(), 8 * ty.size_field()) {
            (TypeChar::Float, bits @ (16 | 32)) => Some(format!("{bits}f")),
            (TypeChar::Uint, bits @ (8 | 16)) => Some(bits.to_string()),
            (TypeChar::Uint, 32) => Some("32ui".into()),
            (TypeChar::Int, bits @ ..=32) => Some(format!("{bits}i")),
            _ => None,
        },
        _ => None,
    };
    let Some(ending) = ending else {
        let found = header.dtype().descr();
        return refuse(format!(
            "no image has the type {found}; convert it with NumPy's astype"
        ));
    };
    let mut extent = header.shape().to_vec();
    let has_channels = extent.len() > 2;
    let order = match extent.pop_if(|last| has_channels && *last <= 4) {
        None | Some(1) => "r",
        Some(2) => "rg",
        Some(4) => "rgba",
        Some(channels) => {
            return refuse(format!(
                "it has {channels} channels, and an image has 1, 2 or 4"
            ));
        }
    };
    if !(1..=3).contains(&extent.len()) || extent.contains(&0) {
        return refuse(format!("no image has the shape {:?}", header.shape()));
    }
    extent.reverse();
    let format = format!("{order}{ending}");
    Ok(ImageFile::Holds { format, extent })
}
