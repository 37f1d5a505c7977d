//! Reads and writes data files: NumPy's `.npy`, or raw little-endian bytes.

use super::{Array, Layout};
use kernlit_parser::Scalar;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};
use std::io::{self, Read, Seek};
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum DataFileError {
    #[error("cannot read this data file: {0}")]
    Unreadable(#[from] io::Error),
    #[error("this is no .npy file, or it is damaged: {0}")]
    NotNpy(String),
    #[error("the file has {found} bytes of data, but {shape} takes {wanted}")]
    WrongSize {
        found: u64,
        wanted: usize,
        shape: String,
    },
    #[error("the file holds {found} values, but {shape} takes {wanted}")]
    WrongLength {
        found: u64,
        wanted: usize,
        shape: String,
    },
    #[error("the file's type is {found}, but {ty} needs {wanted}; convert it with NumPy's astype")]
    WrongType {
        found: String,
        wanted: String,
        ty: String,
    },
    #[error(
        "{0} has fields of several types, so it needs a raw file; write one with NumPy's tofile"
    )]
    MixedStruct(String),
}

fn is_npy(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

pub fn read_file(path: &Path, layout: Layout, length: usize) -> Result<Array, DataFileError> {
    let mut file = crate::common::sys::files::open(path)?;
    let shape = format!("{}[{length}]", layout.ty);
    let read_rest = |file: &mut std::fs::File, wanted: usize| {
        let found = file
            .metadata()?
            .len()
            .saturating_sub(file.stream_position()?);
        if found != wanted as u64 {
            return Err(DataFileError::WrongSize {
                found,
                wanted,
                shape: shape.clone(),
            });
        }
        let mut bytes = vec![0; wanted];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    };
    if !is_npy(path) {
        return Ok(Array {
            bytes: read_rest(&mut file, layout.size * length)?,
            layout,
        });
    }
    let header = read_header(&mut file)?;
    let scalar = only_scalar(&layout)?;
    let (letter, wanted_type) = numpy_type(scalar);
    let endianness = match header.dtype() {
        DType::Plain(found)
            if found.type_char() == letter && found.size_field() == scalar.size() as u64 =>
        {
            found.endianness()
        }
        found => {
            return Err(DataFileError::WrongType {
                found: found.descr(),
                wanted: format!("'{wanted_type}'"),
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
    let mut bytes = read_rest(&mut file, wanted * scalar.size())?;
    if endianness == Endianness::Big {
        bytes.chunks_mut(scalar.size()).for_each(<[u8]>::reverse);
    }
    if layout.dense.is_some() && header.order() == Order::C {
        return Ok(Array { layout, bytes });
    }
    let stored = Array {
        layout: Layout::new(&kernlit_parser::Type::Vector { scalar, width: 1 }),
        bytes,
    };
    let mut array = Array::zeros(layout, length);
    array.fill(|index, _| stored.get(stored_index(&header, index)).bits);
    Ok(array)
}

fn read_header(file: &mut std::fs::File) -> Result<NpyHeader, DataFileError> {
    // npyz panics on some damaged headers, such as a shape whose product overflows.
    let read = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        NpyHeader::from_reader(file)
    }));
    let read = read.map_err(|_| DataFileError::NotNpy("its header is impossible".into()))?;
    read.map_err(|error| {
        DataFileError::NotNpy(error.to_string().lines().next().unwrap_or_default().into())
    })
}

/// Where the file keeps the value that comes `index`th in C's order.
fn stored_index(header: &NpyHeader, index: usize) -> usize {
    let step = |(rest, at): (u64, u64), (size, stride): (&u64, &u64)| {
        (rest / size, at + rest % size * stride)
    };
    header
        .shape()
        .iter()
        .zip(header.strides())
        .rev()
        .fold((index as u64, 0), step)
        .1 as usize
}

fn only_scalar(layout: &Layout) -> Result<Scalar, DataFileError> {
    let first = layout.scalar(0);
    if layout.scalars().all(|it| it == first) {
        Ok(first)
    } else {
        Err(DataFileError::MixedStruct(layout.ty.to_string()))
    }
}

fn numpy_type(scalar: Scalar) -> (TypeChar, String) {
    let letter = match scalar {
        _ if scalar.is_float() => TypeChar::Float,
        _ if scalar.is_signed() => TypeChar::Int,
        _ => TypeChar::Uint,
    };
    (
        letter,
        format!(
            "{}{}{}",
            if scalar.size() == 1 { '|' } else { '<' },
            letter.to_str(),
            scalar.size()
        ),
    )
}

/// What the file at `path` must hold to read back as `array`. A `.npy` file keeps its shape where that still fits.
pub fn file_bytes(path: &Path, array: &Array) -> Result<Vec<u8>, DataFileError> {
    let count = array.component_count();
    if !is_npy(path) {
        // Padding holds whatever the kernel left, which would make equal results differ.
        let mut clean = Array::zeros(array.layout.clone(), array.length());
        clean.fill(|index, _| array.get(index).bits);
        return Ok(clean.bytes);
    }
    let scalar = only_scalar(&array.layout)?;
    let old = crate::common::sys::files::open(path)
        .ok()
        .and_then(|mut file| read_header(&mut file).ok());
    let shape = old
        .filter(|old| old.len() == count as u64)
        .map_or(vec![count as u64], |old| old.shape().to_vec());
    let dtype = numpy_type(scalar)
        .1
        .parse()
        .map_err(|error: npyz::ParseTypeStrError| DataFileError::NotNpy(error.to_string()))?;
    let mut bytes = npyz::WriteOptions::new_header_only()
        .dtype(DType::Plain(dtype))
        .shape(&shape)
        .writer(Vec::new())
        .write_header_only()?;
    (0..count)
        .for_each(|index| bytes.extend(&array.get(index).bits.to_le_bytes()[..scalar.size()]));
    Ok(bytes)
}
