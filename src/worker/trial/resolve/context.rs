//! All that resolving a case may look at.
//!
//! It is read-only, and holds no handle of a driver.

use crate::common::model::{
    DeviceFacts, DriverFailure, Finding, Goal, Point, Signature, TypeFacts,
};
use kernlit_parser::{Case, ImageSpec};
use std::path::Path;
use std::rc::Rc;

/// One case, at one point, on one program and device.
#[derive(Clone, Copy)]
pub struct CaseContext<'a> {
    pub case: &'a Case,
    pub point: &'a Point,
    pub goal: Goal,
    pub device: &'a DeviceFacts,
    pub program: &'a dyn ProgramFacts,
    /// The test file's folder, from which data files count.
    pub folder: &'a Path,
}

/// The questions about a built program that only its driver can answer.
pub trait ProgramFacts {
    fn kernel_names(&self) -> &[String];

    fn signature(&self, kernel: &str) -> Result<Rc<Signature>, DriverFailure>;

    /// What a typedef or a struct is, if the compiler will say. Asking costs a build.
    fn type_facts(&self, name: &str) -> Option<TypeFacts>;

    /// Whether the program was built so that its groups need not divide the global size.
    fn has_non_uniform_groups(&self) -> bool;

    /// The bytes of local memory that `kernel` needs with these arguments, padding included.
    fn local_memory(&self, kernel: &str, arguments: &[LocalArgument]) -> Option<u64>;

    fn supports_image(&self, spec: &ImageSpec, is_written: bool) -> bool;
}

/// The local memory that the parameter with this index is given.
#[derive(Clone, Copy)]
pub struct LocalArgument {
    pub index: usize,
    pub bytes: u128,
}

/// Gives the bytes that the named buffer with this index holds now.
pub type ReadNamed<'a> = &'a dyn Fn(usize) -> Result<Vec<u8>, Finding>;
