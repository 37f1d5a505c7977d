//! Compiles `sum`, `min_of`, `max_of`, `all_of` and `any_of`.
//!
//! Each keeps its last result for as long as the variables that it uses stay as they are. So a
//! row's maximum that stands within a sum over that row is worked out once, and not for every term.

use super::compiler::Compiler;
use super::condition::{TraceNote, Watchlist};
use super::term::{Code, Frame, LastResult, MAX_VARIABLES, Term, integer, mixed, real};
use super::unsigned::Typed;
use super::{Names, Value, operators};
use kernlit_builtins::Precise;
use kernlit_parser::{BinaryOp, Diagnostic, Expr, Reduction, Span};
use std::cmp::Ordering;
use std::ops::Add;

/// The variable of a reduction, which counts from `from` up to just below `to`.
struct Counter {
    /// Its place among the frame's variables.
    slot: usize,
    from: Code<i128>,
    to: Code<i128>,
}

/// Where the last result of a reduction is kept.
#[derive(Clone, Copy)]
struct Memo {
    /// The reduction's place among the frame's results.
    number: usize,
    /// The innermost variable that it depends on.
    slot: Option<usize>,
}

impl<'a, N: Names> Compiler<'a, N> {
    pub fn reduce(
        &mut self,
        reduction: Reduction,
        name: &'a str,
        ends: [&'a Expr; 2],
        term: &'a Expr,
        span: Span,
    ) -> Result<Typed, N::Error> {
        let (counter, each, memo) = self.counted(name, ends, span, |own| own.term(term))?;
        let is_condition = matches!(reduction, Reduction::All | Reduction::Any);
        let whole = if is_condition {
            let label = self.watched.as_mut().map(|list| list.add_counter(name));
            let decides = reduction == Reduction::Any;
            let each = Watchlist::condition(each, term.span)?;
            search(counter, each, decides, label)
        } else {
            fold(counter, each, reduction, span)
        };
        let whole = whole.wrapped(move |term, frame| {
            memo.last_or(frame, |frame| &mut frame.results, |frame| term.value(frame))
        });
        Ok(Typed::undeclared(match self.watched {
            Some(_) if !is_condition => Watchlist::noted_as_a_whole(whole, span),
            _ => whole,
        }))
    }

    /// The same for a sum, a minimum or a maximum with more digits than a double has.
    pub fn reduce_precisely(
        &mut self,
        reduction: Reduction,
        name: &'a str,
        ends: [&'a Expr; 2],
        term: &'a Expr,
        span: Span,
    ) -> Result<Code<Precise>, N::Error> {
        let compile = |own: &mut Self| own.precise(term, Self::typed);
        let (counter, each, memo) = self.counted(name, ends, span, compile)?;
        let join = move |a, b| Some(joined(reduction, a, b));
        let whole = combine(counter, each, reduction == Reduction::Sum, join, span);
        Ok(Box::new(move |frame| {
            memo.last_or(frame, |frame| &mut frame.precise_results, &whole)
        }))
    }

    /// Only what `compile` compiles can see the counter.
    fn counted<T>(
        &mut self,
        name: &'a str,
        [from, to]: [&'a Expr; 2],
        span: Span,
        compile: impl FnOnce(&mut Self) -> Result<T, N::Error>,
    ) -> Result<(Counter, T, Memo), N::Error> {
        let (slot, uses_before) = (self.variables.len(), self.used_slots.len());
        if slot == MAX_VARIABLES {
            return Err(Diagnostic::new(span, "too many counters stand within each other").into());
        }
        let counter = Counter {
            slot,
            from: self.term(from)?.into_whole(from.span),
            to: self.term(to)?.into_whole(to.span),
        };
        self.variables.push(name);
        let each = compile(self)?;
        self.variables.pop();
        // An inner variable is set anew whenever an outer one has been, so the innermost decides.
        let used = self.used_slots[uses_before..].iter().copied();
        let memo = Memo {
            number: self.reductions,
            slot: used.filter(|&used| used < slot).max(),
        };
        self.reductions += 1;
        Ok((counter, each, memo))
    }
}

impl Memo {
    /// The result in `kept` if it still holds, and else the one that `compute` gives.
    #[inline]
    fn last_or<T: Copy>(
        self,
        frame: &mut Frame,
        kept: impl Fn(&mut Frame) -> &mut Vec<Option<LastResult<T>>>,
        compute: impl Fn(&mut Frame) -> T,
    ) -> T {
        let set_at = self.slot.map_or(0, |slot| frame.set_at(slot));
        if kept(frame).len() <= self.number {
            kept(frame).resize(self.number + 1, None);
        }
        match kept(frame)[self.number] {
            Some(last) if last.set_at == set_at => last.value,
            _ => {
                let value = compute(frame);
                kept(frame)[self.number] = Some(LastResult { set_at, value });
                value
            }
        }
    }
}

/// Gives `decides` if the truth of any term is that, and otherwise the opposite. The counter is
/// noted under its `label`, with what that one term read.
fn search(counter: Counter, term: Code<i128>, decides: bool, label: Option<usize>) -> Term {
    let Counter { slot, from, to } = counter;
    integer(move |frame| {
        let range = from(frame)..to(frame);
        let notes = frame.trace.notes.len();
        for value in range {
            frame.set(slot, value);
            if (term(frame) != 0) == decides || frame.fault.is_some() {
                if let Some(label) = label {
                    let note = TraceNote::Counter { label, value };
                    frame.trace.notes.insert(notes, note);
                }
                return decides.into();
            }
            frame.trace.notes.truncate(notes);
        }
        (!decides).into()
    })
}

/// Unlike `min` and `max`, this never passes over a NaN, since a check on the worst error would then
/// pass over it too.
#[inline]
fn joined<T: Copy + PartialOrd + Add<Output = T>>(reduction: Reduction, a: T, b: T) -> T {
    if reduction == Reduction::Sum {
        return a + b;
    }
    match (reduction, a.partial_cmp(&b)) {
        (_, None) => a + b,
        (Reduction::Min, Some(Ordering::Greater)) | (Reduction::Max, Some(Ordering::Less)) => b,
        _ => a,
    }
}

/// A sum, a minimum or a maximum.
fn fold(counter: Counter, term: Term, reduction: Reduction, span: Span) -> Term {
    let is_sum = reduction == Reduction::Sum;
    let integers = move |a: i128, b: i128| match reduction {
        Reduction::Sum => a.checked_add(b),
        Reduction::Min => Some(a.min(b)),
        _ => Some(a.max(b)),
    };
    let reals = move |a: f64, b: f64| Some(joined(reduction, a, b));
    let values = move |a: Value, b: Value| match (a, b) {
        (Value::Integer(a), Value::Integer(b)) => integers(a, b).map(Value::Integer),
        _ => reals(a.real(), b.real()).map(Value::Real),
    };
    match term {
        Term::Integer(term) => integer(combine(counter, term, is_sum, integers, span)),
        Term::Real(term) => real(combine(counter, term, is_sum, reals, span)),
        Term::Mixed(term) => mixed(combine(counter, term, is_sum, values, span)),
    }
}

/// Joins `term` for each value of `counter`. `join` returns `None` on an overflow.
fn combine<T: Copy + Default + Send + Sync + 'static>(
    counter: Counter,
    term: Code<T>,
    starts_at_zero: bool,
    join: impl Fn(T, T) -> Option<T> + Send + Sync + 'static,
    span: Span,
) -> impl Fn(&mut Frame) -> T + Send + Sync + 'static {
    let Counter { slot, from, to } = counter;
    let start = starts_at_zero.then(T::default);
    move |frame| {
        let (mut total, notes) = (start, frame.trace.notes.len());
        for value in from(frame)..to(frame) {
            frame.set(slot, value);
            let next = term(frame);
            let joined = total.map_or(Some(next), |total| join(total, next));
            total = Some(joined.unwrap_or_else(|| operators::overflow(BinaryOp::Add, frame, span)));
            if frame.fault.is_some() {
                break;
            }
            frame.trace.notes.truncate(notes);
        }
        total.unwrap_or_else(|| frame.fail(span, "this range is empty, so it has no such value"))
    }
}
