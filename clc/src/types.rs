//! The types of OpenCL C.
//!
//! Sizes of structs, and the qualifiers other than address spaces, are left to the driver's
//! compiler, which a rewritten source can ask with `sizeof` and `__typeof__`.

use crate::scalar::Scalar;
use crate::tree::{Tokens, VariableId};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// An address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum AddressSpace {
    /// None is written. That is private, or generic for what a pointer points to from 2.0 on.
    #[default]
    #[strum(disabled)]
    Unstated,
    /// `private`.
    Private,
    /// `global`.
    Global,
    /// `local`.
    Local,
    /// `constant`.
    Constant,
}

impl AddressSpace {
    /// Whether several work-items can write the same memory in it.
    pub fn is_shared(self) -> bool {
        matches!(self, AddressSpace::Global | AddressSpace::Local)
    }
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    /// Where an object of this type lies.
    pub space: AddressSpace,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Void,
    /// A scalar, a vector, or any other type that holds no pointer and no array.
    Plain(Plain),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Length),
    /// A struct or a union, by its index in the unit.
    Record(usize),
    Image(ImageShape),
    Sampler,
    Function(Rc<Signature>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plain {
    /// The type of one component, with its width and its sign. It is `None` where only the compiler
    /// knows it, as for `size_t`, an enum, or the result of most built-in functions.
    pub scalar: Option<Scalar>,
    /// The number of components, if it is known to be a vector.
    pub lanes: Option<u8>,
    /// Whether it is another type that is stored like `scalar`: `bool`, `signed char`, `long long`
    /// or an atomic one.
    pub is_lookalike: bool,
}

impl Plain {
    pub fn of(scalar: Option<Scalar>) -> Self {
        Plain {
            scalar,
            ..Plain::default()
        }
    }
}

impl From<Plain> for Type {
    fn from(plain: Plain) -> Self {
        TypeKind::Plain(plain).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Known(i64),
    /// Only the compiler can work it out.
    Unknown,
    /// The brackets are empty.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    /// Without the layers.
    pub dimensions: usize,
    pub has_layers: bool,
}

#[derive(Debug)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<VariableId>,
    /// From the opening parenthesis to the closing one.
    pub tokens: Tokens,
}

/// A struct or a union.
#[derive(Default)]
pub struct Record {
    /// The token of its tag, if it has one.
    pub tag: Option<usize>,
    pub is_union: bool,
    /// From its keyword to its closing brace, or to its tag until it is defined.
    pub tokens: Tokens,
    /// `None` until it is defined.
    pub fields: Option<Vec<Field>>,
    /// In bytes.
    pub smallest_scalar: Option<u8>,
}

#[derive(Clone)]
pub struct Field {
    pub name: Rc<str>,
    /// The token of its name.
    pub at: usize,
    pub ty: Type,
    /// Whether it lies in a union without a name, and so shares its bytes with other fields.
    pub overlaps: bool,
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        let space = AddressSpace::Unstated;
        Type { kind, space }
    }
}

impl Type {
    /// A type of which only the compiler knows more, such as what a built-in function returns.
    pub fn plain() -> Self {
        Plain::default().into()
    }

    pub fn pointer_to(target: Type) -> Self {
        TypeKind::Pointer(target.into()).into()
    }

    pub fn array_of(element: Type, length: Length) -> Self {
        Type {
            space: element.space,
            kind: TypeKind::Array(element.into(), length),
        }
    }

    /// The same type in `space`, unless that is unstated. An array's elements lie where it does.
    pub fn within(self, space: AddressSpace) -> Self {
        match self.kind {
            _ if space == AddressSpace::Unstated => self,
            TypeKind::Array(element, length) => {
                Type::array_of(Rc::unwrap_or_clone(element).within(space), length)
            }
            kind => Type { kind, space },
        }
    }

    /// The type of the value that an expression of this type gives.
    pub fn as_value(&self) -> Self {
        match &self.kind {
            TypeKind::Array(element, _) => TypeKind::Pointer(element.clone()).into(),
            kind => kind.clone().into(),
        }
    }

    /// What a pointer points to, or an array holds.
    pub fn target(&self) -> Option<&Type> {
        match &self.kind {
            TypeKind::Pointer(target) | TypeKind::Array(target, _) => Some(target),
            _ => None,
        }
    }

    /// Its target, or a plain type if it is not known to have one.
    pub fn pointee(&self) -> Self {
        self.target().cloned().unwrap_or_else(Type::plain)
    }

    /// The innermost elements of an array, and how many subscripts lead to them. Any other type is
    /// its own element.
    pub fn innermost(&self) -> (&Type, usize) {
        let (mut element, mut dimensions) = (self, 0);
        while let TypeKind::Array(inner, _) = &element.kind {
            (element, dimensions) = (inner, dimensions + 1);
        }
        (element, dimensions)
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, TypeKind::Pointer(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, TypeKind::Array(..))
    }

    pub fn is_record(&self) -> bool {
        matches!(self.kind, TypeKind::Record(_))
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, TypeKind::Void)
    }

    /// Whether a value of this type stands for an object: a pointer, an image or a sampler.
    pub fn has_origin(&self) -> bool {
        self.target().is_some() || matches!(self.kind, TypeKind::Image(_) | TypeKind::Sampler)
    }

    /// Whether both are pointers, and surely to different types or into different spaces.
    pub fn points_elsewhere_than(&self, other: &Type) -> bool {
        let (Some(own), Some(other)) = (self.target(), other.target()) else {
            return false;
        };
        let spaces = [own.space, other.space];
        let shape = |ty: &Type| Some((ty.scalar()?.size(), ty.scalar()?.is_float(), ty.lanes()));
        let differs = match (&own.kind, &other.kind) {
            (TypeKind::Plain(_), TypeKind::Record(_))
            | (TypeKind::Record(_), TypeKind::Plain(_)) => true,
            _ => shape(own).zip(shape(other)).is_some_and(|(a, b)| a != b),
        };
        differs || (own.space != other.space && !spaces.contains(&AddressSpace::Unstated))
    }

    /// Its own type if it is a scalar, or that of its components, where that is known.
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            TypeKind::Plain(plain) => plain.scalar,
            _ => None,
        }
    }

    pub fn lanes(&self) -> Option<u8> {
        match self.kind {
            TypeKind::Plain(plain) => plain.lanes,
            _ => None,
        }
    }

    /// The type that OpenCL C gives this name to, unless it is spelt with C's keywords.
    pub fn built_in(name: &str) -> Option<Self> {
        if name == "sampler_t" {
            return Some(TypeKind::Sampler.into());
        }
        if let Some(shape) = ImageShape::named(name) {
            return Some(TypeKind::Image(shape).into());
        }
        let unatomic = name.strip_prefix("atomic_").unwrap_or(name);
        if OPAQUE.contains(&name) || OPAQUE.contains(&unatomic) {
            return Some(Type::plain());
        }
        let (base, width) = Scalar::split_width(unatomic)?;
        let stored = if base == "bool" { "uchar" } else { base };
        let scalar = Scalar::ALL.into_iter().find(|own| own.name() == stored)?;
        let plain = Plain {
            scalar: Some(scalar),
            lanes: (width > 1).then_some(width as u8),
            is_lookalike: stored != base || unatomic != name,
        };
        Some(plain.into())
    }
}

/// The types whose size only the compiler knows.
const OPAQUE: [&str; 16] = [
    "size_t",
    "ptrdiff_t",
    "intptr_t",
    "uintptr_t",
    "event_t",
    "atomic_flag",
    "cl_mem_fence_flags",
    "memory_order",
    "memory_scope",
    "queue_t",
    "clk_event_t",
    "ndrange_t",
    "reserve_id_t",
    "kernel_enqueue_flags_t",
    "clk_profiling_info",
    "_Float16",
];

impl ImageShape {
    fn named(name: &str) -> Option<Self> {
        let dimensions = match name.strip_suffix("_t")?.get(..7)? {
            "image1d" => 1,
            "image2d" => 2,
            "image3d" => 3,
            _ => return None,
        };
        Some(ImageShape {
            dimensions,
            has_layers: name.contains("_array"),
        })
    }
}

/// The components that a swizzle such as `xy`, `s0f` or `hi` takes from a vector with `lanes`.
pub fn swizzle(name: &str, lanes: usize) -> Option<Vec<usize>> {
    // A vector of three has the halves of one of four.
    let whole = lanes.next_power_of_two();
    let chosen: Vec<usize> = match name {
        "lo" => (0..whole / 2).collect(),
        "hi" => (whole / 2..whole).collect(),
        "even" => (0..whole).step_by(2).collect(),
        "odd" => (1..whole).step_by(2).collect(),
        _ => {
            let numbers = name.strip_prefix(['s', 'S']);
            let lane = |c: char| match numbers {
                Some(_) => c.to_digit(16).map(|digit| digit as usize),
                None => "xyzw".find(c).or("rgba".find(c)),
            };
            let letters = numbers.unwrap_or(name).chars();
            letters.map(lane).collect::<Option<_>>()?
        }
    };
    (1..=16).contains(&chosen.len()).then_some(chosen)
}
