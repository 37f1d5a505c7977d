//! Puts counters into a program's functions, and notes the tally of each statement.

use super::map::{BranchMap, CodePlace, FunctionMap, ProgramMap};
use super::tally::Tally;
use clc::tree::{Expr, Function, Loop, Stmt, StmtKind, Tokens, Unit};
use clc::{Printer, Span, Spelt, Token};
use kernlit_reports::coverage::BranchKind;

/// How often control gets to some place. It is `None` where only a new counter could tell.
pub type Flow = Option<Tally>;

pub struct Rewriter<'a> {
    pub unit: &'a Unit,
    pub printer: Printer<'a>,
    /// It prints code that is not evaluated, which needs the new arguments but no counters.
    pub uncounted: Printer<'a>,
    counters: usize,
    function: FunctionMap,
    /// What must run before the function returns, if it is a kernel.
    last_step: Option<String>,
    /// How many loops lie around the code in hand.
    loops: usize,
    /// The innermost comes last.
    switches: Vec<OpenSwitch>,
}

struct OpenSwitch {
    reached: Tally,
    is_constant: bool,
    /// How often it has chosen any of its cases so far.
    chosen: Tally,
    has_default: bool,
}

/// The map of the program, and its source without the runtime.
pub fn instrument(unit: &Unit) -> (ProgramMap, String) {
    let threaded = || {
        let mut printer = Printer::new(unit);
        printer.thread_parameter("__global uint *kernlit_state", "kernlit_state");
        let slots = "__private ulong *kernlit_slots";
        printer.thread_parameter_through(|own| !own.is_kernel, slots, "kernlit_slots");
        printer
    };
    let mut rewriter = Rewriter {
        unit,
        printer: threaded(),
        uncounted: threaded(),
        counters: 0,
        function: FunctionMap::default(),
        last_step: None,
        loops: 0,
        switches: Vec::new(),
    };
    rewriter.printer.drop_promises();
    let mut functions = Vec::new();
    for function in &unit.functions {
        functions.extend(rewriter.function(function, functions.len()));
    }
    let map = ProgramMap {
        files: unit.files.iter().map(|file| file.name.clone()).collect(),
        functions,
        counters: rewriter.counters,
    };
    (map, rewriter.printer.program())
}

impl Rewriter<'_> {
    /// A new counter, and the expression that steps it.
    pub fn new_counter(&mut self) -> (Tally, String) {
        let counter = self.counters;
        self.counters += 1;
        self.function.counters.insert(counter, self.loops);
        (Tally::of(counter), format!("KERNLIT_COUNT_{counter}"))
    }

    pub fn note_call(&mut self, site: usize) {
        let name = self.unit.calls[site].name.to_string();
        let deepest = self.function.callees.entry(name).or_default();
        *deepest = self.loops.max(*deepest);
    }

    /// Notes that the token `at` is code which runs so often.
    pub fn note_code(&mut self, at: usize, runs: &Tally) {
        let token = &self.unit.tokens[at];
        self.note_place(token.used, token, runs);
    }

    pub fn note_place(&mut self, shown: Span, token: &Token, runs: &Tally) {
        let written = token.written;
        let place = CodePlace { shown, written };
        self.function.code.push((place, runs.clone()));
    }

    /// Notes a branch of the decision at the token `at`.
    pub fn note_branch(&mut self, at: usize, kind: BranchKind, reached: &Tally, taken: Tally) {
        self.note_branch_on(self.unit.tokens[at].used, at, kind, reached, taken);
    }

    /// The branch counts for the line of `shown`, which does not stand after the token `at`.
    pub fn note_branch_on(
        &mut self,
        shown: Span,
        at: usize,
        kind: BranchKind,
        reached: &Tally,
        taken: Tally,
    ) {
        let token = &self.unit.tokens[at];
        let column = |span: Span| {
            let text = self.unit.files[span.file as usize].text.as_bytes();
            let before = text.iter().take(span.start as usize).rev();
            before.take_while(|byte| !b"\r\n".contains(byte)).count() as u32 + 1
        };
        let [line, column_in_macro] = match is_in_macro_body(token) {
            true => [token.written.line, column(token.written)],
            false => [0, 0],
        };
        let offset = column(shown) + (token.used.start - shown.start);
        self.function.branches.push(BranchMap {
            span: shown,
            decision: [offset, line, column_in_macro],
            kind,
            reached: reached.clone(),
            taken,
        });
    }

    /// `number` is its place among the definitions. It is `None` for a prototype.
    fn function(&mut self, function: &Function, number: usize) -> Option<FunctionMap> {
        let (unit, body) = (self.unit, function.body.as_ref()?);
        self.last_step = function.is_kernel.then(|| format!("KERNLIT_END_{number}"));
        if function.is_kernel {
            (self.printer).run_before(body, &format!("KERNLIT_BEGIN_{number}"));
        }
        let entries = self.count_before(body);
        self.note_code(function.at, &entries);
        self.statement(body, Some(entries.clone()));
        if let Some(step) = &self.last_step {
            let brace = body.tokens.end - 1..body.tokens.end;
            self.printer.insert_before(&brace, step);
        }
        let mut reached = Vec::new();
        if function.is_kernel {
            let names = unit.reached_from([&*function.name]);
            reached.extend(names.into_iter().map(String::from));
        }
        Some(FunctionMap {
            reached,
            name: function.name.to_string(),
            span: unit.tokens[function.at].used,
            entries,
            is_kernel: function.is_kernel,
            ..std::mem::take(&mut self.function)
        })
    }

    /// Counts how often control gets to `statement` from above, and not by a jump to its label.
    fn count_before(&mut self, statement: &Stmt) -> Tally {
        let (tally, step) = self.new_counter();
        let whole = statement.first_attribute..statement.tokens.end;
        match statement.kind {
            StmtKind::Block(_) => self.printer.run_before(statement, &format!("{step};")),
            _ => self.printer.insert_before(&whole, &format!("{step};")),
        }
        tally
    }

    /// Gives braces to the body of an `if`, a loop or a `switch`, so that it can take counters.
    fn enclose(&mut self, body: &Stmt) {
        if !matches!(body.kind, StmtKind::Block(_)) {
            let whole = body.first_attribute..body.tokens.end;
            self.printer.insert_before(&whole, "{");
            self.printer.insert_after(&whole, "}");
        }
    }

    /// Gives the flow that leaves the last of the statements at its end.
    pub fn statements(&mut self, all: &[Stmt], flow: Flow) -> Flow {
        all.iter()
            .fold(flow, |flow, statement| self.statement(statement, flow))
    }

    fn statement(&mut self, statement: &Stmt, flow: Flow) -> Flow {
        match &statement.kind {
            StmtKind::Empty | StmtKind::Pragma => return flow,
            StmtKind::Declaration(_) if self.values_of(statement).is_empty() => return flow,
            StmtKind::Block(all) => return self.statements(all, flow),
            _ => {}
        }
        if let StmtKind::Labelled { label, then } = &statement.kind {
            let runs = self.label(statement, label, flow);
            return self.statement(then, Some(runs));
        }
        let runs = flow.unwrap_or_else(|| self.count_before(statement));
        self.note_statement(statement, &runs);
        let at = statement.tokens.start;
        match &statement.kind {
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => return self.if_statement(at, condition, then, otherwise.as_deref(), runs),
            StmtKind::Loop(repeated) => self.loop_statement(at, repeated, &runs),
            StmtKind::Switch { value, body } => self.switch(at, value, body, &runs),
            StmtKind::Return(_) => self.return_statement(statement, &runs),
            _ => self.values(statement, &runs),
        }
        match statement.kind {
            StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Goto => {
                Some(Tally::default())
            }
            _ => self.runs_through(statement).then_some(runs),
        }
    }

    /// Whether control leaves `statement` at its end just as often as it enters at its start.
    fn runs_through(&self, statement: &Stmt) -> bool {
        let is_loop = matches!(statement.kind, StmtKind::Loop(_));
        let is_switch = matches!(statement.kind, StmtKind::Switch { .. });
        statement.statements().all(|inner| match &inner.kind {
            StmtKind::Return(_) | StmtKind::Goto => false,
            StmtKind::Break => is_loop || is_switch,
            StmtKind::Continue => is_loop,
            StmtKind::Labelled { label, .. } => is_switch && self.is_case(label),
            _ => true,
        })
    }

    /// A statement that a macro's body has whole counts for its line in the `#define` too.
    fn note_statement(&mut self, statement: &Stmt, runs: &Tally) {
        let (tokens, all) = (&statement.tokens, &self.unit.tokens);
        self.note_code(tokens.start, runs);
        let telling = match statement.kind {
            StmtKind::Expression(_) | StmtKind::Declaration(_) => &all[tokens.end - 1],
            _ => &all[tokens.start],
        };
        if is_in_macro_body(telling) {
            self.note_place(telling.written, telling, runs);
        }
    }

    /// The expressions that a simple statement evaluates when it runs.
    fn values_of<'s>(&self, statement: &'s Stmt) -> Vec<&'s Expr> {
        let StmtKind::Declaration(all) = &statement.kind else {
            return statement.parts().0;
        };
        let all = all.iter();
        let automatic = all.filter(|one| self.unit.variable(one.variable).is_automatic);
        automatic.flat_map(|one| &one.values).collect()
    }

    fn values(&mut self, statement: &Stmt, runs: &Tally) {
        for value in self.values_of(statement) {
            self.expression(value, Some(runs));
        }
    }

    fn return_statement(&mut self, statement: &Stmt, runs: &Tally) {
        // A kernel may return a call that has no value, which then comes before the last step.
        if let Some(step) = &self.last_step {
            let tokens = &statement.tokens;
            self.printer.replace(&(tokens.start..tokens.start + 1), "{");
            (self.printer).insert_after(tokens, &format!("{step} return; }}"));
        }
        self.values(statement, runs);
    }

    fn if_statement(
        &mut self,
        at: usize,
        condition: &Expr,
        then: &Stmt,
        otherwise: Option<&Stmt>,
        runs: Tally,
    ) -> Flow {
        let runs = self.condition(condition, runs);
        self.enclose(then);
        let taken = self.count_before(then);
        let rest = runs.minus(&taken);
        if !self.unit.is_constant(condition) {
            self.note_branch(at, BranchKind::IfTrue, &runs, taken.clone());
            self.note_branch(at, BranchKind::IfFalse, &runs, rest.clone());
        }
        let after_then = self.statement(then, Some(taken));
        let mut after_rest = Some(rest);
        if let Some(otherwise) = otherwise {
            self.enclose(otherwise);
            after_rest = self.statement(otherwise, after_rest);
        }
        Some(after_then?.plus(&after_rest?))
    }

    fn loop_statement(&mut self, at: usize, repeated: &Loop, runs: &Tally) {
        if let Some(start) = &repeated.start {
            self.values(start, runs);
        }
        self.loops += 1;
        self.enclose(&repeated.body);
        let rounds = self.count_before(&repeated.body);
        self.statement(&repeated.body, Some(rounds.clone()));
        for part in repeated.condition.iter().chain(&repeated.step) {
            self.expression(part, None);
        }
        self.loops -= 1;
        match &repeated.condition {
            Some(condition) if self.unit.is_constant(condition) => {}
            Some(_) if repeated.tests_last => {
                self.note_branch(at, BranchKind::LoopRepeat, runs, rounds.minus(runs));
            }
            Some(_) => self.note_branch(at, BranchKind::LoopBody, runs, rounds),
            None => {}
        }
    }

    fn switch(&mut self, at: usize, value: &Expr, body: &Stmt, runs: &Tally) {
        self.expression(value, Some(runs));
        self.enclose(body);
        self.switches.push(OpenSwitch {
            reached: runs.clone(),
            is_constant: self.unit.is_constant(value),
            chosen: Tally::default(),
            has_default: false,
        });
        self.statement(body, Some(Tally::default()));
        if let Some(switch) = self.switches.pop()
            && !switch.has_default
            && !switch.is_constant
        {
            self.note_branch(at, BranchKind::NoCase, runs, runs.minus(&switch.chosen));
        }
    }

    fn is_case(&self, label: &Tokens) -> bool {
        matches!(&*self.unit.tokens[label.start].text, "case" | "default")
    }

    /// Counts how often control passes the label of `statement`, to which `flow` falls through.
    fn label(&mut self, statement: &Stmt, label: &Tokens, flow: Flow) -> Tally {
        let (runs, step) = self.new_counter();
        self.printer.insert_after(label, &format!("{step};"));
        if !self.is_case(label) {
            return runs;
        }
        let chosen = runs.minus(&flow.unwrap_or_else(|| self.count_before(statement)));
        self.note_code(label.start, &runs);
        if let Some(switch) = self.switches.last_mut() {
            switch.chosen = switch.chosen.plus(&chosen);
            switch.has_default |= self.unit.tokens[label.start].is("default");
            if !switch.is_constant {
                let reached = switch.reached.clone();
                self.note_branch(label.start, BranchKind::Case, &reached, chosen);
            }
        }
        runs
    }
}

fn is_in_macro_body(token: &Token) -> bool {
    token.spelt != Spelt::Nowhere && token.written.line > 0 && !token.used.contains(token.written)
}
