//! A program that has been built, and what the driver tells of it.
//!
//! Each question goes to the driver once, however many cases ask it.

use super::build::Recipe;
use super::types::{self, KnownTypes};
use crate::common::model::{
    Description, DriverFailure, ParameterKind, Signature, TypeFacts, Warning,
};
use crate::worker::launch::resolve::{FieldFacts, LocalArgument, ProgramFacts, TypeQuestions};
use crate::worker::launch::run::OpenDevice;
use crate::worker::opencl::{KernelArgument, Program};
use clc::StructOutline;
use kernlit_parser::ImageSpec;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

pub struct BuiltProgram {
    pub device: Rc<OpenDevice>,
    pub(super) program: Rc<Program>,
    /// The undefined behaviour that the compiler has found. It goes to the cases that use it.
    pub undefined: Vec<Warning>,
    /// Whether it has variables that last from one launch to the next.
    pub has_variables: bool,
    /// Whether a run may have changed those.
    pub(super) has_run: Cell<bool>,
    pub(super) recipe: Recipe,
    /// A program with the same parameters, if `program` could not be built to describe them.
    pub(super) stand_in: Option<Program>,
    /// What `clc` has found under each name that may be a struct's.
    pub(super) outlines: RefCell<HashMap<String, Option<StructOutline>>>,
    pub(super) kernels_with_barriers: OnceCell<Vec<String>>,
    kernel_names: OnceCell<Vec<String>>,
    may_print: OnceCell<bool>,
    may_compute_in_half: OnceCell<bool>,
    signatures: RefCell<HashMap<String, Rc<Signature>>>,
    types: RefCell<KnownTypes>,
}

impl BuiltProgram {
    pub(super) fn new(device: Rc<OpenDevice>, recipe: Recipe, program: Program) -> Self {
        BuiltProgram {
            device,
            program: program.into(),
            undefined: Vec::new(),
            has_variables: false,
            has_run: Cell::new(false),
            recipe,
            stand_in: None,
            outlines: RefCell::default(),
            kernels_with_barriers: OnceCell::new(),
            kernel_names: OnceCell::new(),
            may_print: OnceCell::new(),
            may_compute_in_half: OnceCell::new(),
            signatures: RefCell::default(),
            types: RefCell::default(),
        }
    }

    /// Whether a run may leave something on standard output.
    pub fn may_print(&self) -> bool {
        *self.may_print.get_or_init(|| self.recipe.may_print())
    }

    /// Has the compiler answer these questions in one build, unless it has done so before.
    pub(super) fn learn(&self, questions: TypeQuestions) {
        let mut known = self.types.borrow_mut();
        known.learn(&self.device, &self.recipe, questions);
    }

    /// The kernels that the driver describes.
    pub(super) fn kernels(&self) -> impl Iterator<Item = Rc<Signature>> {
        let names = self.kernel_names().iter();
        names.filter_map(|name| self.signature(name).ok())
    }

    /// Every kernel, and the typedefs and structs among their parameters.
    pub fn describe(&self) -> Description {
        let mut description = Description::default();
        let mut questions = TypeQuestions::default();
        for signature in self.kernels() {
            for parameter in &signature.parameters {
                use ParameterKind::{Buffer, Local, Value};
                let name = parameter.element_type_name();
                if parameter.is_image_typedef() {
                    questions.images.insert(name.into());
                } else if matches!(parameter.kind, Value | Buffer | Local)
                    && parameter.built_in_type().is_none()
                    && name != "void"
                {
                    questions.types.insert(name.into());
                }
            }
            description.kernels.push(Rc::unwrap_or_clone(signature));
        }
        let (types, images) = (questions.types.clone(), questions.images.clone());
        self.learn(questions);
        for name in types {
            if let Some(facts) = self.type_facts(&name) {
                description.types.insert(name, facts);
            }
        }
        for name in images {
            if let Some(meaning) = self.image_type(&name) {
                description.types.insert(name, TypeFacts::Alias(meaning));
            }
        }
        description
    }

    fn read_signature(&self, name: &str) -> Result<Signature, DriverFailure> {
        let kernel = self.program.kernel(name)?;
        let mut parameters = kernel.parameters()?;
        // In the stand-in, a kernel without parameters has gained one.
        if let Some(stand_in) = &self.stand_in
            && let Ok(described) = stand_in.kernel(name).and_then(|kernel| kernel.parameters())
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
        self.learn(TypeQuestions {
            types: [name.into()].into(),
            ..Default::default()
        });
        self.types.borrow().types.get(name)?.clone()
    }

    fn image_type(&self, name: &str) -> Option<String> {
        self.learn(TypeQuestions {
            images: [name.into()].into(),
            ..Default::default()
        });
        self.types.borrow().images.get(name)?.clone()
    }

    fn field_facts(&self, name: &str, path: &str) -> Option<FieldFacts> {
        let field = (name.to_owned(), path.to_owned());
        self.types.borrow().fields.get(&field)?.clone()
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

    fn supports_read_write_image(&self, spec: &ImageSpec) -> bool {
        self.device.context.supports_read_write_image(spec)
    }

    fn may_compute_in_half(&self) -> bool {
        let ask = || types::may_compute_in_half(&self.device, &self.recipe);
        *self.may_compute_in_half.get_or_init(ask)
    }
}
