//! The environment variables through which drivers change what they do.
//!
//! Drivers gain variables with each release, so a variable counts by the start of its name, unless
//! it is known to change no result. Such a name may also be that of somebody's secret, so reports
//! give a value only if it is known to be none.

use crate::common::model::{DeviceFacts, DeviceKind};
use crate::common::sys::{self, Environment};

/// Drivers add the value of each to the options of every build, and do not say so.
const BUILD_OPTIONS: [&str; 6] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
];

/// The drivers of one maker. Here and below, a name that ends in `*` stands for all that start so.
struct Family {
    /// One of these is in the name of its platform or its GPU, in lower case.
    marks: &'static [&'static str],
    variables: &'static [&'static str],
}

#[rustfmt::skip]
const FAMILIES: [Family; 9] = [
    Family { marks: &["portable computing language"], variables: &["POCL_*"] },
    Family { marks: &["oclgrind"], variables: &["OCLGRIND_*"] },
    Family { marks: &["nvidia"], variables: &["CUDA_*", "__NV_*", "NVVM_*", "LIBNVVM_*"] },
    Family {
        marks: &["amd"],
        variables: &[
            "AMD_*", "GPU_*", "HSA_*", "ROC_*", "ROCR_*", "PAL_*", "OCL_*", "DEBUG_CLR_*",
        ],
    },
    // The runtime for CPUs, and then that for GPUs with its compiler.
    Family {
        marks: &["intel"],
        variables: &[
            "CL_CONFIG_*", "VOLCANO_*", "DPCPP_CPU_*", "SYCL_CPU_*",
            "NEO*", "IGC_*", "ZE_*", "ZEX_*", "OverrideDefaultFP64Settings",
        ],
    },
    // Mesa's two front ends share their compiler and their back ends.
    Family {
        marks: &["rusticl", "clover"],
        variables: &[
            "RUSTICL_*", "CLOVER_*", "CLC_*", "MESA_*", "NIR_*", "GALLIUM_*", "GALLIVM_*", "LP_*",
            "AMD_*", "ACO_*", "RADEON_*", "R600_*", "INTEL_*", "IRIS_*", "NOUVEAU_*", "NV50_*",
            "ZINK_*", "PAN_*", "FD_*", "IR3_*", "ASAHI_*", "AGX_*", "V3D_*", "ETNA_*",
        ],
    },
    Family {
        marks: &["clvk"],
        variables: &["CLVK_*", "VK_*", "MESA_*", "NIR_*", "RADV_*", "ACO_*", "ANV_*", "LP_*"],
    },
    Family { marks: &["arm platform"], variables: &["MALI_*"] },
    Family { marks: &["apple"], variables: &["CL_*"] },
];

/// The loader puts these layers in front of any driver.
const LAYERS: &str = "OPENCL_LAYERS";

/// With this set, Intel's GPU runtime reads hundreds of variables that are named in the same style.
const INTEL_DEBUG_KEYS: &str = "NEOReadDebugKeys";

/// These change no result, and often differ between the machines of one run.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    // Caches.
    "POCL_CACHE_DIR", "POCL_KERNEL_CACHE", "CUDA_CACHE_*", "AMD_COMGR_CACHE*", "NEO_CACHE_*",
    "MESA_SHADER_CACHE_*", "MESA_GLSL_CACHE_*", "MESA_DISK_CACHE_*", "CLVK_CACHE_DIR",
    // The choice of a device, which results name anyway.
    "OCL_ICD_*", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL", "AMD_VISIBLE_DEVICES", "ZE_AFFINITY_MASK", "RUSTICL_ENABLE",
    // What installers, containers and schedulers set for other programs than the driver.
    "CUDA_HOME", "CUDA_ROOT", "CUDA_PATH*", "CUDA_VERSION", "CUDA_DRIVER_VERSION", "HSA_PATH",
    "CUDA_MPS_PIPE_DIRECTORY", "CUDA_MPS_LOG_DIRECTORY", "INTEL_LICENSE_FILE",
    // kernlit sets this one itself.
    super::nvidia::ONE_CONNECTION.0,
];

/// The values of these are modes, sizes or options, which a report may give.
#[rustfmt::skip]
const PUBLIC: &[&str] = &[
    "POCL_DEVICES", "POCL_WORK_GROUP_*", "POCL_MAX_*", "POCL_CPU_*", "POCL_VECTORIZER_*",
    "POCL_LLVM_CPU_NAME", "POCL_KERNELLIB_NAME", "POCL_MEMORY_LIMIT", "POCL_DEBUG",
    "OCLGRIND_MAX_*", "CUDA_MODULE_LOADING", "HSA_OVERRIDE_GFX_VERSION", "GPU_MAX_*",
    "CL_CONFIG_CPU_*", "IGC_ForceOCLSIMDWidth", "RUSTICL_FEATURES", "RUSTICL_DEBUG",
    "RUSTICL_CL_VERSION", "RUSTICL_DEVICE_TYPE", "LP_NUM_THREADS", "LP_NATIVE_VECTOR_WIDTH",
    "GALLIVM_PERF", "AMD_DEBUG", "INTEL_DEBUG", "NIR_DEBUG",
];

/// Even a public variable is not shown if it has one of these, as `-DAPI_KEY=...` does.
const SIGNS_OF_A_SECRET: [&str; 7] = [
    "key",
    "token",
    "secret",
    "pass",
    "pwd",
    "credential",
    "auth",
];

/// A variable that is set.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable {
    name: String,
    value: String,
}

impl Variable {
    /// `NAME=VALUE`, which may go into a digest but not into a report.
    pub fn assignment(&self) -> String {
        format!("{}={}", self.name, sys::shell_quoted(&self.value))
    }

    /// What a report says of it.
    pub fn shown(&self) -> String {
        let is_switch = ["", "0", "1", "true", "false"].contains(&&*self.value.to_lowercase());
        let text = self.assignment().to_lowercase();
        let is_public = (self.is_in(PUBLIC) || self.is_in(&BUILD_OPTIONS))
            && !SIGNS_OF_A_SECRET.iter().any(|sign| text.contains(sign));
        if is_switch || is_public {
            self.assignment()
        } else {
            format!("{}=<hidden>", self.name)
        }
    }

    /// Windows ignores the case of a name.
    fn is_in(&self, names: &[&str]) -> bool {
        names.iter().any(|name| match name.strip_suffix('*') {
            Some(start) => self.name.to_uppercase().starts_with(start),
            None => self.name.eq_ignore_ascii_case(name),
        })
    }

    /// Whether it has a name such as `EnableDirectSubmission`.
    fn is_in_camel_case(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
            && self.name.contains(char::is_lowercase)
            && self.name.chars().all(char::is_alphanumeric)
    }
}

/// All of this process's variables, in the order of their names.
fn environment() -> Vec<Variable> {
    let mut all = Vec::from_iter(std::env::vars_os().map(|(name, value)| Variable {
        name: name.to_string_lossy().into(),
        value: value.to_string_lossy().into(),
    }));
    all.sort();
    all
}

/// The variables that add options to a build on any driver.
pub fn build_option_variables() -> Vec<Variable> {
    let mut all = environment();
    all.retain(|variable| variable.is_in(&BUILD_OPTIONS) && !variable.value.is_empty());
    all
}

/// The options that those variables may add to a build.
pub fn added_build_options() -> String {
    let variables = build_option_variables().into_iter();
    variables.map(|variable| variable.value + " ").collect()
}

/// The other variables that may change a result on this device. The driver never sees the user's
/// value of one that its workers have `overridden`.
pub fn driver_variables(facts: &DeviceFacts, overridden: &Environment) -> Vec<Variable> {
    let mut variables = environment();
    variables.retain(|variable| overridden.iter().all(|(name, _)| *name != *variable.name));
    read_by(facts, variables)
}

/// Whether the name is like those that the device's driver or the loader reads.
pub fn is_known_to_driver(facts: &DeviceFacts, name: &str) -> bool {
    let (name, value) = (name.into(), String::new());
    let variable = Variable { name, value };
    let mut families = families_of(facts).into_iter();
    families.any(|family| variable.is_in(family.variables))
        || variable.is_in(&[LAYERS, "OCL_ICD_*", "LD_*", "DYLD_*"])
        || variable.is_in_camel_case()
}

fn read_by(facts: &DeviceFacts, mut variables: Vec<Variable>) -> Vec<Variable> {
    let families = families_of(facts);
    let is_read = |variable: &Variable| {
        variable.is_in(&[LAYERS])
            || families
                .iter()
                .any(|family| variable.is_in(family.variables))
    };
    let has_debug_keys = variables
        .iter()
        .any(|variable| variable.is_in(&[INTEL_DEBUG_KEYS]) && is_read(variable));
    variables.retain(|variable| {
        (is_read(variable) || (has_debug_keys && variable.is_in_camel_case()))
            && !variable.is_in(HARMLESS)
            && !variable.is_in(&BUILD_OPTIONS)
    });
    variables
}

/// PoCL reaches a GPU through its maker's driver, so a device can have two families. An unknown
/// driver may be built on any of them.
fn families_of(facts: &DeviceFacts) -> Vec<&'static Family> {
    let mut names = facts.platform.to_lowercase();
    if facts.kind != DeviceKind::Cpu {
        names += &facts.name.to_lowercase();
    }
    let is_named = |family: &&Family| family.marks.iter().any(|mark| names.contains(mark));
    let named = Vec::from_iter(FAMILIES.iter().filter(is_named));
    if named.is_empty() {
        FAMILIES.iter().collect()
    } else {
        named
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DeviceKind::{Cpu, Gpu};

    fn variable(name: &str, value: &str) -> Variable {
        let (name, value) = (name.into(), value.into());
        Variable { name, value }
    }

    #[test]
    fn a_device_counts_the_variables_of_its_own_driver() {
        let set = "PATH POCL_AFFINITY POCL_CACHE_DIR CUDA_FORCE_PTX_JIT CUDA_VISIBLE_DEVICES HSA_XNACK \
            OCL_ICD_VENDORS ROCR_VISIBLE_DEVICES LP_PERF RUSTICL_ENABLE CL_CONFIG_USE_VECTORIZER \
            NEOReadDebugKeys EnableBlitter NEO_CACHE_DIR OCLGRIND_QUICK POCL_EXTRA_BUILD_FLAGS";
        let pocl = "Portable Computing Language";
        let intel = "CL_CONFIG_USE_VECTORIZER NEOReadDebugKeys EnableBlitter";
        let all =
            format!("POCL_AFFINITY CUDA_FORCE_PTX_JIT HSA_XNACK LP_PERF {intel} OCLGRIND_QUICK");
        for (platform, name, kind, wanted) in [
            (pocl, "cpu-Intel(R) Xeon", Cpu, "POCL_AFFINITY"),
            (pocl, "NVIDIA H100", Gpu, "POCL_AFFINITY CUDA_FORCE_PTX_JIT"),
            ("NVIDIA CUDA", "Tesla T4", Gpu, "CUDA_FORCE_PTX_JIT"),
            (
                "AMD Accelerated Parallel Processing",
                "gfx90a",
                Gpu,
                "HSA_XNACK",
            ),
            ("rusticl", "llvmpipe", Cpu, "LP_PERF"),
            ("Intel(R) OpenCL", "AMD EPYC", Cpu, intel),
            ("Intel(R) OpenCL Graphics", "Arc", Gpu, intel),
            ("Oclgrind", "Oclgrind Simulator", Gpu, "OCLGRIND_QUICK"),
            ("Unheard of", "Card", Gpu, &all),
        ] {
            let facts = DeviceFacts {
                platform: platform.into(),
                name: name.into(),
                kind,
                ..Default::default()
            };
            let set = set.split(' ').map(|name| variable(name, "1")).collect();
            let names = Vec::from_iter(read_by(&facts, set).into_iter().map(|read| read.name));
            assert_eq!(names.join(" "), wanted, "{platform}");
        }
    }

    #[test]
    fn only_a_value_that_is_known_to_be_no_secret_is_shown() {
        for (name, value, shown) in [
            ("POCL_WORK_GROUP_METHOD", "cbs", "cbs"),
            ("NEOReadDebugKeys", "1", "1"),
            ("POCL_EXTRA_BUILD_FLAGS", "-DA", "-DA"),
            ("POCL_EXTRA_BUILD_FLAGS", "-DApiKey=7", "<hidden>"),
            ("POCL_REMOTE0_PARAMETERS", "me:word@host", "<hidden>"),
            ("GPU_MAX_TOKEN", "word", "<hidden>"),
            ("AMD_PIN", "1234", "<hidden>"),
        ] {
            assert_eq!(variable(name, value).shown(), format!("{name}={shown}"));
        }
    }
}
