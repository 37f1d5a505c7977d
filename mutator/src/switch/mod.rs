//! Puts many mutants into one program, each behind a switch.
//!
//! `kernlit_is(7)` says whether mutant 7 is on. `kernlit_reach(2)` sets the *mark* 2, which tells
//! the host that the mutants near it were reached. The sanitizer defines both.

mod expressions;

use crate::change::{Change, Subject};
use clc::Printer;
use clc::tree::{Declared, Expr, Stmt, StmtKind, Unit};
use std::collections::{BTreeSet, HashMap};

struct Switcher<'a> {
    unit: &'a Unit,
    printer: Printer<'a>,
    /// The changes of each mutant, by its number.
    mutants: HashMap<u32, &'a [Change]>,
    /// The numbers of the mutants that change each node.
    by_subject: HashMap<&'a Subject, Vec<u32>>,
    /// The tokens of the calls that lead to a barrier.
    barrier_calls: BTreeSet<usize>,
    /// The numbers that each mark stands for.
    marks: Vec<Vec<u32>>,
    /// The numbers that have a switch, and no mark yet.
    unmarked: Vec<u32>,
    /// How many names have been made up.
    names: usize,
}

/// The mark that is set whenever the statement in hand runs, if there is one yet.
type OpenMark = Option<usize>;

/// Gives the program, and the numbers that each of its marks stands for.
pub fn put_in<'a>(
    unit: &'a Unit,
    mutants: Vec<(u32, &'a [Change])>,
) -> (Printer<'a>, Vec<Vec<u32>>) {
    let mut by_subject: HashMap<&Subject, Vec<u32>> = HashMap::new();
    let mut changed = BTreeSet::new();
    for &(number, changes) in &mutants {
        for change in changes {
            by_subject.entry(&change.subject).or_default().push(number);
            changed.insert(change.function);
        }
    }
    let mut switcher = Switcher {
        unit,
        printer: Printer::new(unit),
        mutants: mutants.into_iter().collect(),
        by_subject,
        barrier_calls: kernlit_sanitizer::barrier_calls(unit),
        marks: Vec::new(),
        unmarked: Vec::new(),
        names: 0,
    };
    for body in changed
        .iter()
        .flat_map(|index| &unit.functions[*index].body)
    {
        switcher.statement(body, &mut None);
    }
    (switcher.printer, switcher.marks)
}

impl Switcher<'_> {
    /// The mutants of `subject`, which are about to get their switches.
    fn numbers_for(&mut self, subject: Subject) -> Vec<u32> {
        let numbers = self.by_subject.get(&subject).cloned().unwrap_or_default();
        self.unmarked.extend(&numbers);
        numbers
    }

    /// The call that sets a new mark.
    fn new_mark(&mut self, numbers: Vec<u32>) -> String {
        self.marks.push(numbers);
        format!("kernlit_reach({})", self.marks.len() - 1)
    }

    fn statement(&mut self, statement: &Stmt, mark: &mut OpenMark) {
        let dropping = self.numbers_for(Subject::Statement(statement.tokens.clone()));
        let repeated = match &statement.kind {
            StmtKind::Loop(repeated) => Some(repeated),
            _ => None,
        };
        match repeated {
            Some(repeated) => {
                repeated
                    .start
                    .iter()
                    .for_each(|start| self.expressions_of(start));
                repeated.condition.iter().for_each(|test| self.whole(test));
            }
            None => self.expressions_of(statement),
        }
        self.mark_before(statement, mark);
        for number in dropping {
            let switch = format!("{{ if (!kernlit_is({number}))");
            self.printer.insert_before(&statement.tokens, &switch);
            self.printer.insert_after(&statement.tokens, "}");
        }
        match (repeated, &statement.kind) {
            (Some(repeated), _) => {
                // The step is reached only if the body is.
                repeated.step.iter().for_each(|step| self.whole(step));
                self.statement(&repeated.body, &mut None);
            }
            (_, StmtKind::Block(all)) => all.iter().for_each(|inner| self.statement(inner, mark)),
            _ => {
                for inner in statement.parts().1 {
                    self.statement(inner, &mut None);
                }
            }
        }
        if statement.statements().any(is_jump_or_label) {
            *mark = None;
        }
    }

    /// Has a mark stand for the mutants that have none yet.
    fn mark_before(&mut self, statement: &Stmt, mark: &mut OpenMark) {
        match *mark {
            _ if self.unmarked.is_empty() => {}
            Some(open) => self.marks[open].append(&mut self.unmarked),
            None => {
                let numbers = std::mem::take(&mut self.unmarked);
                let call = self.new_mark(numbers);
                self.printer.run_before(statement, &format!("{call};"));
                // Code may jump past the mark to the label.
                *mark = Some(self.marks.len() - 1).filter(|_| !is_jump_or_label(statement));
            }
        }
    }

    /// Gives switches to the expressions that stand directly in `statement`.
    fn expressions_of(&mut self, statement: &Stmt) {
        if let StmtKind::Declaration(all) = &statement.kind {
            all.iter()
                .for_each(|declared| self.clear_if_unset(declared));
        }
        for expr in statement.parts().0 {
            self.whole(expr);
        }
    }

    /// A mutant may drop what sets a variable. The compiler would then take the variable to have the
    /// value that it has without the mutant. Zero is the value that is likeliest to let it pass.
    fn clear_if_unset(&mut self, declared: &Declared) {
        let variable = self.unit.variable(declared.variable);
        let is_bare = [",", ";"].contains(&&*self.unit.tokens[variable.at + 1].text);
        if is_bare && variable.is_automatic && variable.ty.scalar().is_some() {
            let name = variable.at..variable.at + 1;
            self.printer.insert_after(&name, " = 0");
        }
    }

    fn whole(&mut self, expr: &Expr) {
        if let Some(code) = self.apart(expr) {
            self.printer.replace(&expr.tokens, &code);
        }
    }
}

fn is_jump_or_label(statement: &Stmt) -> bool {
    use StmtKind::*;
    matches!(
        statement.kind,
        Break | Continue | Goto | Return(_) | Labelled { .. }
    )
}
