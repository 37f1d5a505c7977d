//! The parts of an element that C can name, such as `.corners[2].x`.
//!
//! Both initializers and formulas find their components in this way.

use super::Type;
use crate::diagnostics::{Diagnostic, Spanned};
use std::fmt;

/// A *member* is a whole element, or a field, an array's item or a vector's component within it.
#[derive(Clone, Debug)]
pub struct Member {
    /// The index of its first component among those of the element.
    pub first: usize,
    /// Its type, or that of its innermost items if it is an array.
    pub ty: Type,
    /// Its length along each dimension. It is empty if the member is no array.
    pub array_shape: Vec<usize>,
}

impl Member {
    pub fn whole(ty: &Type) -> Self {
        Member {
            first: 0,
            ty: ty.clone(),
            array_shape: Vec::new(),
        }
    }

    pub fn component_count(&self) -> usize {
        self.array_shape.iter().product::<usize>() * self.ty.component_count()
    }

    /// The field of a struct, or the component of a vector, that has this name.
    pub fn field(&self, name: &Spanned<String>) -> Result<Member, Diagnostic> {
        let word = name.value.as_str();
        let mistake = Diagnostic::new(name.span, format!("{self} has no field `{word}`"));
        match &self.ty {
            _ if !self.array_shape.is_empty() => {
                Err(mistake.help("take one item first, with `[0]`"))
            }
            Type::Struct(layout) => {
                let names = layout.fields.iter().map(|field| field.name.as_str());
                match names.clone().position(|known| known == word) {
                    Some(index) => Ok(self.item(index)),
                    None => Err(mistake.help(layout.describe_layout()).suggest(word, names)),
                }
            }
            Type::Vector { width, .. } => match lane_named(word) {
                Some(lane) if *width > 1 && lane < *width => Ok(self.item(lane)),
                _ => Err(mistake),
            },
        }
    }

    /// Whether it takes a subscript, as an array and a vector do.
    pub fn has_subscripts(&self) -> bool {
        !self.array_shape.is_empty() || matches!(self.ty, Type::Vector { width: 2.., .. })
    }

    /// How many items, fields or components it is made of. A scalar is made of none.
    pub fn item_count(&self) -> usize {
        match (self.array_shape.first(), &self.ty) {
            (Some(length), _) => *length,
            (None, Type::Struct(layout)) => layout.fields.len(),
            (None, Type::Vector { width: 1, .. }) => 0,
            (None, Type::Vector { width, .. }) => *width,
        }
    }

    /// One of those. `index` must be below [`Member::item_count`].
    pub fn item(&self, index: usize) -> Member {
        match (self.array_shape.split_first(), &self.ty) {
            (Some((length, inner)), ty) => Member {
                first: self.first + index * (self.component_count() / length),
                ty: ty.clone(),
                array_shape: inner.into(),
            },
            (None, Type::Struct(layout)) => {
                let field = &layout.fields[index];
                Member {
                    first: self.first + field.first_component,
                    ty: field.ty.clone(),
                    array_shape: field.array_shape.clone(),
                }
            }
            (None, &Type::Vector { scalar, .. }) => Member {
                first: self.first + index,
                ..Member::whole(&Type::of(scalar))
            },
        }
    }
}

/// The component of a vector that a name such as `y` or `sa` stands for.
fn lane_named(name: &str) -> Option<usize> {
    match name.as_bytes() {
        [letter] => b"xyzw".iter().position(|known| known == letter),
        [b's' | b'S', digit] => Some(char::from(*digit).to_digit(16)? as usize),
        _ => None,
    }
}

/// Prints its type, such as `uchar[16]`.
impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.ty)?;
        for length in &self.array_shape {
            write!(f, "[{length}]")?;
        }
        Ok(())
    }
}
