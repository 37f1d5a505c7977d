//! A program that has been built, and what the driver tells of it.
//!
//! Each question goes to the driver once, however many cases ask it.

use super::build::Recipe;
use super::types;
use crate::common::model::{
    Description, DriverFailure, ParameterKind, ProgramChoice, Signature, TypeFacts,
};
use crate::worker::opencl::{KernelArgument, Program};
use crate::worker::trial::resolve::{LocalArgument, ProgramFacts};
use crate::worker::trial::run::OpenDevice;
use kernlit_parser::ImageSpec;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

pub struct BuiltProgram {
    pub device: Rc<OpenDevice>,
    pub choice: ProgramChoice,
    pub program: Program,
    pub(super) recipe: Recipe,
    /// A program with the same parameters, if `program` could not be built to describe them.
    stand_in: Option<Program>,
    kernel_names: OnceCell<Vec<String>>,
    signatures: RefCell<HashMap<String, Rc<Signature>>>,
    types: RefCell<HashMap<String, Option<TypeFacts>>>,
}

impl BuiltProgram {
    pub(super) fn new(
        device: Rc<OpenDevice>,
        choice: ProgramChoice,
        recipe: Recipe,
        program: Program,
        stand_in: Option<Program>,
    ) -> Self {
        BuiltProgram {
            device,
            choice,
            program,
            recipe,
            stand_in,
            kernel_names: OnceCell::new(),
            signatures: RefCell::default(),
            types: RefCell::default(),
        }
    }

    /// Every kernel, and the typedefs and structs among their parameters.
    pub fn describe(&self) -> Description {
        let mut description = Description::default();
        for name in self.kernel_names() {
            let Ok(signature) = self.signature(name) else {
                continue;
            };
            for parameter in &signature.parameters {
                use ParameterKind::{Buffer, Local, Value};
                let name = parameter.element_type_name();
                if matches!(parameter.kind, Value | Buffer | Local)
                    && parameter.built_in_type().is_none()
                    && name != "void"
                    && let Some(facts) = self.type_facts(name)
                {
                    description.types.insert(name.into(), facts);
                }
            }
            description.kernels.push(Rc::unwrap_or_clone(signature));
        }
        description
    }

    fn read_signature(&self, name: &str) -> Result<Signature, DriverFailure> {
        let kernel = self.program.kernel(name)?;
        let mut parameters = kernel.parameters()?;
        // In the stand-in, a kernel without parameters has gained one.
        if let Some(stand_in) = &self.stand_in
            && let Ok(described) = stand_in.kernel(name).and_then(|it| it.parameters())
            && described.len() == parameters.len()
        {
            parameters = described;
        }
        Ok(Signature {
            name: name.into(),
            parameters,
            limits: kernel.limits(),
        })
    }
}

impl ProgramFacts for BuiltProgram {
    fn kernel_names(&self) -> &[String] {
        self.kernel_names
            .get_or_init(|| self.program.kernel_names())
    }

    fn signature(&self, kernel: &str) -> Result<Rc<Signature>, DriverFailure> {
        if let Some(known) = self.signatures.borrow().get(kernel) {
            return Ok(known.clone());
        }
        let signature = Rc::new(self.read_signature(kernel)?);
        let mut known = self.signatures.borrow_mut();
        known.insert(kernel.into(), signature.clone());
        Ok(signature)
    }

    fn type_facts(&self, name: &str) -> Option<TypeFacts> {
        let ask = || types::ask_compiler(&self.device, &self.recipe, name);
        let mut known = self.types.borrow_mut();
        known.entry(name.into()).or_insert_with(ask).clone()
    }

    fn has_non_uniform_groups(&self) -> bool {
        self.recipe.has_non_uniform_groups
    }

    fn local_memory(&self, kernel: &str, arguments: &[LocalArgument]) -> Option<u64> {
        // Some drivers never lower their figure for a kernel object, so each question gets its own.
        let kernel = self.program.kernel(kernel).ok()?;
        for &LocalArgument { index, bytes } in arguments {
            let bytes = bytes.try_into().ok()?;
            kernel.set(index, KernelArgument::Local(bytes)).ok()?;
        }
        Some(kernel.local_memory())
    }

    fn supports_image(&self, spec: &ImageSpec, is_written: bool) -> bool {
        self.device.context.supports_image(spec, is_written)
    }
}
