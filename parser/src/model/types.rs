//! Element types, and how OpenCL C lays them out in memory.
//!
//! Values are counted in components, which skip padding, and memory is counted in bytes, which
//! include it. [`Type::component`] leads from the first count to the second.

use super::{MAX_STRUCT_COMPONENTS, Scalar};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// The type of one element of a buffer, of a pixel, or of an argument that is passed by value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// A built-in type. A scalar is a vector of width 1.
    Vector {
        scalar: Scalar,
        /// The number of components, which is one of [`Scalar::WIDTHS`].
        width: usize,
    },
    /// A struct that the header declares or names.
    Struct(Arc<StructType>),
}

/// A struct that a `[struct NAME]` section or the source declares, with its layout in memory.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct StructType {
    pub name: String,
    /// The fields in the order of their declarations. There is at least one.
    pub fields: Vec<Field>,
    size: usize,
    align: usize,
    components: usize,
    /// How deep structs nest here, which is 1 if no field is a struct.
    pub(crate) depth: usize,
    /// Whether this only stands in for a type that is not known yet.
    is_provisional: bool,
}

/// One field of a struct.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The field's name, which is unique within the struct.
    pub name: String,
    /// The field's type, or that of its elements if it is an array.
    pub ty: Type,
    /// The array's length along each of its dimensions. It is empty if the field is no array.
    pub array_shape: Vec<usize>,
    /// The distance in bytes from the start of the struct.
    pub offset: usize,
    /// The index of the field's first component among those of the struct.
    pub(super) first_component: usize,
}

/// A component is one scalar within an element, such as the `y` of a `float4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    /// The distance in bytes from the start of the element.
    pub offset: usize,
    pub scalar: Scalar,
}

impl StructType {
    pub(crate) fn new(name: &str) -> Self {
        StructType {
            name: name.into(),
            fields: Vec::new(),
            size: 0,
            align: 1,
            components: 0,
            depth: 1,
            is_provisional: false,
        }
    }

    /// A struct whose layout a compiler has given. The fields must be in the order of their
    /// offsets, and must not overlap. It is `None` if there is none, or if they hold more than
    /// [`MAX_STRUCT_COMPONENTS`].
    pub fn with_layout(name: &str, size: usize, align: usize, fields: Vec<Field>) -> Option<Self> {
        let mut layout = StructType {
            size,
            align,
            ..StructType::new(name)
        };
        for field in fields {
            layout.add(field)?;
        }
        (layout.components > 0).then_some(layout)
    }

    /// Appends a field where OpenCL C would put it, unless the struct would grow past the limit on
    /// components.
    pub(crate) fn push(&mut self, name: &str, ty: Type, array_length: Option<usize>) -> Option<()> {
        let end_of_fields = self.fields.last().map_or(0, Field::end);
        let (offset, align) = (end_of_fields.next_multiple_of(ty.align()), ty.align());
        self.add(Field::new(name, ty, Vec::from_iter(array_length), offset))?;
        self.align = self.align.max(align);
        self.size = self.fields.last()?.end().next_multiple_of(self.align);
        Some(())
    }

    fn add(&mut self, mut field: Field) -> Option<()> {
        let own = field.ty.component_count().checked_mul(field.item_count())?;
        let components = own.checked_add(self.components)?;
        if components > MAX_STRUCT_COMPONENTS {
            return None;
        }
        if let Type::Struct(inner) = &field.ty {
            self.depth = self.depth.max(inner.depth + 1);
            self.is_provisional |= inner.is_provisional;
        }
        field.first_component = self.components;
        self.fields.push(field);
        self.components = components;
        Some(())
    }

    /// The field that holds a component, and the component's index within that field.
    fn field_at(&self, component: usize) -> (&Field, usize) {
        let next = self
            .fields
            .partition_point(|field| field.first_component <= component);
        let field = &self.fields[next - 1];
        (field, component - field.first_component)
    }

    /// Lists each field with its offset and size, one to a line, for use in a message.
    pub fn describe_layout(&self) -> String {
        let mut text = format!(
            "the layout of {}: {} bytes, aligned to {}",
            self.name, self.size, self.align
        );
        for field in &self.fields {
            text += &format!("\n  offset {}: {} {}", field.offset, field.name, field.ty);
            for length in &field.array_shape {
                text += &format!("[{length}]");
            }
            text += &format!(", {} bytes", field.end() - field.offset);
        }
        text
    }
}

impl Field {
    /// A field for [`StructType::with_layout`].
    pub fn new(name: &str, ty: Type, array_shape: Vec<usize>, offset: usize) -> Self {
        Field {
            name: name.into(),
            ty,
            array_shape,
            offset,
            first_component: 0,
        }
    }

    /// How many values of its type the field holds, which is 1 unless it is an array.
    pub fn item_count(&self) -> usize {
        let lengths = self.array_shape.iter().copied();
        lengths.fold(1, usize::saturating_mul)
    }

    /// The offset just past the field's last byte.
    pub fn end(&self) -> usize {
        self.offset + self.ty.size() * self.item_count()
    }
}

impl Type {
    /// The type that has one component.
    pub const fn of(scalar: Scalar) -> Type {
        Type::Vector { scalar, width: 1 }
    }

    /// A scalar or vector type by its name, in any letter case.
    pub fn built_in(name: &str) -> Option<Type> {
        let (base, width) = Scalar::split_width(name)?;
        let scalar = Scalar::from_name(base)?;
        Some(Type::Vector { scalar, width })
    }

    /// What stands for the type `name` until [`complete`](crate::complete) learns it.
    pub(crate) fn provisional(name: &str) -> Type {
        let mut layout = StructType::new(name);
        layout.push("unknown", Type::of(Scalar::UChar), None);
        layout.is_provisional = true;
        Type::Struct(layout.into())
    }

    pub(crate) fn is_provisional(&self) -> bool {
        matches!(self, Type::Struct(layout) if layout.is_provisional)
    }

    /// Every scalar and vector type.
    pub fn all_built_in() -> impl Iterator<Item = Type> {
        Scalar::ALL
            .into_iter()
            .flat_map(|scalar| Scalar::WIDTHS.map(|width| Type::Vector { scalar, width }))
    }

    /// The bytes that one element takes, with its padding. A 3-vector is as large as a 4-vector.
    pub fn size(&self) -> usize {
        match self {
            Type::Vector { scalar, width } => scalar.size() * width.next_power_of_two(),
            Type::Struct(layout) => layout.size,
        }
    }

    /// The alignment in bytes. A vector is aligned to its size, and a struct to its strictest
    /// field.
    pub fn align(&self) -> usize {
        match self {
            Type::Vector { .. } => self.size(),
            Type::Struct(layout) => layout.align,
        }
    }

    /// How many values one element takes. Padding takes none.
    pub fn component_count(&self) -> usize {
        match self {
            Type::Vector { width, .. } => *width,
            Type::Struct(layout) => layout.components,
        }
    }

    /// The place and type of component `index`, which must be below [`Type::component_count`].
    pub fn component(&self, index: usize) -> Component {
        match self {
            Type::Vector { scalar, .. } => Component {
                offset: index * scalar.size(),
                scalar: *scalar,
            },
            Type::Struct(layout) => {
                let (field, index) = layout.field_at(index);
                let each = field.ty.component_count();
                let inner = field.ty.component(index % each);
                Component {
                    offset: field.offset + index / each * field.ty.size() + inner.offset,
                    ..inner
                }
            }
        }
    }

    /// How C would name component `index` after an element, such as `.position.y`.
    pub fn component_name(&self, index: usize) -> String {
        match self {
            Type::Vector { width: 1, .. } => String::new(),
            Type::Vector { width: ..=4, .. } => format!(".{}", ["x", "y", "z", "w"][index]),
            Type::Vector { .. } => format!(".s{index:x}"),
            Type::Struct(layout) => {
                let (field, index) = layout.field_at(index);
                let each = field.ty.component_count();
                let (mut subscript, mut element) = (String::new(), index / each);
                for length in field.array_shape.iter().rev() {
                    subscript.insert_str(0, &format!("[{}]", element % length));
                    element /= length;
                }
                format!(
                    ".{}{subscript}{}",
                    field.name,
                    field.ty.component_name(index % each)
                )
            }
        }
    }

    /// Whether `count` components from `first` are whole elements, or whole parts of one field.
    pub(crate) fn is_whole_part(&self, first: usize, count: usize) -> bool {
        let each = self.component_count();
        let first = first % each;
        if first == 0 && count.is_multiple_of(each) {
            return true;
        }
        match self {
            Type::Vector { .. } => false,
            Type::Struct(layout) => {
                let (field, first) = layout.field_at(first);
                let in_field = field.ty.component_count() * field.item_count();
                first + count <= in_field && field.ty.is_whole_part(first, count)
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Vector { scalar, width: 1 } => f.write_str(scalar.name()),
            Type::Vector { scalar, width } => write!(f, "{}{width}", scalar.name()),
            Type::Struct(layout) => f.write_str(&layout.name),
        }
    }
}
