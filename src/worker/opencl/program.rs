//! Programs and kernels.
//!
//! Names go in and come out as the source spells them, whatever the driver makes of them.

use super::{Answer, Context, DriverError, Handle, MemoryObject, Result, Sampler, named};
use crate::common::model::{KernelLimits, Parameter, ParameterKind};
use crate::common::quirks::pocl;
use opencl3::error_codes::{CL_INVALID_BUILD_OPTIONS, CL_INVALID_KERNEL_NAME};
use opencl3::kernel::*;
use opencl3::program::*;
use std::ffi::{CString, c_void};
use std::ptr;

/// What a program is made from.
pub enum ProgramInput {
    Source(String),
    Binary(Vec<u8>),
    /// SPIR-V.
    Il(Vec<u8>),
}

pub struct Program {
    handle: Handle,
    device: *mut c_void,
}

pub struct Kernel {
    pub(super) handle: Handle,
    device: *mut c_void,
}

pub enum KernelArgument<'a> {
    Bytes(&'a [u8]),
    Memory(&'a MemoryObject),
    Null,
    /// So many bytes of local memory.
    Local(u64),
    Sampler(&'a Sampler),
}

impl DriverError {
    /// Whether a build ended at its options. Some drivers give another code for that.
    pub fn is_refused_option(self) -> bool {
        self.code == CL_INVALID_BUILD_OPTIONS
    }
}

impl Context {
    pub fn program(&self, input: &ProgramInput) -> Result<Program> {
        let context = self.context.raw;
        let (call, made) = match input {
            // opencl3 passes only one string soundly, and an empty one crashes drivers.
            ProgramInput::Source(text) => (
                "clCreateProgramWithSource",
                create_program_with_source(context, &[&format!("{text}\n")]),
            ),
            // SAFETY: the context holds the device.
            ProgramInput::Binary(bytes) => ("clCreateProgramWithBinary", unsafe {
                create_program_with_binary(context, &[self.device], &[bytes])
            }),
            ProgramInput::Il(bytes) => (
                "clCreateProgramWithIL",
                create_program_with_il(context, bytes),
            ),
        };
        Ok(Program {
            handle: Handle::new(call, made, release_program)?,
            device: self.device,
        })
    }

    /// Builds one of kernlit's own kernels.
    pub fn own_kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        log::debug!("builds kernlit's own kernel `{name}`");
        let program = self.program(&ProgramInput::Source(source.into()))?;
        program.build("")?;
        program.kernel(name)
    }
}

impl Program {
    pub fn build(&self, options: &str) -> Result<()> {
        log::debug!("calls the compiler with the options `{}`", options.trim());
        let (program, devices) = (self.handle.raw, &[self.device]);
        let built = CString::new(options)
            .map_err(|_| CL_INVALID_BUILD_OPTIONS)
            .and_then(|text| build_program(program, devices, &text, None, ptr::null_mut()));
        named("clBuildProgram", built).inspect_err(|error| log::debug!("{error}"))
    }

    fn ask_of_build(&self, name: u32) -> Answer {
        Answer::of(get_program_build_data(self.handle.raw, self.device, name))
    }

    pub fn log(&self) -> String {
        self.ask_of_build(CL_PROGRAM_BUILD_LOG).text()
    }

    /// What the driver compiled it to. It is empty if the driver does not tell.
    pub fn binary(&self) -> Vec<u8> {
        let answer = get_program_info(self.handle.raw, CL_PROGRAM_BINARIES);
        let binaries = answer.map(Vec::<Vec<u8>>::from).unwrap_or_default();
        binaries.into_iter().next().unwrap_or_default()
    }

    /// The bytes of its variables in global memory. It is 0 below OpenCL 2.0, which has none.
    pub fn variable_bytes(&self) -> u64 {
        let name = CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;
        self.ask_of_build(name).number()
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let Ok(count) = get_program_data(self.handle.raw, CL_PROGRAM_NUM_KERNELS) else {
            return self.names_of_all_kernel_objects();
        };
        // The names are not to be trusted then: see `quirks::pocl`.
        if Answer(count).number() == 0 {
            return Vec::new();
        }
        let list = Answer::of(get_program_data(self.handle.raw, CL_PROGRAM_KERNEL_NAMES)).text();
        let names = list.split(';').filter(|name| !name.is_empty());
        names.map(|it| pocl::name_as_written(it).into()).collect()
    }

    /// OpenCL 1.1 has no query for a program's kernels.
    fn names_of_all_kernel_objects(&self) -> Vec<String> {
        let mut names = Vec::new();
        for raw in create_kernels_in_program(self.handle.raw).unwrap_or_default() {
            let release = release_kernel;
            let kernel = Handle { raw, release };
            names.push(Answer::of(get_kernel_data(kernel.raw, CL_KERNEL_FUNCTION_NAME)).text());
        }
        names
    }

    /// A new kernel object, with no argument set.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let make = |name: &str| {
            CString::new(name)
                .map_err(|_| CL_INVALID_KERNEL_NAME)
                .and_then(|name| create_kernel(self.handle.raw, &name))
        };
        let made = make(name).or_else(|code| make(&pocl::renamed(name)).map_err(|_| code));
        Ok(Kernel {
            handle: Handle::new("clCreateKernel", made, release_kernel)?,
            device: self.device,
        })
    }
}

impl Kernel {
    /// The parameters, as far as the driver tells. It always tells how many there are.
    pub fn parameters(&self) -> Result<Vec<Parameter>> {
        let answer = get_kernel_data(self.handle.raw, CL_KERNEL_NUM_ARGS);
        let count = Answer(named("clGetKernelInfo", answer)?).number() as u32;
        Ok((0..count).map(|index| self.parameter(index)).collect())
    }

    fn parameter(&self, index: u32) -> Parameter {
        let ask = |name| Answer::of(get_kernel_arg_data(self.handle.raw, index, name));
        let type_name = pocl::type_as_written(&ask(CL_KERNEL_ARG_TYPE_NAME).text());
        let access = ask(CL_KERNEL_ARG_ACCESS_QUALIFIER).number() as u32;
        let has_access =
            (CL_KERNEL_ARG_ACCESS_READ_ONLY..=CL_KERNEL_ARG_ACCESS_READ_WRITE).contains(&access);
        let space = ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER).number() as u32;
        // An image has an access qualifier, but some drivers give one to pointers as well.
        let is_image = has_access
            && !type_name.ends_with('*')
            && (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || type_name.starts_with("image"));
        let qualifiers = ask(CL_KERNEL_ARG_TYPE_QUALIFIER).number() as u32;
        let kind = match space {
            // A pipe has an access qualifier too, and the type of its packets.
            _ if qualifiers & CL_KERNEL_ARG_TYPE_PIPE != 0 => ParameterKind::Pipe,
            _ if is_image => ParameterKind::Image,
            CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => ParameterKind::Buffer,
            CL_KERNEL_ARG_ADDRESS_LOCAL => ParameterKind::Local,
            CL_KERNEL_ARG_ADDRESS_PRIVATE => ParameterKind::Value,
            _ => ParameterKind::Unknown,
        };
        let kind = ParameterKind::of_opaque_type(&type_name).unwrap_or(kind);
        let is_constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
        let is_read_only = is_constant
            || (kind == ParameterKind::Image && access == CL_KERNEL_ARG_ACCESS_READ_ONLY)
            || qualifiers & CL_KERNEL_ARG_TYPE_CONST != 0;
        Parameter {
            index: index as usize,
            name: pocl::name_as_written(&ask(CL_KERNEL_ARG_NAME).text()).into(),
            type_name,
            kind,
            is_read_only,
            is_read_write: kind == ParameterKind::Image
                && access == CL_KERNEL_ARG_ACCESS_READ_WRITE,
            is_constant: is_constant && kind == ParameterKind::Buffer,
        }
    }

    fn ask(&self, name: u32) -> Answer {
        let answer = get_kernel_work_group_data(self.handle.raw, self.device, name);
        Answer::of(answer)
    }

    pub fn limits(&self) -> KernelLimits {
        let at_least_one = |name| self.ask(name).number().max(1);
        let required = self.ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).sizes();
        KernelLimits {
            max_group_size: at_least_one(CL_KERNEL_WORK_GROUP_SIZE),
            preferred_multiple: at_least_one(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
            required: (!required.contains(&0)).then_some(required),
            own_local_memory: self.local_memory(),
        }
    }

    /// In bytes, with the `local` arguments that are set.
    pub fn local_memory(&self) -> u64 {
        self.ask(CL_KERNEL_LOCAL_MEM_SIZE).number()
    }

    pub fn set(&self, index: usize, argument: KernelArgument) -> Result<()> {
        let handle = match argument {
            KernelArgument::Memory(object) => object.handle.raw,
            KernelArgument::Sampler(sampler) => sampler.0.raw,
            _ => ptr::null_mut(),
        };
        let (size, value) = match argument {
            KernelArgument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            KernelArgument::Local(bytes) => (bytes as usize, ptr::null()),
            _ => (size_of_val(&handle), (&raw const handle).cast()),
        };
        // SAFETY: `value` is null or points to `size` live bytes, which the driver copies.
        named("clSetKernelArg", unsafe {
            set_kernel_arg(self.handle.raw, index as u32, size, value)
        })
    }
}
