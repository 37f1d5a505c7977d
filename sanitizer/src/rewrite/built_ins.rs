//! What each of OpenCL's own functions does with memory and with its values, going by its name.

use crate::findings::Channels;
use clc::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Barrier,
    /// `wait_group_events`.
    Wait,
    Collective(Collective),
    SubGroupBarrier,
    Fence,
    /// `vload` and `vstore`, in all their forms.
    Vector(VectorAccess),
    Atomic(AtomicAccess),
    /// It writes a second result through its last argument, as `sincos` does.
    SecondResult,
    AsyncCopy,
    ReadImage(Channels),
    WriteImage(Channels),
    /// `mul24` and `mad24`.
    NarrowProduct,
    /// `mad_hi`.
    HighProductSum,
    Clamp,
    /// It gives its argument back in another address space.
    Conversion,
    /// It takes a pointer or an image, and touches no memory through it.
    Harmless,
    Other,
}

/// It passes values between the items of a group or a sub-group, but orders no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collective {
    pub kind: CollectiveKind,
    pub is_of_sub_group: bool,
    /// Whether all of those items must call it.
    pub needs_all: bool,
    /// How many of its first arguments are the values that it passes.
    pub values: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectiveKind {
    Broadcast,
    /// Each item names another whose value it takes.
    Shuffle,
    /// A reduction, a scan, `all` or `any`.
    Combination,
}

/// How the lanes of a function's result depend on those of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneRule {
    /// Each depends on the same lane of every argument.
    Alike,
    /// Each depends on all.
    Mixed,
    /// The same, for the first three only.
    Cross,
    Select,
    Shuffle,
    /// The result has the bytes of the argument.
    Reinterpret,
}

impl LaneRule {
    pub fn of(name: &str) -> Self {
        match name.trim_start_matches("_cl_").trim_start_matches("fast_") {
            "dot" | "length" | "distance" | "normalize" | "any" | "all" => LaneRule::Mixed,
            "cross" => LaneRule::Cross,
            "select" => LaneRule::Select,
            "shuffle" | "shuffle2" => LaneRule::Shuffle,
            name if name.starts_with("as_") || name == "__builtin_astype" => LaneRule::Reinterpret,
            _ => LaneRule::Alike,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorAccess {
    pub is_store: bool,
    pub lanes: usize,
    /// Whether the address must be a multiple of the whole vector's size.
    pub is_aligned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicAccess {
    /// `atomic_init`, which is a plain write.
    Initialize,
    Load,
    Store,
    /// It returns the old value, which may never have been written.
    Exchange,
    Update,
    /// OpenCL 1's `atomic_cmpxchg`.
    CompareAndSwap,
    /// OpenCL 2's, which reads and writes the expected value through its second argument.
    CompareExchange,
}

impl BuiltIn {
    pub fn named(name: &str) -> Self {
        // PoCL's macros rename its functions, which shows where a program pastes such a name.
        let name = name.strip_prefix("_cl_").unwrap_or(name);
        match name {
            "barrier" | "work_group_barrier" => BuiltIn::Barrier,
            "wait_group_events" => BuiltIn::Wait,
            "mul24" | "mad24" => BuiltIn::NarrowProduct,
            "mad_hi" => BuiltIn::HighProductSum,
            "clamp" => BuiltIn::Clamp,
            "sub_group_barrier" => BuiltIn::SubGroupBarrier,
            "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => {
                BuiltIn::Fence
            }
            "fract" | "frexp" | "lgamma_r" | "modf" | "remquo" | "sincos" => BuiltIn::SecondResult,
            "async_work_group_copy" | "async_work_group_strided_copy" => BuiltIn::AsyncCopy,
            "to_global" | "to_local" | "to_private" => BuiltIn::Conversion,
            "printf" | "prefetch" | "get_fence" => BuiltIn::Harmless,
            _ if name.starts_with("get_image_") => BuiltIn::Harmless,
            _ => (vector_access(name).map(BuiltIn::Vector))
                .or_else(|| collective(name).map(BuiltIn::Collective))
                .or_else(|| atomic_access(name).map(BuiltIn::Atomic))
                .or_else(|| channels(name, "read_image").map(BuiltIn::ReadImage))
                .or_else(|| channels(name, "write_image").map(BuiltIn::WriteImage))
                .unwrap_or(BuiltIn::Other),
        }
    }

    /// Whether all items of a group must reach it.
    pub fn is_meeting_of_group(self) -> bool {
        match self {
            BuiltIn::Collective(own) => own.needs_all && !own.is_of_sub_group,
            other => matches!(other, BuiltIn::Barrier | BuiltIn::Wait | BuiltIn::AsyncCopy),
        }
    }

    /// Whether all items of a group or of a sub-group must reach it.
    pub fn is_meeting(self) -> bool {
        match self {
            BuiltIn::Collective(own) => own.needs_all,
            other => other == BuiltIn::SubGroupBarrier || other.is_meeting_of_group(),
        }
    }

    pub fn compares_and_swaps(self) -> bool {
        use AtomicAccess::{CompareAndSwap, CompareExchange};
        matches!(self, BuiltIn::Atomic(CompareAndSwap | CompareExchange))
    }
}

/// Whether an atomic function of this name orders other memory, unless it is told not to.
pub fn has_memory_order(name: &str) -> bool {
    let ordered = ["fetch_", "load", "exchange", "compare_", "flag_"];
    let operation = name
        .trim_start_matches("_cl_")
        .trim_start_matches("atomic_");
    ordered.iter().any(|start| operation.starts_with(start))
}

/// The index of the argument that would be the scope of an atomic function.
pub fn arguments_before_scope(name: &str) -> Option<usize> {
    let operation = name.strip_suffix("_explicit")?;
    Some(
        match operation
            .trim_start_matches("_cl_")
            .trim_start_matches("atomic_")
        {
            "load" | "flag_clear" | "flag_test_and_set" => 2,
            "compare_exchange_strong" | "compare_exchange_weak" => 5,
            _ => 3,
        },
    )
}

fn starts_with_one_of(name: &str, starts: &[&str]) -> bool {
    let name = name.trim_start_matches("_cl_");
    starts.iter().any(|start| name.starts_with(start))
}

/// Whether a function gives integers even for floats.
pub fn gives_integers(name: &str) -> bool {
    let starts = [
        "get_",
        "is",
        "signbit",
        "ilogb",
        "read_imagei",
        "read_imageui",
    ];
    starts_with_one_of(name, &starts)
        || ["_all", "_any", "_all_equal", "_ballot"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// Whether a function gives floats whatever its first argument is.
pub fn gives_floats(name: &str) -> bool {
    starts_with_one_of(
        name,
        &[
            "read_imagef",
            "read_imageh",
            "vload_half",
            "vloada_half",
            "native_",
        ],
    )
}

/// The parts of a name that end before the operation of a reduction or a scan.
const COMBINATIONS: [&str; 3] = ["reduce_", "scan_inclusive_", "scan_exclusive_"];

fn collective(name: &str) -> Option<Collective> {
    let own = name.trim_start_matches("intel_");
    let of_sub_group = own.strip_prefix("sub_group_");
    let rest = of_sub_group.or(own.strip_prefix("work_group_"))?;
    let operation = rest
        .trim_start_matches("non_uniform_")
        .trim_start_matches("clustered_");
    let kind = match operation {
        "broadcast" if rest == operation => CollectiveKind::Broadcast,
        "all" | "any" if rest == operation => CollectiveKind::Combination,
        _ if starts_with_one_of(operation, &COMBINATIONS) => CollectiveKind::Combination,
        _ if starts_with_one_of(operation, &["broadcast", "shuffle", "rotate"]) => {
            CollectiveKind::Shuffle
        }
        _ => return None,
    };
    let has_two_values = own != name && matches!(operation, "shuffle_up" | "shuffle_down");
    Some(Collective {
        kind,
        is_of_sub_group: of_sub_group.is_some(),
        needs_all: rest == operation && kind != CollectiveKind::Shuffle,
        values: 1 + usize::from(has_two_values),
    })
}

/// The function that passes the taints of a collective's values as that passes the values.
pub fn taint_function(name: &str) -> String {
    if name.contains("shuffle") {
        return name.into();
    }
    // Intel's other functions are for short integers only.
    let name = name.replace("intel_", "");
    let end_of = |part: &&str| Some(name.find(part)? + part.len());
    match COMBINATIONS.iter().find_map(end_of) {
        Some(end) => format!("{}max", &name[..end]),
        None => name
            .replace("_all", "_reduce_max")
            .replace("_any", "_reduce_max"),
    }
}

fn vector_access(name: &str) -> Option<VectorAccess> {
    let rest = name.strip_prefix("vload").or(name.strip_prefix("vstore"))?;
    let (rest, _rounding) = rest.split_once("_rt").unwrap_or((rest, ""));
    let halves = rest.strip_prefix("_half").or(rest.strip_prefix("a_half"));
    Some(VectorAccess {
        is_store: name.starts_with("vstore"),
        lanes: match Scalar::split_width(halves.unwrap_or(rest))? {
            ("", lanes) => lanes,
            _ => return None,
        },
        is_aligned: rest.starts_with('a'),
    })
}

fn atomic_access(name: &str) -> Option<AtomicAccess> {
    let operation = name
        .strip_prefix("atomic_")
        .or(name.strip_prefix("atom_"))?;
    Some(match operation.trim_end_matches("_explicit") {
        "init" => AtomicAccess::Initialize,
        "load" => AtomicAccess::Load,
        "store" | "flag_clear" => AtomicAccess::Store,
        "xchg" | "exchange" => AtomicAccess::Exchange,
        "cmpxchg" => AtomicAccess::CompareAndSwap,
        "compare_exchange_strong" | "compare_exchange_weak" => AtomicAccess::CompareExchange,
        other => match other.trim_start_matches("fetch_") {
            "add" | "sub" | "inc" | "dec" | "min" | "max" | "and" | "or" | "xor"
            | "flag_test_and_set" => AtomicAccess::Update,
            _ => return None,
        },
    })
}

fn channels(name: &str, start: &str) -> Option<Channels> {
    match name.strip_prefix(start)? {
        "f" | "h" => Some(Channels::Float),
        "i" => Some(Channels::Signed),
        "ui" => Some(Channels::Unsigned),
        _ => None,
    }
}
