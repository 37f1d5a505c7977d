//! Reads and writes data files, which hold numbers as text, NumPy's arrays, pictures or raw bytes.
//!
//! A file must have exactly the type and the length that the test declares. Values are never cut or
//! padded, and the size is checked before any memory is taken for the array.

mod npy;
mod number;
mod numpy;
mod png;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub use numpy::{numpy_array, numpy_mask, numpy_value};

use super::DataSite;
use crate::common::sys::files::{self, LFS_POINTER};
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::ImageView;
use crate::worker::values::unrounded::UnroundedValues;
use kernlit_parser::ImageFile;
use kernlit_reports::text::counted;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use table::Separator;
use text::{TextError, TextFile};

/// Why a data file cannot be read or written. A `shape` is a type and a length, as in `int[4]`.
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
    #[error("the file is a Git LFS pointer, and not the data; fetch that with `git lfs pull`")]
    LfsPointer,
    #[error(transparent)]
    Text(#[from] TextError),
    #[error(
        "{0}. The file is read as numbers because of its extension; \
         to use its bytes as they are, rename it to end in .bin"
    )]
    TextOrRaw(TextError),
    #[error(
        "the file has {found} bytes, but {shape} takes {wanted}; and read as numbers, {as_numbers}"
    )]
    NeitherCharactersNorNumbers {
        found: usize,
        wanted: usize,
        shape: String,
        as_numbers: TextError,
    },
    #[error(
        "the file fits {shape} as characters, but it reads as {}; for numbers, give one for each \
         value and end the line, and for characters, rename it to end in .bin",
        counted(*.numbers, "number")
    )]
    CharactersOrNumbers { shape: String, numbers: usize },
    #[error(transparent)]
    Png(#[from] png::PngError),
    #[error("{0}. A PNG is decoded only for an image in a short form, such as `image file PATH`")]
    UndecodedPng(Box<DataFileError>),
    #[error("{0}")]
    NoImage(String),
    #[error("the new values would not be read back as they are")]
    NotReadBack,
    #[error("with the new values it could not be read again: {0}")]
    WouldBeUnreadable(Box<DataFileError>),
    #[error("it cannot be read as it is, so it is kept; delete it to have it made anew: {0}")]
    Kept(Box<DataFileError>),
}

/// What a file's extension says that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FileFormat {
    Npy,
    /// Numbers, with the separator that is usual for the extension.
    Text(Separator),
    Raw,
}

impl FileFormat {
    fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("npy") => FileFormat::Npy,
            Some("csv") => FileFormat::Text(Separator::Comma),
            Some("tsv") => FileFormat::Text(Separator::Tab),
            Some("txt") => FileFormat::Text(Separator::Space),
            _ => FileFormat::Raw,
        }
    }
}

/// Whether `path` has the extension of a file with numbers as text.
pub fn is_text(path: &Path) -> bool {
    matches!(FileFormat::of(path), FileFormat::Text(_))
}

fn is_png(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

/// The image, if the file at `path` is to be decoded as a PNG for it.
fn takes_png<'a>(image: Option<ImageView<'a>>, path: &Path) -> Option<ImageView<'a>> {
    image.filter(|image| image.spec.decodes_png && is_png(path))
}

/// What the file at `path` says of the image that it holds.
pub fn image_file(path: &Path) -> ImageFile {
    if has_nothing_to_lose(path) {
        return ImageFile::Missing;
    }
    let described = open_data(path).and_then(|mut file| match FileFormat::of(path) {
        _ if is_png(path) => Ok(png::describe(file)?),
        FileFormat::Npy => npy::describe(&mut file),
        _ => Err(DataFileError::NoImage(
            "only a .png or a .npy file tells its size; write one, as in `image rgba8 6x4 file`"
                .into(),
        )),
    });
    described.unwrap_or_else(|problem| ImageFile::Unusable(problem.to_string()))
}

/// Reads the values of `site` from the file that the header calls `name`.
pub fn read_for(site: &DataSite, name: &str) -> Result<Array, DataFileError> {
    let path = site.folder.join(name);
    read_as(&path, site.layout.clone(), site.length, site.image)
}

fn read_as(
    path: &Path,
    layout: Layout,
    length: usize,
    image: Option<ImageView>,
) -> Result<Array, DataFileError> {
    if let Some(image) = takes_png(image, path) {
        return Ok(png::read(open_data(path)?, layout, image)?);
    }
    // An array whose axes are exchanged has the right number of values.
    if let Some(image) = image.filter(|image| image.spec.decodes_png)
        && let ImageFile::Holds { extent, .. } = image_file(path)
        && extent.len() == image.spec.kind.axes().len()
        && extent.iter().product::<u64>() == length as u64
        && extent != image.extent[..extent.len()]
    {
        return Err(DataFileError::NoImage(
            "its shape is not the image's; the height comes before the width".into(),
        ));
    }
    read_file(path, layout, length).map_err(|problem| match problem {
        DataFileError::WrongSize { .. } if is_png(path) => {
            DataFileError::UndecodedPng(problem.into())
        }
        _ => problem,
    })
}

fn open_data(path: &Path) -> Result<File, DataFileError> {
    let mut file = files::open(path)?;
    if is_lfs_pointer(&mut file)? {
        return Err(DataFileError::LfsPointer);
    }
    Ok(file)
}

/// Reads `length` elements from the file at `path`, whose extension tells its format.
pub fn read_file(path: &Path, layout: Layout, length: usize) -> Result<Array, DataFileError> {
    let mut file = open_data(path)?;
    let shape = shape_of(&layout, length);
    match FileFormat::of(path) {
        FileFormat::Npy => npy::read(&mut file, layout, length, shape),
        FileFormat::Raw => {
            let bytes = read_rest(&mut file, layout.size * length, shape)?;
            Ok(Array { layout, bytes })
        }
        FileFormat::Text(usual) => read_text(files::read(path)?, usual, layout, length),
    }
}

/// The numbers of a text file with all of their digits. It is `None` for any other file.
pub fn read_unrounded(path: &Path) -> Result<Option<UnroundedValues>, DataFileError> {
    let FileFormat::Text(usual) = FileFormat::of(path) else {
        return Ok(None);
    };
    let text = TextFile::parse(&files::read(path)?, usual)?;
    let read = |indices: std::ops::Range<usize>| indices.map(|at| text.unrounded(at)).collect();
    Ok(Some(UnroundedValues::try_new::<TextError>(
        text.count(),
        read,
    )?))
}

fn shape_of(layout: &Layout, length: usize) -> String {
    format!("{}[{length}]", layout.ty)
}

/// Reads the `bytes` of a text file as numbers, unless they are just what a string's buffer takes.
fn read_text(
    bytes: Vec<u8>,
    usual: Separator,
    layout: Layout,
    length: usize,
) -> Result<Array, DataFileError> {
    let shape = shape_of(&layout, length);
    let (found, wanted) = (bytes.len(), layout.size * length);
    let text = TextFile::parse(&bytes, usual);
    if found == wanted && holds_characters(&layout) {
        // Too few numbers may have the right size by chance, but a `.txt` may well hold digits.
        return match text.map(|text| text.count_if_all_numbers()) {
            Ok(Some(numbers @ 1..)) if usual != Separator::Space => {
                Err(DataFileError::CharactersOrNumbers { shape, numbers })
            }
            Err(problem @ TextError::EmptyCell { .. }) if usual != Separator::Space => {
                Err(DataFileError::TextOrRaw(problem))
            }
            _ => Ok(Array { layout, bytes }),
        };
    }
    match text.and_then(|text| text.array(&layout, length)) {
        Ok(array) => Ok(array),
        Err(problem @ TextError::WrongCount { found: 1.., .. }) => Err(problem.into()),
        Err(problem) if found == wanted => Err(DataFileError::TextOrRaw(problem)),
        Err(as_numbers) if holds_characters(&layout) => {
            Err(DataFileError::NeitherCharactersNorNumbers {
                found,
                wanted,
                shape,
                as_numbers,
            })
        }
        Err(problem) => Err(problem.into()),
    }
}

fn is_lfs_pointer(file: &mut File) -> io::Result<bool> {
    let mut start = Vec::new();
    let length = LFS_POINTER.len() as u64;
    file.by_ref().take(length).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(start == LFS_POINTER)
}

/// Whether all components are `char` or `uchar`.
fn holds_characters(layout: &Layout) -> bool {
    layout.scalars().all(|scalar| scalar.size() == 1)
}

/// Reads the rest of `file`, which must be exactly `wanted` bytes.
fn read_rest(file: &mut File, wanted: usize, shape: String) -> Result<Vec<u8>, DataFileError> {
    let file_size = file.metadata()?.len();
    let found = file_size.saturating_sub(file.stream_position()?);
    if found != wanted as u64 {
        return Err(DataFileError::WrongSize {
            found,
            wanted,
            shape,
        });
    }
    let mut bytes = vec![0; wanted];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// What the file at `path` must hold to be read back as `array`, in the form that it has now.
///
/// A file that cannot be read as such an array is an error, since nobody knows what it holds.
pub fn file_bytes(
    path: &Path,
    array: &Array,
    image: Option<ImageView>,
) -> Result<Vec<u8>, DataFileError> {
    let is_new = has_nothing_to_lose(path);
    if !is_new {
        read_as(path, array.layout.clone(), array.length(), image)
            .map_err(|problem| DataFileError::Kept(problem.into()))?;
    }
    if let Some(image) = takes_png(image, path) {
        return Ok(png::bytes(array, image)?);
    }
    match FileFormat::of(path) {
        FileFormat::Npy => npy::bytes(path, array, image),
        FileFormat::Raw => Ok(raw_bytes(array)),
        FileFormat::Text(usual) if is_new => checked(text::new_file(array, usual), usual, array),
        FileFormat::Text(usual) => {
            let old = files::read(path)?;
            let new = if old.len() == array.bytes.len() && holds_characters(&array.layout) {
                raw_bytes(array)
            } else {
                TextFile::parse(&old, usual)?.with_values(array)?
            };
            checked(new, usual, array)
        }
    }
}

/// Gives `text` back if it reads as `array`. It may have grown past the limit on size, or have lost
/// the one number that showed its decimal mark.
fn checked(text: Vec<u8>, usual: Separator, array: &Array) -> Result<Vec<u8>, DataFileError> {
    let read = read_text(text.clone(), usual, array.layout.clone(), array.length());
    match read {
        Ok(read) if read.bytes == raw_bytes(array) => Ok(text),
        Ok(_) => Err(DataFileError::NotReadBack),
        Err(problem) => Err(DataFileError::WouldBeUnreadable(problem.into())),
    }
}

/// Whether the file is absent or empty. A link that leads nowhere stands for data that is missing.
fn has_nothing_to_lose(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(_) => path
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() == 0),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// What a raw file holds for `array`.
pub fn raw_bytes(array: &Array) -> Vec<u8> {
    if array.layout.dense.is_some() {
        return array.bytes.clone();
    }
    // Padding holds whatever the kernel left there, which would make equal results differ.
    let mut clean = Array::zeros(array.layout.clone(), array.length());
    clean.fill(|index, _| array.get(index).bits);
    clean.bytes
}
