//! Writes the code as OpenCL C, with only the variables and parameters that it uses.

use super::code::*;
use super::evaluator::Results;
use crate::exercise::{Exercise, listed};
use crate::writing::{INDENT, block};
use itertools::Itertools;
use std::collections::BTreeSet;

/// What a function may need from outside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Y,
    GlobalIndex,
    LocalIndex,
    Count,
    Limit,
    Input,
    Output,
    Array,
    Tile,
}

/// Where the tile lies.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TileSpace {
    Local,
    Global,
}

struct Printer<'a> {
    exercise: &'a mut Exercise,
    space: TileSpace,
    /// By the function that is being written.
    used: BTreeSet<Name>,
    is_in_helper: bool,
    helper_count: usize,
}

pub fn print(code: &Code, results: &Results, space: TileSpace, exercise: &mut Exercise) {
    let mut printer = Printer {
        exercise,
        space,
        used: BTreeSet::new(),
        is_in_helper: false,
        helper_count: 0,
    };
    let first_x = printer.expression(&code.first_x);
    let mut lines = printer.statements(&code.statements);
    let is_used = |name| printer.used.contains(&name);
    let sign = if is_used(Name::Output) { "+=" } else { "=" };
    let sum = if is_used(Name::Y) { "x + y" } else { "x" };
    let output = printer.expression(&Expression::own_output());
    lines.push(format!("{output} {sign} {sum};"));
    printer.declare(code, results, &first_x);
    printer.exercise.body.extend(lines);
}

impl Printer<'_> {
    fn declare(&mut self, code: &Code, results: &Results, first_x: &str) {
        let (exercise, mut variables) = (&mut *self.exercise, Vec::new());
        let grid = exercise.grid;
        for name in &self.used {
            match name {
                Name::Y => variables.push("y = 0".into()),
                Name::GlobalIndex => _ = exercise.index(),
                Name::LocalIndex => variables.push(format!("l = {}", grid.local_index())),
                Name::Count => _ = exercise.value("n", "uint", 4, &code.count.to_string()),
                Name::Limit => _ = exercise.value("limit", "uint", 4, &code.limit.to_string()),
                Name::Input => {
                    _ = exercise.input("in", "uint", results.input_length, INPUT_FORMULA)
                }
                Name::Output => {
                    let (length, expected) = (grid.item_count(), listed(&results.outputs));
                    exercise.output("out", "uint", length, Some("repeat 0"), Some(&expected));
                }
                Name::Array => variables.push(format!("a[{ARRAY_LENGTH}] = {{1, 2, 3, 4}}")),
                Name::Tile if self.space == TileSpace::Local => {
                    let (tile, size) = (exercise.name("tile"), grid.group_size());
                    (exercise.outermost).push(format!("local uint {tile}[{size}];"));
                }
                Name::Tile => {
                    let (length, zeros) = (grid.item_count(), Some("repeat 0"));
                    let tile = exercise.output("tile", "uint", length, zeros, None);
                    let (group, size) = (grid.group_index(), grid.group_size());
                    exercise.line(format!("{tile} += ({group}) * {size};"));
                }
            }
        }
        variables.push(format!("x = {first_x}"));
        exercise.line(format!("uint {};", variables.join(", ")));
    }

    fn statements(&mut self, statements: &[Statement]) -> Vec<String> {
        let all = statements.iter().flat_map(|own| self.statement(own));
        all.collect()
    }

    fn statement(&mut self, statement: &Statement) -> Vec<String> {
        let line = match statement {
            Statement::Assign {
                target,
                operator,
                value,
            } => {
                let (target, sign) = (self.expression(target), operator.map_or("", spelling));
                format!("{target} {sign}= {};", self.expression(value))
            }
            Statement::Barrier => match self.space {
                TileSpace::Local => "barrier(CLK_LOCAL_MEM_FENCE);".into(),
                TileSpace::Global => "barrier(CLK_GLOBAL_MEM_FENCE);".into(),
            },
            Statement::JumpIf(condition, jump) => {
                let jump = match jump {
                    Jump::Return if self.is_in_helper => "return x",
                    Jump::Return => "return",
                    Jump::Break => "break",
                    Jump::Continue => "continue",
                };
                format!("if ({}) {jump};", self.condition(condition))
            }
            Statement::Call(body) => self.call(body),
            Statement::If {
                condition,
                then,
                otherwise,
            } => return self.branch(condition, then, otherwise),
            Statement::Loop {
                kind,
                number,
                bound,
                body,
            } => return self.repetition(*kind, &counter(*number), bound, body),
            Statement::Switch(value, arms) => return self.switch(value, arms),
        };
        vec![line]
    }

    fn branch(&mut self, test: &Condition, then: &[Statement], other: &[Statement]) -> Vec<String> {
        let start = format!("if ({})", self.condition(test));
        if other.is_empty() {
            return self.governed(&start, then);
        }
        let mut lines = block(&format!("{start} {{"), &self.statements(then));
        lines.pop();
        lines.extend(block("} else {", &self.statements(other)));
        lines
    }

    fn repetition(
        &mut self,
        kind: LoopKind,
        k: &str,
        bound: &Expression,
        body: &[Statement],
    ) -> Vec<String> {
        let bound = self.operand(bound);
        let mut lines = vec![format!("uint {k} = 0;")];
        match kind {
            LoopKind::For => {
                return self.governed(&format!("for (uint {k} = 0; {k} < {bound}; {k}++)"), body);
            }
            LoopKind::While => {
                lines.extend(self.governed(&format!("while ({k}++ < {bound})"), body))
            }
            LoopKind::DoWhile => {
                lines.extend(block("do {", &self.statements(body)));
                lines.pop();
                lines.push(format!("}} while (++{k} < {bound});"));
            }
        }
        lines
    }

    fn switch(&mut self, value: &Expression, arms: &[Arm]) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, arm) in arms.iter().enumerate() {
            let label = match index + 1 == arms.len() {
                true => "default: {".into(),
                false => format!("case {index}: {{"),
            };
            let mut body = self.statements(&arm.body);
            body.extend((!arm.falls_through).then(|| "break;".into()));
            lines.extend(block(&label, &body));
        }
        block(&format!("switch ({}) {{", self.expression(value)), &lines)
    }

    /// A single plain statement needs no braces.
    fn governed(&mut self, start: &str, body: &[Statement]) -> Vec<String> {
        match self.statements(body).as_slice() {
            [] => vec![format!("{start} {{}}")],
            [only] => vec![start.into(), format!("{INDENT}{only}")],
            lines => block(&format!("{start} {{"), lines),
        }
    }

    fn call(&mut self, body: &[Statement]) -> String {
        self.helper_count += 1;
        let function = self.exercise.name(&format!("helper{}", self.helper_count));
        let callers = std::mem::take(&mut self.used);
        let was_in_helper = std::mem::replace(&mut self.is_in_helper, true);
        let mut lines = self.statements(body);
        lines.push("return x;".into());
        self.is_in_helper = was_in_helper;
        let (mut parameters, mut arguments) = (vec!["uint x".to_owned()], vec!["x".to_owned()]);
        for name in std::mem::replace(&mut self.used, callers) {
            let start = match name {
                Name::Input => "global const uint *".into(),
                Name::Output => "global uint *".into(),
                Name::Array => "private uint *".into(),
                Name::Tile => format!("{} uint *", self.space),
                _ => "uint ".into(),
            };
            arguments.push(self.name(name));
            parameters.push(start + &self.name(name));
        }
        let start = format!("uint {function}({}) {{", parameters.join(", "));
        self.exercise.declarations.extend(block(&start, &lines));
        format!("x = {function}({});", arguments.join(", "))
    }

    fn name(&mut self, name: Name) -> String {
        self.used.insert(name);
        match name {
            Name::Y => "y".into(),
            Name::GlobalIndex => "i".into(),
            Name::LocalIndex => "l".into(),
            Name::Array => "a".into(),
            Name::Count => self.exercise.name("n"),
            Name::Limit => self.exercise.name("limit"),
            Name::Input => self.exercise.name("in"),
            Name::Output => self.exercise.name("out"),
            Name::Tile => self.exercise.name("tile"),
        }
    }

    fn condition(&mut self, condition: &Condition) -> String {
        let (sign, two) = match condition {
            Condition::Both(two) => (" && ", two),
            Condition::Either(two) => (" || ", two),
            Condition::Compare(relation, two) => {
                let sign = match relation {
                    Relation::Less => " < ",
                    Relation::Greater => " > ",
                    Relation::Equal => " == ",
                    Relation::Unequal => " != ",
                };
                return two.iter().map(|own| self.operand(own)).join(sign);
            }
        };
        two.iter().map(|own| self.condition(own)).join(sign)
    }

    fn expression(&mut self, expression: &Expression) -> String {
        match expression {
            Expression::Literal(value) => value.to_string(),
            Expression::Variable(Variable::X) => "x".into(),
            Expression::Variable(Variable::Counter(number)) => counter(*number),
            Expression::Variable(Variable::Y) => self.name(Name::Y),
            Expression::Variable(Variable::GlobalIndex) => self.name(Name::GlobalIndex),
            Expression::Variable(Variable::LocalIndex) => self.name(Name::LocalIndex),
            Expression::Variable(Variable::Count) => self.name(Name::Count),
            Expression::Variable(Variable::Limit) => self.name(Name::Limit),
            Expression::Id {
                kind,
                dimension,
                is_wide,
            } => {
                let cast = if *is_wide { "" } else { "(uint)" };
                match kind {
                    IdKind::Global => format!("{cast}get_global_id({dimension})"),
                    IdKind::Local => format!("{cast}get_local_id({dimension})"),
                    IdKind::Group => format!("{cast}get_group_id({dimension})"),
                }
            }
            Expression::Element(memory, index) => {
                let name = self.name(match memory {
                    Memory::Input => Name::Input,
                    Memory::Output => Name::Output,
                    Memory::Array => Name::Array,
                    Memory::Tile => Name::Tile,
                });
                format!("{name}[{}]", self.expression(index))
            }
            Expression::Binary(function @ (Operator::Min | Operator::Max), two) => {
                let arguments = two.iter().map(|own| self.unsigned(own)).join(", ");
                format!("{}({arguments})", spelling(*function))
            }
            Expression::Binary(operator, two) => {
                let (left, sign) = (self.unsigned(&two[0]), spelling(*operator));
                format!("{left} {sign} {}", self.operand(&two[1]))
            }
            Expression::Complement(inner) => format!("~{}", self.unsigned(inner)),
            Expression::Narrowed(inner) => format!("(uint)(uchar){}", self.operand(inner)),
            Expression::Select(condition, two) => {
                let arms = two.iter().map(|own| self.unsigned(own)).join(" : ");
                format!("{} ? {arms}", self.condition(condition))
            }
        }
    }

    fn operand(&mut self, expression: &Expression) -> String {
        match expression {
            Expression::Binary(Operator::Min | Operator::Max, _) => self.expression(expression),
            Expression::Binary(..) | Expression::Select(..) => {
                format!("({})", self.expression(expression))
            }
            _ => self.expression(expression),
        }
    }

    /// An operand that makes its operation unsigned, so that nothing is ever worked out in `int`.
    fn unsigned(&mut self, expression: &Expression) -> String {
        match expression {
            Expression::Literal(value) => format!("{value}u"),
            _ => self.operand(expression),
        }
    }
}

fn counter(number: usize) -> String {
    match number {
        0 => "k".into(),
        _ => format!("k{number}"),
    }
}

fn spelling(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "+",
        Operator::Subtract => "-",
        Operator::Multiply => "*",
        Operator::Xor => "^",
        Operator::And => "&",
        Operator::Or => "|",
        Operator::Divide => "/",
        Operator::Remainder => "%",
        Operator::ShiftLeft => "<<",
        Operator::ShiftRight => ">>",
        Operator::Min => "min",
        Operator::Max => "max",
    }
}
