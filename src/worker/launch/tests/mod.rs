//! Resolves and checks launches without a device. A closure stands in for the kernel.

mod checking;
mod resolving;

use super::resolve::{CaseContext, CasePlan, FieldFacts, LocalArgument, ProgramFacts};
use super::types::{Resolved, Turn};
use crate::common::model::{
    DeviceFacts, DriverFailure, Finding, KernelLimits, Parameter, ParameterKind, Point, Signature,
    TypeFacts,
};
use kernlit_parser::{Case, FileKind, ImageSpec, Source, TestFile};
use std::path::Path;
use std::rc::Rc;

/// A program whose kernels `k` and `other` have the same parameters.
struct FakeProgram {
    names: Vec<String>,
    parameters: Vec<Parameter>,
    limits: KernelLimits,
}

impl ProgramFacts for FakeProgram {
    fn kernel_names(&self) -> &[String] {
        &self.names
    }

    fn signature(&self, kernel: &str) -> Result<Rc<Signature>, DriverFailure> {
        if !self.names.iter().any(|name| name == kernel) {
            return Err(refusal());
        }
        Ok(Rc::new(Signature {
            name: kernel.into(),
            parameters: self.parameters.clone(),
            limits: self.limits,
        }))
    }

    fn type_facts(&self, _: &str) -> Option<TypeFacts> {
        None
    }

    fn image_type(&self, _: &str) -> Option<String> {
        None
    }

    fn field_facts(&self, _: &str, _: &str) -> Option<FieldFacts> {
        None
    }

    fn has_non_uniform_groups(&self) -> bool {
        false
    }

    fn local_memory(&self, _: &str, arguments: &[LocalArgument]) -> Option<u64> {
        Some(arguments.iter().map(|argument| argument.bytes as u64).sum())
    }

    fn supports_image(&self, _: &ImageSpec, _: bool) -> bool {
        false
    }

    fn supports_read_write_image(&self, _: &ImageSpec) -> bool {
        false
    }

    fn may_compute_in_half(&self) -> bool {
        false
    }
}

fn refusal() -> DriverFailure {
    DriverFailure {
        text: "refused".into(),
        is_refusal: true,
    }
}

/// One case, and all that resolving it needs.
struct Fixture {
    file: TestFile,
    program: FakeProgram,
    device: DeviceFacts,
    point: Point,
}

impl Fixture {
    /// `parameters` are as in `int* out, local int* tile, int n`. `case` is the body of a `[test]`.
    fn new(parameters: &str, case: &str) -> Self {
        let text = format!("/*!\n[config]\nkernel_name: k\n[test]\n{case}\n!*/");
        let file = kernlit_parser::parse(&Source::new(text), FileKind::Source).unwrap();
        Fixture {
            file,
            program: FakeProgram {
                names: vec!["k".into(), "other".into()],
                parameters: parameters.split(", ").enumerate().map(parameter).collect(),
                limits: KernelLimits {
                    max_group_size: 32,
                    preferred_multiple: 8,
                    required: None,
                    own_local_memory: 0,
                },
            },
            device: DeviceFacts {
                max_group_size: 64,
                max_item_sizes: [64; 3],
                local_memory: 1 << 10,
                global_memory: 1 << 20,
                max_allocation: 1 << 19,
                ..Default::default()
            },
            point: Point::default(),
        }
    }

    fn case(&self) -> &Case {
        &self.file.variants[0].cases[0]
    }

    fn context(&self) -> CaseContext<'_> {
        CaseContext {
            case: self.case(),
            point: &self.point,
            device: &self.device,
            programs: vec![&self.program as &dyn ProgramFacts; self.case().launches.len()].leak(),
            folder: Path::new("."),
        }
    }

    fn plan(&self) -> Result<CasePlan<'_>, Finding> {
        CasePlan::new(self.context())
    }

    /// The first launch, resolved.
    fn resolved(&self) -> Resolved<'_> {
        let no_named_buffers = |_| unreachable!();
        let plan = self.plan().unwrap();
        plan.resolve(Turn::only(0), &no_named_buffers).unwrap()
    }
}

fn parameter((index, declaration): (usize, &str)) -> Parameter {
    let (type_name, name) = declaration.rsplit_once(' ').unwrap();
    let kind = if type_name.starts_with("local ") {
        ParameterKind::Local
    } else if type_name.ends_with('*') {
        ParameterKind::Buffer
    } else {
        ParameterKind::Value
    };
    Parameter {
        index,
        name: name.into(),
        type_name: type_name.trim_start_matches("local ").into(),
        kind,
        is_read_only: false,
        is_read_write: false,
        is_constant: false,
    }
}

fn bytes_of(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|it| it.to_ne_bytes()).collect()
}
