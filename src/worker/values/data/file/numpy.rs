//! Makes `.npy` files for people to load, in which a type keeps its structure.
//!
//! A vector's components are one more axis, and a struct is a record. Padding is left out.

use super::npy::{image_shape, numpy_type};
use crate::worker::values::array::Array;
use crate::worker::values::compare::ImageView;
use kernlit_parser::Type;
use npyz::{DType, Field, WriterBuilder};
use std::io;

/// The file for a buffer or an image.
pub fn numpy_array(array: &Array, image: Option<ImageView>) -> io::Result<Vec<u8>> {
    with_shape(array, &shape(array, image))
}

/// The file for one value, which has no axis of elements.
pub fn numpy_value(value: &Array) -> io::Result<Vec<u8>> {
    let has_one = value.length() == 1;
    with_shape(value, &shape(value, None)[usize::from(has_one)..])
}

/// The file that says for each component of `array` whether `holds`. It has the array's shape, but
/// the components of a struct are one more axis.
pub fn numpy_mask(
    array: &Array,
    image: Option<ImageView>,
    holds: impl Fn(usize) -> bool,
) -> io::Result<Vec<u8>> {
    let mut shape = shape(array, image);
    if let Type::Struct(_) = array.layout.ty {
        shape.push(array.layout.width() as u64);
    }
    let mut bytes = header(plain("|b1")?, &shape)?;
    bytes.extend((0..array.component_count()).map(|index| u8::from(holds(index))));
    Ok(bytes)
}

fn shape(array: &Array, image: Option<ImageView>) -> Vec<u64> {
    match image {
        Some(image) => image_shape(image, &array.layout),
        None => Vec::from_iter(
            [array.length() as u64]
                .into_iter()
                .chain(lanes(&array.layout.ty)),
        ),
    }
}

fn lanes(ty: &Type) -> Option<u64> {
    match *ty {
        Type::Vector {
            width: width @ 2.., ..
        } => Some(width as u64),
        _ => None,
    }
}

fn with_shape(array: &Array, shape: &[u64]) -> io::Result<Vec<u8>> {
    let mut bytes = header(item_type(&array.layout.ty)?, shape)?;
    if array.layout.dense.is_some() && matches!(array.layout.ty, Type::Vector { .. }) {
        bytes.extend_from_slice(&array.bytes);
        return Ok(bytes);
    }
    for index in 0..array.component_count() {
        let component = array.get(index);
        bytes.extend(&component.bits.to_le_bytes()[..component.scalar.size()]);
    }
    Ok(bytes)
}

/// The type of a vector's components, or the record for a struct.
fn item_type(ty: &Type) -> io::Result<DType> {
    let layout = match ty {
        Type::Vector { scalar, .. } => return plain(&numpy_type(*scalar)),
        Type::Struct(layout) => layout,
    };
    let mut fields = Vec::new();
    for field in &layout.fields {
        let lengths = field.array_shape.iter().map(|&length| length as u64);
        let mut dtype = item_type(&field.ty)?;
        for length in lengths.chain(lanes(&field.ty)).rev() {
            dtype = DType::Array(length, dtype.into());
        }
        let name = field.name.clone();
        fields.push(Field { name, dtype });
    }
    Ok(DType::Record(fields))
}

fn plain(name: &str) -> io::Result<DType> {
    name.parse().map(DType::Plain).map_err(io::Error::other)
}

fn header(dtype: DType, shape: &[u64]) -> io::Result<Vec<u8>> {
    let options = npyz::WriteOptions::new_header_only().dtype(dtype);
    options.shape(shape).writer(Vec::new()).write_header_only()
}
