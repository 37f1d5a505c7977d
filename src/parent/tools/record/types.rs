//! Finds the type that a header must give to a recorded argument.

use super::body::Body;
use super::values::Element;
use crate::common::model::{Description, Parameter, without_tag};
use crate::parent::tools::skeleton::header_name;
use clc::options::Options;
use kernlit_parser::{Scalar, Type};

/// What is known of the types of one kernel's parameters.
pub struct Types<'a> {
    pub description: &'a Description,
    pub body: Body,
    pub source: &'a Body,
    pub options: &'a str,
    pub typing: Typing,
}

/// A kernel may use its memory as another type than it declares, which only a replay shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    Declared,
    /// A type that has padding gives way to a plainer one, so that every byte is kept.
    WithoutPadding,
    /// An output that was not set whole is bytes, so that each can be `unwritten` by itself.
    UnsetAsBytes,
}

impl Types<'_> {
    /// The parameter's own type, or the type that it points to, unless the typing rules that out.
    pub fn declared(&self, parameter: &Parameter) -> Option<Element> {
        let is_usable =
            |element: &Element| self.typing != Typing::WithoutPadding || !element.has_padding();
        self.as_in_source(parameter).filter(is_usable)
    }

    fn as_in_source(&self, parameter: &Parameter) -> Option<Element> {
        if let Some(ty) = parameter.built_in_type() {
            return Some(Element::built_in(&ty));
        }
        let name = parameter.element_type_name();
        let can_be_named = header_name(name) == without_tag(name);
        let fields = self
            .description
            .structs
            .get(name)
            .filter(|_| can_be_named)?;
        let size = self.description.size_of(name)? as usize;
        Element::of_struct(&header_name(name), size, fields)
    }

    /// For a value of this size.
    pub fn of_value(&self, parameter: &Parameter, bytes: usize) -> Option<Element> {
        let declared = self
            .declared(parameter)
            .filter(|element| element.layout.size == bytes);
        // Of a binary's parameters, nothing may be known.
        let mut unsigned = [Scalar::UChar, Scalar::UShort, Scalar::UInt, Scalar::ULong].into_iter();
        let plain =
            unsigned.find(|scalar| scalar.size() == bytes && parameter.type_name.is_empty());
        declared
            .or(plain.map(Element::of))
            .or_else(|| Element::of_bytes(bytes))
    }

    /// For memory whose size and whose parts' places are all multiples of `bytes`.
    pub fn of_memory(&self, parameter: &Parameter, bytes: usize) -> Element {
        let declared = self.declared(parameter);
        let is_untyped = declared.as_ref().is_none_or(|it| it.layout.size == 1);
        let cast = is_untyped.then(|| self.cast_float(parameter)).flatten();
        // A buffer of `float4` may end within an element.
        let scalar = parameter
            .built_in_type()
            .map(|ty| Element::of(ty.component(0).scalar));
        let mut choices = [cast, declared, scalar].into_iter().flatten();
        choices
            .find(|element| bytes.is_multiple_of(element.layout.size))
            .unwrap_or_else(Element::byte)
    }

    /// The float type that all casts of a pointer to bytes agree on. Such data needs a tolerance.
    fn cast_float(&self, parameter: &Parameter) -> Option<Element> {
        let options = Options::new(self.options);
        let scalar_of = |name: &str| {
            let ty = Type::built_in(options.value_of_macro(name).unwrap_or(name))?;
            Some(ty.component(0).scalar)
        };
        let mut casts = self.body.casts_of(&parameter.name);
        if casts.is_empty() {
            // A macro may do it. Those for other builds name types that these options do not
            // define.
            casts = self.source.casts_of(&parameter.name);
            casts.retain(|name| scalar_of(name).is_some());
        }
        let scalar = scalar_of(casts.first()?).filter(|scalar| scalar.is_float())?;
        let is_only_floats = casts.iter().all(|name| scalar_of(name) == Some(scalar))
            && !self.body.writes_directly(&parameter.name);
        is_only_floats.then(|| Element::of(scalar))
    }
}
