//! The atomic operations, and the three ways in which OpenCL C spells them.

use crate::choices::Choices;
use crate::exercise::{Exercise, Need};
use crate::families::calls::numbers::wrapped;
use clc::Scalar;
use kernlit_builtins::integer_of_size;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Operation {
    Add,
    Sub,
    Inc,
    Dec,
    Min,
    Max,
    And,
    Or,
    Xor,
    Xchg,
    /// One attempt to replace a certain value.
    Cmpxchg,
    /// An addition by `cmpxchg`. An attempt only fails if another item's has not, so no item waits.
    #[strum(serialize = "cmpxchg")]
    AddInLoop,
}

use Operation::*;

impl Operation {
    /// What it leaves in place of `old`. Only `Cmpxchg` has a use for `awaited`.
    pub fn apply(self, scalar: Scalar, old: i128, operand: i128, awaited: i128) -> i128 {
        let new = match self {
            Add | Inc | AddInLoop => old + operand,
            Sub | Dec => old - operand,
            Min => old.min(operand),
            Max => old.max(operand),
            And => old & operand,
            Or => old | operand,
            Xor => old ^ operand,
            Cmpxchg if old != awaited => old,
            Xchg | Cmpxchg => operand,
        };
        wrapped(scalar, new)
    }

    /// The same as a formula.
    pub fn formula(self, scalar: Scalar, old: &str, operand: &str, awaited: i128) -> String {
        let infix = |sign| format!("({})({old} {sign} {operand})", scalar.name());
        match self {
            Add | Inc | AddInLoop => infix('+'),
            Sub | Dec => infix('-'),
            Min | Max => format!("{self}({old}, {operand})"),
            And => infix('&'),
            Or => infix('|'),
            Xor => infix('^'),
            Xchg => operand.into(),
            Cmpxchg => format!("{old} == {awaited} ? {operand} : {old}"),
        }
    }
}

/// A memory order or a scope, and the feature that a device needs for it.
type Constant = (&'static str, Option<&'static str>);

const ORDERS: [(u32, Constant); 5] = [
    (4, ("relaxed", None)),
    (2, ("seq_cst", Some("atomic_order_seq_cst"))),
    (1, ("acq_rel", Some("atomic_order_acq_rel"))),
    (1, ("acquire", Some("atomic_order_acq_rel"))),
    (1, ("release", Some("atomic_order_acq_rel"))),
];

const SCOPES: [(u32, Constant); 3] = [
    (4, ("work_group", None)),
    (4, ("device", Some("atomic_scope_device"))),
    (1, ("all_svm_devices", Some("atomic_scope_all_devices"))),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// `atomic_add`, of OpenCL C 1.1.
    Core,
    /// `atom_add`, of the extensions.
    Extension,
    /// `atomic_fetch_add`, as in C11.
    C11 {
        order: &'static str,
        scope: &'static str,
        /// Whether a call leaves out the arguments that have their default.
        is_short: bool,
        /// Whether a loop uses the exchange that may fail for no reason.
        is_weak: bool,
    },
}

/// The parts of one call, as code.
pub struct Call<'a> {
    pub operation: Operation,
    pub scalar: Scalar,
    pub pointer: &'a str,
    pub operand: &'a str,
    pub awaited: &'a str,
    /// What gets the old value.
    pub result: Option<&'a str>,
}

impl Spelling {
    /// It asks for both the base and the extended functions, so that shrinking can change the
    /// operation.
    pub fn draw(choices: &mut Choices, exercise: &mut Exercise, scalar: Scalar) -> Self {
        let (is_c11, is_wide) = (choices.chance("c11", 40), scalar.size() == 8);
        let is_extension = !is_c11 && !is_wide && choices.chance("atom", 30);
        let extensions: &[_] = match (is_wide, is_extension) {
            (true, _) => &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"],
            (false, true) => &[
                "cl_khr_global_int32_base_atomics",
                "cl_khr_global_int32_extended_atomics",
                "cl_khr_local_int32_base_atomics",
                "cl_khr_local_int32_extended_atomics",
            ],
            (false, false) => &[],
        };
        for name in extensions {
            exercise.need(Need::EnabledExtension(name));
        }
        exercise.contains_if(is_extension, "atom");
        if !is_c11 {
            return match extensions {
                [] => Spelling::Core,
                _ => Spelling::Extension,
            };
        }
        exercise.contains("c11");
        exercise.need(Need::Language3);
        let mut constant = |label, options: &[(u32, Constant)]| {
            let (name, feature) = choices.weighted(label, options);
            if let Some(feature) = feature {
                exercise.need(Need::Feature(feature));
                exercise.contains(label);
            }
            name
        };
        Spelling::C11 {
            order: constant("order", &ORDERS),
            scope: constant("scope", &SCOPES),
            is_short: choices.chance("short", 50),
            is_weak: choices.chance("weak", 50),
        }
    }

    /// Whether it is atomic among groups too. OpenCL 3.0 does not promise that of the older ones.
    pub fn spans_groups(self) -> bool {
        matches!(self, Spelling::C11 { scope, .. } if scope != "work_group")
    }

    /// The type of the memory that it works on.
    pub fn cell_type(self, scalar: Scalar) -> String {
        match self {
            Spelling::C11 { .. } => format!("atomic_{}", scalar.name()),
            _ => scalar.name().into(),
        }
    }

    /// Code that reads a cell which no other item uses meanwhile.
    pub fn load(self, cell: &str) -> String {
        match self {
            Spelling::C11 { .. } => format!(
                "atomic_load_explicit(&{cell}, memory_order_relaxed, memory_scope_work_group)"
            ),
            _ => cell.into(),
        }
    }

    /// A statement that gives a cell its first value.
    pub fn initialise(self, cell: &str, value: &str) -> String {
        match self {
            Spelling::C11 { .. } => format!("atomic_init(&{cell}, {value});"),
            _ => format!("{cell} = {value};"),
        }
    }

    pub fn statements(self, call: &Call) -> Vec<String> {
        let (ty, operand, awaited) = (call.scalar.name(), call.operand, call.awaited);
        let is_c11 = matches!(self, Spelling::C11 { .. });
        let with = |arguments: &[&str]| self.expression(call, arguments);
        // A guess that is out of date may be anything, so the sum must not be signed.
        let sum = match integer_of_size(call.scalar.size(), false) {
            unsigned if unsigned == call.scalar => format!("was + {operand}"),
            unsigned => format!("as_{ty}(({})was + {operand})", unsigned.name()),
        };
        let (mut lines, old) = match (call.operation, is_c11) {
            (Cmpxchg, true) => {
                let exchange = format!("{};", with(&["&was", operand]));
                (
                    vec![format!("{ty} was = {awaited};"), exchange],
                    "was".into(),
                )
            }
            (AddInLoop, true) => {
                let exchange = format!("while (!{}) {{}}", with(&["&was", &sum]));
                (vec![format!("{ty} was = 0;"), exchange], "was".into())
            }
            (AddInLoop, false) => {
                let exchange = with(&["was", &sum]);
                let exchange = format!("while ((seen = {exchange}) != was) was = seen;");
                (vec![format!("{ty} was = 0, seen;"), exchange], "was".into())
            }
            (Cmpxchg, false) => (Vec::new(), with(&[awaited, operand])),
            (Inc | Dec, false) => (Vec::new(), with(&[])),
            _ => (Vec::new(), with(&[operand])),
        };
        match call.result {
            Some(result) => lines.push(format!("{result} = {old};")),
            None if lines.is_empty() => lines.push(format!("{old};")),
            None => {}
        }
        lines
    }

    /// `operands` are the arguments between the pointer and the order.
    fn expression(self, call: &Call, operands: &[&str]) -> String {
        let operation = call.operation;
        let mut arguments = [&[call.pointer], operands].concat().join(", ");
        let Spelling::C11 {
            order,
            scope,
            is_short,
            is_weak,
        } = self
        else {
            let infix = if self == Spelling::Core { "ic" } else { "" };
            return format!("atom{infix}_{operation}({arguments})");
        };
        let name = match operation {
            Inc => "fetch_add".into(),
            Dec => "fetch_sub".into(),
            Xchg => "exchange".into(),
            AddInLoop if is_weak => "compare_exchange_weak".into(),
            AddInLoop | Cmpxchg => "compare_exchange_strong".into(),
            _ => format!("fetch_{operation}"),
        };
        let omits_scope = is_short && scope == "device";
        if omits_scope && order == "seq_cst" {
            return format!("atomic_{name}({arguments})");
        }
        arguments += &format!(", memory_order_{order}");
        if matches!(operation, Cmpxchg | AddInLoop) {
            arguments += ", memory_order_relaxed";
        }
        if !omits_scope {
            arguments += &format!(", memory_scope_{scope}");
        }
        format!("atomic_{name}_explicit({arguments})")
    }
}
