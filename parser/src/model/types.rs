//! Element types, and how OpenCL C lays them out in memory.

use super::{MAX_STRUCT_COMPONENTS, Scalar};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A scalar is a vector of width 1.
    Vector {
        scalar: Scalar,
        width: usize,
    },
    Struct(Arc<StructType>),
}

#[derive(Debug, PartialEq)]
pub struct StructType {
    pub name: String,
    pub fields: Vec<Field>,
    size: usize,
    align: usize,
    components: usize,
    pub(crate) depth: usize,
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub array_length: Option<usize>,
    pub offset: usize,
    first_component: usize,
}

/// One scalar within an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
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
        }
    }

    /// Appends a field, unless the struct would grow past the limit on components.
    pub(crate) fn push(&mut self, name: &str, ty: Type, array_length: Option<usize>) -> Option<()> {
        let count = array_length.unwrap_or(1);
        let components = ty
            .component_count()
            .checked_mul(count)?
            .checked_add(self.components)?;
        if components > MAX_STRUCT_COMPONENTS {
            return None;
        }
        let offset = self
            .fields
            .last()
            .map_or(0, Field::end)
            .next_multiple_of(ty.align());
        self.align = self.align.max(ty.align());
        self.size = (offset + ty.size() * count).next_multiple_of(self.align);
        if let Type::Struct(inner) = &ty {
            self.depth = self.depth.max(inner.depth + 1);
        }
        self.fields.push(Field {
            name: name.into(),
            ty,
            array_length,
            offset,
            first_component: self.components,
        });
        self.components = components;
        Some(())
    }

    /// The field that holds a component, and the component's index within that field.
    fn field_at(&self, component: usize) -> (&Field, usize) {
        let field = &self.fields[self
            .fields
            .partition_point(|field| field.first_component <= component)
            - 1];
        (field, component - field.first_component)
    }

    /// Each field with its offset and size, for a message.
    pub fn describe_layout(&self) -> String {
        let title = format!(
            "the layout of {}: {} bytes, aligned to {}",
            self.name, self.size, self.align
        );
        let rows = self.fields.iter().map(|field| {
            let length = field
                .array_length
                .map(|length| format!("[{length}]"))
                .unwrap_or_default();
            let Field {
                name, ty, offset, ..
            } = field;
            format!(
                "\n  offset {offset}: {name} {ty}{length}, {} bytes",
                field.end() - offset
            )
        });
        title + &rows.collect::<String>()
    }
}

impl Field {
    fn end(&self) -> usize {
        self.offset + self.ty.size() * self.array_length.unwrap_or(1)
    }
}

impl Type {
    pub const WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];

    /// A scalar or vector type by its name, in any letter case.
    pub fn built_in(name: &str) -> Option<Type> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let width = ["", "2", "3", "4", "8", "16"]
            .iter()
            .position(|width| **width == name[base.len()..])?;
        Some(Type::Vector {
            scalar: Scalar::from_name(base)?,
            width: Self::WIDTHS[width],
        })
    }

    pub fn all_built_in() -> impl Iterator<Item = Type> {
        Scalar::ALL
            .into_iter()
            .flat_map(|scalar| Self::WIDTHS.map(|width| Type::Vector { scalar, width }))
    }

    pub fn size(&self) -> usize {
        match self {
            Type::Vector { scalar, width } => scalar.size() * width.next_power_of_two(),
            Type::Struct(layout) => layout.size,
        }
    }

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

    /// Component `index` of one element.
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
                let subscript = field
                    .array_length
                    .map(|_| format!("[{}]", index / each))
                    .unwrap_or_default();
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
        match self {
            _ if first == 0 && count.is_multiple_of(each) => true,
            Type::Vector { .. } => false,
            Type::Struct(layout) => {
                let (field, first) = layout.field_at(first);
                first + count <= field.ty.component_count() * field.array_length.unwrap_or(1)
                    && field.ty.is_whole_part(first, count)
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
