//! Reads what each kernel's code needs of a device, for the check `portable`.

use super::doubles;
use crate::common::model::DoubleUse;
use clc::options::Options;
use clc::tree::{Declared, Function, Stmt, StmtKind, Unit};
use clc::types::{AddressSpace, Length, Type, TypeKind};
use clc::{Answers, Obstacle, Program, Span};
use kernlit_sanitizer::Location;
use kernlit_sanitizer::SourceLine;
use std::collections::{HashMap, HashSet};

/// By the kernel's name.
pub type ProgramNeeds = HashMap<String, KernelNeeds>;

/// Those of a kernel and of all that it calls.
pub struct KernelNeeds {
    pub doubles: Vec<DoubleUse>,
    /// The arrays and structs in `constant` memory. A compiler puts a mere number into the code.
    pub tables: Vec<ConstantTable>,
}

pub struct ConstantTable {
    pub name: String,
    pub at: Location,
    /// It leaves out any padding.
    pub bytes: u128,
}

pub fn of(program: &Program, answers: &Answers) -> Result<ProgramNeeds, Obstacle> {
    let has_single_literals = Options::new(program.options).has("-cl-single-precision-constant");
    let read = |unit: &Unit| of_kernels(unit, has_single_literals);
    let mut needs = clc::parse(program, answers, read)?;
    if needs.values().all(|kernel| kernel.doubles.is_empty()) {
        return Ok(needs);
    }
    // A kernel may do without `double` on a device that lacks it. If the program has no such
    // version, or that lacks the kernel, what was found stands.
    let preceding = &[&[doubles::taken_away()], program.preceding].concat();
    let without_double = Program {
        preceding,
        ..*program
    };
    match clc::parse(&without_double, answers, read) {
        Ok(others) => {
            for (kernel, other) in others {
                needs
                    .entry(kernel)
                    .and_modify(|own| own.doubles = other.doubles);
            }
        }
        Err(questions @ Obstacle::Unanswered(_)) => return Err(questions),
        Err(_) => {}
    }
    Ok(needs)
}

fn of_kernels(unit: &Unit, has_single_literals: bool) -> ProgramNeeds {
    let defined = || unit.functions.iter().filter(|own| own.body.is_some());
    let double_in = |function: &Function| {
        let need = doubles::first_in(unit, function, has_single_literals)?;
        Some(DoubleUse {
            function: function.name.to_string(),
            at: location(unit, need.at),
            literal: need
                .is_literal
                .then(|| unit.tokens[need.at].text.to_string()),
        })
    };
    let all_doubles = Vec::from_iter(defined().filter_map(double_in));
    let statements = unit.declarations.iter().chain(unit.statements());
    let all_tables = Vec::from_iter(statements.flat_map(declared).filter(|declared| {
        let variable = unit.variable(declared.variable);
        let is_table = variable.ty.is_array() || variable.ty.is_record();
        is_table && variable.space() == AddressSpace::Constant
    }));
    let mut needs = ProgramNeeds::new();
    for kernel in defined().filter(|function| function.is_kernel) {
        let reached = unit.reached_from([&*kernel.name]);
        let functions = defined().filter(|function| reached.contains(&*function.name));
        let expressions = functions
            .flat_map(|own| &own.body)
            .flat_map(Stmt::expressions);
        let used: HashSet<_> = expressions.filter_map(|expr| expr.variable()).collect();
        let tables = all_tables.iter().filter(|own| used.contains(&own.variable));
        let doubles = all_doubles
            .iter()
            .filter(|own| reached.contains(&*own.function));
        let own = KernelNeeds {
            doubles: doubles.cloned().collect(),
            tables: tables.map(|declared| table(unit, declared)).collect(),
        };
        needs.insert(kernel.name.to_string(), own);
    }
    needs
}

fn declared(statement: &Stmt) -> &[Declared] {
    match &statement.kind {
        StmtKind::Declaration(all) => all,
        _ => &[],
    }
}

fn table(unit: &Unit, declared: &Declared) -> ConstantTable {
    let variable = unit.variable(declared.variable);
    // Where the tree lacks an array's length, its values still show how long it is.
    let smallest = u128::from(unit.smallest_scalar(&variable.ty));
    let lanes = declared.values.iter().map(|value| stored_lanes(&value.ty));
    ConstantTable {
        name: variable.name.to_string(),
        at: location(unit, variable.at),
        bytes: least_bytes(unit, &variable.ty).max(smallest * lanes.sum::<u128>()),
    }
}

fn least_bytes(unit: &Unit, ty: &Type) -> u128 {
    match &ty.kind {
        TypeKind::Array(element, Length::Known(length)) => {
            least_bytes(unit, element).saturating_mul(length.unsigned_abs().into())
        }
        TypeKind::Array(element, _) => least_bytes(unit, element),
        TypeKind::Record(record) => {
            let record = &unit.records[*record];
            let fields = record.fields.iter().flatten();
            let sizes = fields.map(|field| least_bytes(unit, &field.ty));
            match record.is_union {
                true => sizes.max().unwrap_or(0),
                false => sizes.fold(0, u128::saturating_add),
            }
        }
        _ => u128::from(unit.smallest_scalar(ty)) * stored_lanes(ty),
    }
}

/// A vector of three takes the room of four.
fn stored_lanes(ty: &Type) -> u128 {
    u128::from(ty.lanes().unwrap_or(1)).next_power_of_two()
}

fn location(unit: &Unit, token: usize) -> Location {
    let line = |span: Span| {
        let file = &unit.files[span.file as usize];
        SourceLine::of(&file.name, &file.text, span.line)
    };
    let token = &unit.tokens[token];
    let (used, written) = (line(token.used), line(token.written));
    Location {
        in_macro: (written != used && written.number > 0).then_some(written),
        line: used,
    }
}
