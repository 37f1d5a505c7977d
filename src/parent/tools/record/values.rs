//! Recorded bytes as values of a type, and as a header writes them.
//!
//! A *component* is one scalar, counted as formulas count it.

use super::store::Store;
use kernlit_parser::{Scalar, Type};
use std::collections::BTreeSet;
use std::io;
use std::rc::Rc;

/// Data with more components goes into a file.
pub const MAX_INLINE: usize = 64;
const LINE_WIDTH: usize = 100;

/// The type of a buffer's elements, of a pixel or of a value.
#[derive(Clone, PartialEq)]
pub struct Element {
    /// What a header calls it.
    pub name: String,
    pub bytes: usize,
    pub parts: Rc<[Part]>,
    pub origin: Origin,
}

#[derive(Clone, PartialEq)]
pub struct Part {
    pub offset: usize,
    pub scalar: Scalar,
    /// Such as `.size.x`. Only a struct from the source has these.
    pub path: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    BuiltIn,
    /// The header must name it in `structs`.
    Source,
    /// The header must declare it, as a struct of bytes.
    Bytes,
}

impl Element {
    pub fn built_in(ty: &Type) -> Self {
        let part = |index| Part {
            offset: ty.component(index).offset,
            scalar: ty.component(index).scalar,
            path: None,
        };
        Element {
            name: ty.to_string(),
            bytes: ty.size(),
            parts: (0..ty.component_count()).map(part).collect(),
            origin: Origin::BuiltIn,
        }
    }

    pub fn byte() -> Self {
        let (scalar, width) = (Scalar::UChar, 1);
        Element::built_in(&Type::Vector { scalar, width })
    }

    /// For a value whose fields are not known.
    pub fn of_bytes(bytes: usize) -> Self {
        let part = |offset| Part {
            offset,
            scalar: Scalar::UChar,
            path: None,
        };
        Element {
            name: format!("bytes_{bytes}"),
            bytes,
            parts: (0..bytes).map(part).collect(),
            origin: Origin::Bytes,
        }
    }

    pub fn has_padding(&self) -> bool {
        self.scalars().map(Scalar::size).sum::<usize>() < self.bytes
    }

    /// Sets the padding of the elements in `bytes` to zeros, and says whether that changed any.
    pub fn clear_padding(&self, bytes: &mut [u8]) -> bool {
        if !self.has_padding() {
            return false;
        }
        let mut is_padding = vec![true; self.bytes];
        for part in self.parts.iter() {
            is_padding[part.offset..][..part.scalar.size()].fill(false);
        }
        let mut has_changed = false;
        for (byte, &is_padding) in bytes.iter_mut().zip(is_padding.iter().cycle()) {
            has_changed |= is_padding && std::mem::take(byte) != 0;
        }
        has_changed
    }

    pub fn has_floats(&self) -> bool {
        self.scalars().any(Scalar::is_float)
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.parts.iter().map(|it| it.scalar)
    }
}

/// Whole elements of one type.
#[derive(Clone)]
pub struct Values {
    pub element: Element,
    pub bytes: Vec<u8>,
}

impl Values {
    /// Sets a component to zero.
    pub fn clear(&mut self, index: usize) {
        let (offset, size) = (self.offset(index), self.scalar(index).size());
        self.bytes[offset..][..size].fill(0);
    }

    pub fn length(&self) -> usize {
        self.bytes.len() / self.element.bytes
    }

    pub fn component_count(&self) -> usize {
        self.length() * self.element.parts.len()
    }

    pub fn scalar(&self, index: usize) -> Scalar {
        self.element.parts[index % self.element.parts.len()].scalar
    }

    /// Where the component's lowest byte is.
    pub fn offset(&self, index: usize) -> usize {
        let (parts, bytes) = (&self.element.parts, self.element.bytes);
        index / parts.len() * bytes + parts[index % parts.len()].offset
    }

    pub fn bits(&self, index: usize) -> u64 {
        let (mut bits, size) = ([0; 8], self.scalar(index).size());
        bits[..size].copy_from_slice(&self.bytes[self.offset(index)..][..size]);
        u64::from_le_bytes(bits)
    }

    pub fn real(&self, index: usize) -> f64 {
        self.scalar(index).real(self.bits(index))
    }

    /// Such as `float4[16]`.
    pub fn declaration(&self) -> String {
        format!("{}[{}]", self.element.name, self.length())
    }

    pub fn literal(&self, index: usize) -> String {
        self.scalar(index).format(self.bits(index))
    }

    /// Every component as a literal. The fields of a single small struct get their names.
    pub fn list(&self) -> String {
        let parts = &self.element.parts;
        let paths: Option<Vec<&String>> = parts.iter().map(|part| part.path.as_ref()).collect();
        if let Some(paths) = paths
            && self.length() == 1
            && parts.len() <= MAX_INLINE
        {
            let field = |(index, path)| format!("{path} = {},", self.literal(index));
            let fields = wrapped(paths.into_iter().enumerate().map(field));
            return format!("{{ {} }}", fields.trim_end_matches(','));
        }
        wrapped((0..self.component_count()).map(|index| self.literal(index)))
    }

    /// The `DATA` of an argument. A file that it needs is added to `files`.
    pub fn data(&self, store: &Store, files: &mut BTreeSet<String>) -> io::Result<String> {
        let (first, width) = (&self.bytes[..self.element.bytes], self.element.parts.len());
        let is_uniform = self.bytes.chunks(first.len()).all(|it| it == first);
        if is_uniform && self.length() > 1 && width <= MAX_INLINE {
            let is_one_value = (0..width).all(|it| self.literal(it) == self.literal(0));
            let period = if is_one_value { 1 } else { width };
            return Ok(format!(
                "repeat {}",
                wrapped((0..period).map(|it| self.literal(it)))
            ));
        }
        if self.component_count() <= MAX_INLINE {
            return Ok(self.list());
        }
        let path = store.put_data(&self.bytes)?;
        files.insert(path.clone());
        Ok(format!("file {path}"))
    }
}

/// The words, on as many continued lines as they need.
pub fn wrapped(words: impl Iterator<Item = String>) -> String {
    // The first line has a key and a type before them.
    let (mut text, mut width) = (String::new(), LINE_WIDTH / 3);
    for word in words {
        if width + word.len() > LINE_WIDTH {
            (text, width) = (text + " \\\n   ", 3);
        }
        text = text + " " + &word;
        width += 1 + word.len();
    }
    text.trim_start().into()
}
