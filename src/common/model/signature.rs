//! What a driver tells of a program's kernels.
//!
//! Drivers tell little of some programs, such as binaries, so every name and type here may be
//! missing. Only the number of parameters is always known.

use super::Shape;
use kernlit_parser::{Diagnostic, ImageKind, Scalar, Span, Type};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// One kernel: its parameters, and the groups that it can run in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub limits: KernelLimits,
}

impl Signature {
    /// A parameter by its own name, or else as `argN`.
    pub fn parameter_named(&self, name: &str) -> Option<&Parameter> {
        let by_own_name = self.parameters.iter().find(|it| it.name == name);
        by_own_name.or_else(|| {
            let index: usize = name.strip_prefix("arg")?.parse().ok()?;
            self.parameters.get(index)
        })
    }

    /// A sentence that shows the parameters, for the help under a mistake.
    pub fn declaration(&self) -> String {
        let declared = |parameter: &Parameter| {
            let text = format!("{} {}", parameter.type_name, parameter.short_name());
            text.trim().to_owned()
        };
        let listed: Vec<_> = self.parameters.iter().map(declared).collect();
        format!("the kernel is {}({})", self.name, listed.join(", "))
    }
}

/// What the driver says of one kernel's groups.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct KernelLimits {
    pub max_group_size: u64,
    pub preferred_multiple: u64,
    /// The kernel's `reqd_work_group_size`.
    pub required: Option<Shape>,
    /// In bytes, without `local` arguments.
    pub own_local_memory: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    Value,
    /// A pointer to global or constant memory.
    Buffer,
    Local,
    Image,
    Sampler,
    Pipe,
    /// A device-side queue.
    Queue,
    /// The driver does not tell.
    Unknown,
}

impl ParameterKind {
    /// The kind for a type that drivers describe as a value, though it is an object of theirs.
    pub fn of_opaque_type(name: &str) -> Option<Self> {
        match name {
            "sampler_t" => Some(ParameterKind::Sampler),
            "queue_t" => Some(ParameterKind::Queue),
            _ => None,
        }
    }
}

/// One parameter of a kernel. It prints as ``argument 0 (`out`)``.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub index: usize,
    /// Empty if the driver does not tell.
    pub name: String,
    /// As the source spells it, without qualifiers. Empty if the driver does not tell.
    pub type_name: String,
    pub kind: ParameterKind,
    /// Whether it points to `const` or `constant` memory, or is a read-only image.
    pub is_read_only: bool,
    /// Whether it is a `read_write` image.
    pub is_read_write: bool,
    /// Whether it points to `constant` memory.
    pub is_constant: bool,
}

const BUFFER_IMAGE: &str = "image1d_buffer_t";

/// OpenCL C's image types, each with the kind of image that kernlit makes for it, if any.
const IMAGE_TYPES: [(&str, Option<ImageKind>); 12] = [
    ("image1d_t", Some(ImageKind::Line)),
    ("image2d_t", Some(ImageKind::Plane)),
    ("image3d_t", Some(ImageKind::Volume)),
    ("image1d_array_t", Some(ImageKind::LineArray)),
    ("image2d_array_t", Some(ImageKind::PlaneArray)),
    ("image2d_depth_t", Some(ImageKind::Plane)),
    ("image2d_array_depth_t", Some(ImageKind::PlaneArray)),
    (BUFFER_IMAGE, Some(ImageKind::Line)),
    ("image2d_msaa_t", None),
    ("image2d_array_msaa_t", None),
    ("image2d_msaa_depth_t", None),
    ("image2d_array_msaa_depth_t", None),
];

impl Parameter {
    /// The name that expressions know it by.
    pub fn short_name(&self) -> String {
        if self.name.is_empty() {
            format!("arg{}", self.index)
        } else {
            self.name.clone()
        }
    }

    /// The names of all of OpenCL C's image types.
    pub fn image_types() -> impl Iterator<Item = &'static str> {
        IMAGE_TYPES.iter().map(|&(name, _)| name)
    }

    /// The kind of image, unless the type is a typedef or one that kernlit cannot make.
    pub fn image_kind(&self) -> Option<ImageKind> {
        let found = IMAGE_TYPES.iter().find(|(name, _)| *name == self.type_name);
        found?.1
    }

    /// Whether its image must be made from a buffer.
    pub fn is_buffer_image(&self) -> bool {
        self.type_name == BUFFER_IMAGE
    }

    pub fn is_depth_image(&self) -> bool {
        self.image_kind().is_some() && self.type_name.ends_with("_depth_t")
    }

    /// Whether it is an image whose type has a name of the program's own.
    pub fn is_image_typedef(&self) -> bool {
        self.kind == ParameterKind::Image && !Self::image_types().any(|name| name == self.type_name)
    }

    /// What the parameter takes, if that is something that no header can describe.
    pub fn takes_what_cannot_be_made(&self) -> Option<String> {
        match self.kind {
            ParameterKind::Pipe => Some("a pipe".into()),
            ParameterKind::Queue => Some("a device queue".into()),
            ParameterKind::Image if !self.is_image_typedef() && self.image_kind().is_none() => {
                Some(format!("an `{}`", self.type_name))
            }
            _ => None,
        }
    }

    /// The parameter as if the source had written `meaning` in place of its typedef.
    pub fn with_type(&self, meaning: &str) -> Parameter {
        Parameter {
            type_name: meaning.into(),
            kind: ParameterKind::of_opaque_type(meaning).unwrap_or(self.kind),
            ..self.clone()
        }
    }

    /// The name of the type, or of the type pointed to.
    pub fn element_type_name(&self) -> &str {
        self.type_name.trim_end_matches(['*', ' '])
    }

    /// The type, or the type pointed to, unless it is a typedef or a struct.
    pub fn built_in_type(&self) -> Option<Type> {
        let name = self.element_type_name().replace("unsigned ", "u");
        // Headers take types in any letter case, but a typedef called `FLOAT` may be anything.
        Type::built_in(&name).filter(|ty| ty.to_string() == name)
    }

    /// The mistake of giving this parameter a value of type `given`. `wanted` is its own size.
    pub fn wrong_size(&self, span: Span, given: &Type, wanted: Option<u64>) -> Diagnostic {
        let wanted = wanted.map_or("another size".into(), |bytes| bytes.to_string());
        let message = format!(
            "{given} has {} bytes, but `{}`, the type of {self}, has {wanted}",
            given.size(),
            self.type_name
        );
        match given {
            Type::Struct(layout) => Diagnostic::new(span, message).help(layout.describe_layout()),
            _ => Diagnostic::new(span, message),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        if !self.name.is_empty() {
            write!(f, " (`{}`)", self.name)?;
        }
        Ok(())
    }
}

/// What the compiler says that a typedef or a struct is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TypeFacts {
    /// A typedef of the built-in type with this name, which may be a sampler, a queue or an image.
    Alias(String),
    /// Anything else, of which only the size and the alignment are known.
    Opaque { bytes: u64, align: u64 },
}

/// All kernels of a program, from which `kernlit new` writes a test.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Description {
    pub kernels: Vec<Signature>,
    /// The typedefs and structs among the parameters, by name.
    pub types: BTreeMap<String, TypeFacts>,
    /// Those of `types` that the key `structs` can take from the source, with all of their values.
    pub structs: BTreeMap<String, Vec<StructValue>>,
}

impl Description {
    /// The size of a struct among the parameters.
    pub fn size_of(&self, type_name: &str) -> Option<u64> {
        match self.types.get(type_name)? {
            TypeFacts::Opaque { bytes, .. } => Some(*bytes),
            TypeFacts::Alias(_) => None,
        }
    }

    /// The parameter as if the source had not used a typedef for a built-in type.
    pub fn without_typedef(&self, parameter: &Parameter) -> Parameter {
        match self.types.get(parameter.element_type_name()) {
            Some(TypeFacts::Alias(name)) => parameter.with_type(name),
            _ => parameter.clone(),
        }
    }
}

/// One scalar of a struct, at any depth.
#[derive(Debug, Serialize, Deserialize)]
pub struct StructValue {
    /// Such as `.size[1].x`.
    pub path: String,
    pub offset: usize,
    pub scalar: Scalar,
}

/// `struct particle` is `particle` to a header.
pub fn without_tag(type_name: &str) -> &str {
    type_name.rsplit(' ').next().unwrap_or(type_name)
}
