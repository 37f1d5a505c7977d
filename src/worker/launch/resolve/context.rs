//! All that resolving a case may look at.
//!
//! It is read-only, and holds no handle of a driver.

use crate::common::model::{DeviceFacts, DriverFailure, Finding, Point, Signature, TypeFacts};
use kernlit_parser::{Case, ImageSpec, Type};
use std::path::Path;
use std::rc::Rc;

/// One case, at one point, on one device.
#[derive(Clone, Copy)]
pub struct CaseContext<'a> {
    pub case: &'a Case,
    pub point: &'a Point,
    pub device: &'a DeviceFacts,
    /// The program of each launch.
    pub programs: &'a [&'a dyn ProgramFacts],
    /// The test file's folder, from which data files count.
    pub folder: &'a Path,
}

/// The questions about a built program that only its driver can answer.
pub trait ProgramFacts {
    fn kernel_names(&self) -> &[String];

    fn signature(&self, kernel: &str) -> Result<Rc<Signature>, DriverFailure>;

    /// What a typedef or a struct is, if the compiler will say. Asking costs a build.
    fn type_facts(&self, name: &str) -> Option<TypeFacts>;

    /// The image type that a typedef stands for, if the compiler will say. Asking costs a build.
    fn image_type(&self, name: &str) -> Option<String>;

    /// The field of the struct `name` that C reaches by `path`, as in `corners[0].x`.
    ///
    /// It is `None` if the struct has no such field, or if the field was not among the
    /// [`TypeQuestions`](super::TypeQuestions) that followed the build.
    fn field_facts(&self, name: &str, path: &str) -> Option<FieldFacts>;

    /// Whether the program was built so that its groups need not divide the global size.
    fn has_non_uniform_groups(&self) -> bool;

    /// The bytes of local memory that `kernel` needs with these arguments, padding included.
    fn local_memory(&self, kernel: &str, arguments: &[LocalArgument]) -> Option<u64>;

    fn supports_image(&self, spec: &ImageSpec, is_written: bool) -> bool;

    /// Whether one kernel may both read and write such an image, which fewer formats allow.
    fn supports_read_write_image(&self, spec: &ImageSpec) -> bool;

    /// It is false if the program only loads and stores halves. Asking costs a build.
    fn may_compute_in_half(&self) -> bool;
}

/// What the compiler says of one field of a struct.
#[derive(Clone)]
pub struct FieldFacts {
    /// In bytes, from the start of the outermost struct.
    pub offset: u64,
    pub bytes: u64,
    /// Its type, if that is a scalar or a vector.
    pub ty: Option<Type>,
}

/// The local memory that the parameter with this index is given.
#[derive(Clone, Copy)]
pub struct LocalArgument {
    pub index: usize,
    pub bytes: u128,
}

/// Gives the bytes that the named buffer with this index holds now.
pub type ReadNamed<'a> = &'a dyn Fn(usize) -> Result<Vec<u8>, Finding>;
