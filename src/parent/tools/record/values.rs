//! Recorded bytes as values of a type, and as a header writes them.
//!
//! A *component* is one scalar, counted as formulas count it.

use super::store::Store;
use crate::common::content_name::MAX_INLINE;
use crate::common::model::StructValue;
use crate::parent::tools::skeleton::can_name_all;
use itertools::Itertools;
use kernlit_parser::{Field, Layout, Scalar, StructType, Type};
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

/// The most characters of a list on one line.
const LIST_WIDTH: usize = 97;
/// About so many stand before a list on its first line, for its key and its type.
const BEFORE_LIST: usize = 30;

/// The type of a buffer's elements, of a pixel or of a value. It prints as a header names it.
#[derive(Clone, PartialEq, derive_more::Display)]
#[display("{}", layout.ty)]
pub struct Element {
    pub layout: Layout,
    /// The path of each component, such as `.size.x`, if a header can name them all.
    paths: Option<Arc<[String]>>,
    pub origin: TypeOrigin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TypeOrigin {
    BuiltIn,
    /// The header must name it in `structs`.
    Source,
    /// The header must declare it, as a struct of bytes.
    Bytes,
}

impl Element {
    pub fn built_in(ty: &Type) -> Self {
        Element {
            layout: Layout::new(ty),
            paths: None,
            origin: TypeOrigin::BuiltIn,
        }
    }

    pub fn of(scalar: Scalar) -> Self {
        Element::built_in(&Type::of(scalar))
    }

    pub fn byte() -> Self {
        Element::of(Scalar::UChar)
    }

    /// For a value whose fields are not known. `None` if it is too large for a header.
    pub fn of_bytes(size: usize) -> Option<Self> {
        let field = Field::new("bytes", Type::of(Scalar::UChar), vec![size], 0);
        let ty = StructType::with_layout(&format!("bytes_{size}"), size, 1, vec![field])?;
        Some(Element {
            layout: Layout::new(&Type::Struct(ty.into())),
            paths: None,
            origin: TypeOrigin::Bytes,
        })
    }

    /// For a struct of the source. `None` if a header cannot have it.
    pub fn of_struct(name: &str, size: usize, values: &[StructValue]) -> Option<Self> {
        let field = |value: &StructValue| {
            let ty = Type::of(value.scalar);
            Field::new(&value.path, ty, Vec::new(), value.offset)
        };
        let ty = StructType::with_layout(name, size, 1, values.iter().map(field).collect())?;
        let paths = values.iter().map(|value| value.path.clone());
        Some(Element {
            layout: Layout::new(&Type::Struct(ty.into())),
            paths: can_name_all(values).then(|| paths.collect()),
            origin: TypeOrigin::Source,
        })
    }

    pub fn has_padding(&self) -> bool {
        self.layout.scalars().map(Scalar::size).sum::<usize>() < self.layout.size
    }

    /// Sets the padding of the elements in `bytes` to zeros, and says whether that changed any.
    pub fn clear_padding(&self, bytes: &mut [u8]) -> bool {
        if !self.has_padding() {
            return false;
        }
        let mut is_padding = vec![true; self.layout.size];
        for place in (0..self.layout.width()).map(|index| self.layout.place(index)) {
            is_padding[place.offset..][..place.scalar.size()].fill(false);
        }
        let mut has_changed = false;
        for (byte, &is_padding) in bytes.iter_mut().zip(is_padding.iter().cycle()) {
            has_changed |= is_padding && std::mem::take(byte) != 0;
        }
        has_changed
    }

    pub fn has_floats(&self) -> bool {
        self.layout.scalars().any(Scalar::is_float)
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
        self.element.layout.place(index).store(0, &mut self.bytes);
    }

    pub fn length(&self) -> usize {
        self.bytes.len() / self.element.layout.size
    }

    pub fn component_count(&self) -> usize {
        self.length() * self.element.layout.width()
    }

    #[inline(always)]
    pub fn scalar(&self, index: usize) -> Scalar {
        self.element.layout.scalar(index)
    }

    /// Where the component's lowest byte is.
    #[inline(always)]
    pub fn offset(&self, index: usize) -> usize {
        self.element.layout.place(index).offset
    }

    #[inline(always)]
    pub fn bits(&self, index: usize) -> u64 {
        self.element.layout.place(index).bits_in(&self.bytes)
    }

    #[inline(always)]
    pub fn real(&self, index: usize) -> f64 {
        self.scalar(index).real(self.bits(index))
    }

    /// Such as `float4[16]`.
    pub fn declaration(&self) -> String {
        format!("{}[{}]", self.element, self.length())
    }

    pub fn literal(&self, index: usize) -> String {
        self.scalar(index).format(self.bits(index))
    }

    /// Every component as a literal. The fields of a single small struct get their names.
    pub fn list(&self) -> String {
        if let Some(paths) = &self.element.paths
            && self.length() == 1
            && paths.len() <= MAX_INLINE
        {
            let field = |(index, path)| format!("{path} = {},", self.literal(index));
            let fields = wrapped(paths.iter().enumerate().map(field));
            return format!("{{ {} }}", fields.trim_end_matches(','));
        }
        wrapped((0..self.component_count()).map(|index| self.literal(index)))
    }

    /// The `DATA` of an argument. A file that it needs is added to `files`.
    pub fn data(&self, store: &Store, files: &mut BTreeSet<String>) -> io::Result<String> {
        let width = self.element.layout.width();
        let is_uniform = self.bytes.chunks(self.element.layout.size).all_equal();
        if is_uniform && self.length() > 1 && width <= MAX_INLINE {
            let literals = (0..width).map(|index| self.literal(index));
            let period = if literals.clone().all_equal() {
                1
            } else {
                width
            };
            return Ok(format!("repeat {}", wrapped(literals.take(period))));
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
    kernlit_parser::wrapped(words, BEFORE_LIST, LIST_WIDTH)
}
