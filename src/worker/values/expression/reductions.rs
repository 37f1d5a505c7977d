//! Compiles `sum`, `min_of`, `max_of`, `all_of` and `any_of`.
//!
//! Each keeps its last result for as long as the variables that it uses stay as they are. So a
//! row's maximum that stands within a sum over that row is worked out once, and not for every term.

use super::compiler::Compiler;
use super::condition::{TraceNote, Watchlist};
use super::term::{Code, Frame, LastResult, MAX_VARIABLES, Term, integer, mixed, real};
use super::unsigned::Typed;
use super::{Names, Value, operators};
use kernlit_parser::{BinaryOp, Diagnostic, Expr, Reduction, Span};

/// The variable of a reduction, which counts from `from` up to just below `to`.
struct Counter {
    /// Its place among the frame's variables.
    slot: usize,
    from: Code<i128>,
    to: Code<i128>,
}

impl<'a, N: Names> Compiler<'a, N> {
    /// Only `term` can see the counter.
    pub fn reduce(
        &mut self,
        reduction: Reduction,
        name: &'a str,
        [from, to]: [&'a Expr; 2],
        term: &'a Expr,
        span: Span,
    ) -> Result<Typed, N::Error> {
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
        let each = self.term(term)?;
        self.variables.pop();
        let is_condition = matches!(reduction, Reduction::All | Reduction::Any);
        let whole = if is_condition {
            let label = self.watched.as_mut().map(|list| list.add_counter(name));
            let decides = reduction == Reduction::Any;
            let each = Watchlist::condition(each, term.span)?;
            search(counter, each, decides, label)
        } else {
            fold(counter, each, reduction, span)
        };
        // An inner variable is set anew whenever an outer one has been, so the innermost decides.
        let used = self.used_slots[uses_before..].iter().copied();
        let innermost = used.filter(|&used| used < slot).max();
        self.reductions += 1;
        let whole = with_last_result(whole, self.reductions - 1, innermost);
        Ok(Typed::undeclared(match self.watched {
            Some(_) if !is_condition => Watchlist::noted_as_a_whole(whole, span),
            _ => whole,
        }))
    }
}

/// `term` as the reduction with this number, which depends on the variable in `slot` and those
/// outside it.
fn with_last_result(term: Term, number: usize, slot: Option<usize>) -> Term {
    term.wrapped(move |term, frame| {
        let set_at = slot.map_or(0, |slot| frame.set_at(slot));
        if frame.results.len() <= number {
            frame.results.resize(number + 1, None);
        }
        match frame.results[number] {
            Some(last) if last.set_at == set_at => last.value,
            _ => {
                let value = term.value(frame);
                frame.results[number] = Some(LastResult { set_at, value });
                value
            }
        }
    })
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

/// A sum, a minimum or a maximum. Unlike `min` and `max`, these never pass over a NaN, since a
/// check on the worst error would then pass over it too.
fn fold(counter: Counter, term: Term, reduction: Reduction, span: Span) -> Term {
    let is_sum = reduction == Reduction::Sum;
    let integers = move |a: i128, b: i128| match reduction {
        Reduction::Sum => a.checked_add(b),
        Reduction::Min => Some(a.min(b)),
        _ => Some(a.max(b)),
    };
    let reals = move |a: f64, b: f64| match reduction {
        Reduction::Sum => Some(a + b),
        _ if a.is_nan() || b.is_nan() => Some(a + b),
        Reduction::Min => Some(a.min(b)),
        _ => Some(a.max(b)),
    };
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
