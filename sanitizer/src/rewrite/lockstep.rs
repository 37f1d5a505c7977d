//! Rewrites a function with barriers so that every item of a group reaches each of them.
//!
//! A barrier that only some items reach may hang a device, or be miscompiled. So no item ever takes
//! a branch around one. An item that would have done so becomes *idle* instead: it skips all other
//! statements until its way joins the others' again, and says at each barrier that it is idle. A
//! loop with a barrier goes on while any item of the group is active. The functions that all items
//! of a sub-group must reach are treated alike.

use super::Rewriter;
use super::statements::going_on;
use clc::tree::{Expr, Loop, Stmt, StmtKind};

#[derive(Default)]
pub struct Lockstep {
    /// It is false only at the start of a kernel, where no statement needs a guard yet.
    pub may_be_idle: bool,
    /// What a `break` or a `continue` would leave. The innermost comes last.
    exits: Vec<JumpTarget>,
    /// The label at the end of the current run of statements, once a jump has needed it.
    end_of_run: Option<String>,
}

pub enum JumpTarget {
    /// It has no barrier, so it stays as it is.
    OwnLoop,
    OwnSwitch,
    /// These are the variables that say whether an item has left it, or skips to its next round.
    Loop {
        left: String,
        skips: String,
    },
    Switch {
        left: String,
    },
}

impl Rewriter<'_> {
    pub(super) fn lockstep(&mut self) -> &mut Lockstep {
        let state = self.body.lockstep.as_mut();
        state.expect("only a function in lockstep gets here")
    }

    /// `result` is the type that the function returns, if it returns anything.
    pub(super) fn lockstep_body(&mut self, all: &[Stmt], result: Option<String>) -> String {
        let code = self.lockstep_statements(all.iter());
        let end = result.as_ref().map_or("", |_| "return kernlit_result;\n");
        let declaration = result.map_or_else(String::new, |ty| format!("{ty} kernlit_result;\n"));
        format!(
            "bool kernlit_entered = KERNLIT_ACTIVE;\n{declaration}{code}\
             KERNLIT_ACTIVE = kernlit_entered;\n{end}"
        )
    }

    /// Rewrites what lies within `exit`.
    pub(super) fn leaving_by(
        &mut self,
        exit: JumpTarget,
        write: impl Fn(&mut Self) -> String,
    ) -> String {
        if self.body.lockstep.is_none() {
            return write(self);
        }
        self.lockstep().exits.push(exit);
        let code = write(self);
        self.lockstep().exits.pop();
        code
    }

    /// The code for a jump that would pass a barrier by, if `statement` is one.
    pub(super) fn jump_in_lockstep(&mut self, statement: &Stmt) -> Option<String> {
        let mut exits = self.body.lockstep.as_ref()?.exits.iter().rev();
        let is_loop =
            |exit: &&JumpTarget| matches!(exit, JumpTarget::OwnLoop | JumpTarget::Loop { .. });
        let note = match &statement.kind {
            StmtKind::Return(None) => String::new(),
            StmtKind::Return(Some(value)) if value.ty.is_void() => self.value(value) + "; ",
            StmtKind::Return(Some(value)) => format!("kernlit_result = {}; ", self.returned(value)),
            StmtKind::Break => match exits.next()? {
                JumpTarget::Loop { left, .. } | JumpTarget::Switch { left } => {
                    format!("{left} = true; ")
                }
                JumpTarget::OwnLoop | JumpTarget::OwnSwitch => return None,
            },
            StmtKind::Continue => match exits.find(is_loop)? {
                JumpTarget::Loop { skips, .. } => format!("{skips} = true; "),
                _ => return None,
            },
            _ => return None,
        };
        let unused = self.new_name("end");
        let end = self.lockstep().end_of_run.get_or_insert(unused);
        Some(format!("{{ {note}KERNLIT_ACTIVE = false; goto {end}; }}\n"))
    }

    fn lockstep_statements<'s>(&mut self, all: impl Iterator<Item = &'s Stmt>) -> String {
        let mut code = String::new();
        let mut run = Vec::new();
        for statement in all {
            let declares = matches!(statement.kind, StmtKind::Declaration(_) | StmtKind::Pragma);
            if declares || self.survey.has_meeting(&statement.tokens) {
                code += &self.guarded_run(&std::mem::take(&mut run));
                code += &self.lockstep_statement(statement);
            } else {
                run.push(statement);
            }
        }
        code + &self.guarded_run(&run)
    }

    /// A *run* is statements without a barrier, which only an active item carries out.
    fn guarded_run(&mut self, run: &[&Stmt]) -> String {
        if run.is_empty() {
            return String::new();
        }
        let guard = match self.lockstep().may_be_idle {
            true => "if (KERNLIT_ACTIVE) ",
            false => "",
        };
        let mut code: String = run.iter().map(|one| self.statement(one)).collect();
        if let Some(end) = self.lockstep().end_of_run.take() {
            code += &format!("{end}:;\n");
            self.lockstep().may_be_idle = true;
        }
        format!("{guard}{{\n{code}}}\n")
    }

    fn lockstep_block(&mut self, statement: &Stmt) -> String {
        let code = self.lockstep_statements(statement.as_statements().iter());
        format!("{{\n{code}}}\n")
    }

    fn lockstep_statement(&mut self, statement: &Stmt) -> String {
        match &statement.kind {
            StmtKind::Declaration(all) => self.declaration(statement, all, true),
            StmtKind::Block(_) => self.lockstep_block(statement),
            // Nothing jumps to it, since the function has no `goto`.
            StmtKind::Labelled { then, .. } => self.lockstep_statement(then),
            StmtKind::Expression(expr) if self.is_one_meeting(expr) => self.hoist(expr),
            StmtKind::Expression(expr) | StmtKind::Return(Some(expr)) => {
                let ahead = self.hoist(expr);
                format!("{{\n{ahead}{}}}\n", self.guarded_run(&[statement]))
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => self.lockstep_if(condition, then, otherwise.as_deref()),
            StmtKind::Loop(repeated) => self.lockstep_loop(statement, repeated),
            StmtKind::Switch { value, body } => self.lockstep_switch(value, body),
            _ => self.statement(statement),
        }
    }

    /// All items go through both arms, and each is active in one at most.
    fn lockstep_if(&mut self, condition: &Expr, then: &Stmt, otherwise: Option<&Stmt>) -> String {
        let (ahead, condition) = (self.hoist(condition), self.condition(condition));
        let (first, second) = (self.new_name("first"), self.new_name("second"));
        self.lockstep().may_be_idle = true;
        let then = self.lockstep_block(then);
        let otherwise = otherwise.map_or_else(String::new, |arm| self.lockstep_block(arm));
        format!(
            "{{\n{ahead}bool {first} = KERNLIT_ACTIVE && ({condition}) != 0;\n\
             bool {second} = KERNLIT_ACTIVE && !{first};\n\
             KERNLIT_ACTIVE = {first};\n{then}{first} = KERNLIT_ACTIVE;\n\
             KERNLIT_ACTIVE = {second};\n{otherwise}KERNLIT_ACTIVE |= {first};\n}}\n"
        )
    }

    fn lockstep_loop(&mut self, statement: &Stmt, repeated: &Loop) -> String {
        let start = self.lockstep_statements(repeated.start.iter());
        self.lockstep().may_be_idle = true;
        let (left, skips) = (self.new_name("left"), self.new_name("skips"));
        let condition = repeated.condition.as_ref();
        let ahead: String = condition.iter().map(|test| self.hoist(test)).collect();
        let condition = going_on(condition.map(|test| self.condition(test)));
        let is_any_active = match self.survey.has_barrier(&statement.tokens) {
            true => "kernlit_any(kernlit)",
            false => "KERNLIT_ANY_OF_SUB_GROUP",
        };
        let test = format!(
            "{ahead}if (KERNLIT_ACTIVE && !({condition})) \
             {{ {left} = true; KERNLIT_ACTIVE = false; }}\n\
             if (!{is_any_active}) break;\n"
        );
        let exit = JumpTarget::Loop {
            left: left.clone(),
            skips: skips.clone(),
        };
        let body = self.leaving_by(exit, |rewriter| rewriter.lockstep_block(&repeated.body));
        let mut round = format!("bool {skips} = false;\n{body}KERNLIT_ACTIVE |= {skips};\n");
        if let Some(step) = &repeated.step {
            round += &self.hoist(step);
            round += &format!("if (KERNLIT_ACTIVE) {};\n", self.effect(step));
        }
        let round = match repeated.tests_last {
            true => round + &test,
            false => test + &round,
        };
        format!(
            "{{\n{start}bool {left} = false;\nfor (;;) {{\n{round}}}\n\
             KERNLIT_ACTIVE = {left};\n}}\n"
        )
    }

    /// The `switch` only picks the number of a label, and an item becomes active there.
    fn lockstep_switch(&mut self, value: &Expr, body: &Stmt) -> String {
        let (ahead, value) = (self.hoist(value), self.condition(value));
        let (arm, left) = (self.new_name("arm"), self.new_name("left"));
        self.lockstep().may_be_idle = true;
        let exit = JumpTarget::Switch { left: left.clone() };
        self.lockstep().exits.push(exit);
        let (mut choices, mut code) = (String::new(), String::new());
        let is_labelled = |inner: &Stmt| matches!(inner.kind, StmtKind::Labelled { .. });
        let arms = body.as_statements().chunk_by(|_, next| !is_labelled(next));
        for (number, statements) in (1..).zip(arms) {
            let first = &statements[0];
            let labels = first.tokens.start..first.without_labels().tokens.start;
            choices += &format!("{} {arm} = {number}; break;\n", self.printer.text(labels));
            code += &format!("KERNLIT_ACTIVE |= {arm} == {number};\n");
            code += &self.lockstep_statements(statements.iter().map(Stmt::without_labels));
        }
        self.lockstep().exits.pop();
        format!(
            "{{\n{ahead}int {arm} = 0;\nif (KERNLIT_ACTIVE) switch ({value}) {{\n{choices}}}\n\
             bool {left} = KERNLIT_ACTIVE && {arm} == 0;\nKERNLIT_ACTIVE = false;\n\
             {code}KERNLIT_ACTIVE |= {left};\n}}\n"
        )
    }
}
