//! What each of OpenCL's own functions does with memory, going by its name.

use crate::findings::Channels;
use clc::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Barrier,
    /// `wait_group_events`.
    Wait,
    /// All items of a group must reach it, but it orders no memory.
    Collective,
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
    /// It gives its argument back in another address space.
    Conversion,
    /// It takes a pointer or an image, and touches no memory through it.
    Harmless,
    Other,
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
        let is_one_of = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        match name {
            "barrier" | "work_group_barrier" => BuiltIn::Barrier,
            "wait_group_events" => BuiltIn::Wait,
            "work_group_all" | "work_group_any" | "work_group_broadcast" => BuiltIn::Collective,
            _ if is_one_of(&["work_group_reduce_", "work_group_scan_"]) => BuiltIn::Collective,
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
                .or_else(|| atomic_access(name).map(BuiltIn::Atomic))
                .or_else(|| channels(name, "read_image").map(BuiltIn::ReadImage))
                .or_else(|| channels(name, "write_image").map(BuiltIn::WriteImage))
                .unwrap_or(BuiltIn::Other),
        }
    }

    /// Whether all items of a group must reach it.
    pub fn is_meeting(self) -> bool {
        use BuiltIn::{AsyncCopy, Barrier, Collective, Wait};
        matches!(self, Barrier | Wait | Collective | AsyncCopy)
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
