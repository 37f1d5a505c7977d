//! Evaluates the condition of a `check` or an `until`, and says why it does not hold.
//!
//! A condition is compiled before its launch, and is given the launch's outputs afterwards. While
//! it is evaluated it notes what it reads. A part that did not decide takes its notes back, so only
//! those remain that explain the result.

use super::compiler::Compiler;
use super::inputs::MAX_WHOLE;
use super::term::{Code, Frame, Term};
use super::{Final, Held, Names, Readable, Value};
use crate::common::model::{ConditionFault, SeenValue, UnmetCondition};
use crate::worker::values::array::{Array, Bits};
use kernlit_parser::{Diagnostic, Expr, Span, Type};
use std::rc::Rc;

/// At most this many values are given for one condition.
const MAX_SHOWN: usize = 12;

/// What a launch left in a final.
pub struct FinalValues {
    pub array: Array,
    /// Says of a component whether no launch has ever written it.
    pub is_unwritten: Box<dyn Fn(usize) -> bool>,
}

pub struct Condition {
    pub span: Span,
    code: Code<i128>,
    watched: Watchlist,
}

/// What came of a condition.
pub struct Evaluation {
    /// `None` if it holds, and has read nothing that was never written.
    pub unmet: Option<UnmetCondition>,
    /// Whether it is false or has no value, whoever put there what it read.
    pub has_failed: bool,
    /// Whether it looked at any value that the launch left.
    pub has_read_final: bool,
}

/// All that a condition may take a note of.
#[derive(Default)]
pub(super) struct Watchlist {
    finals: Vec<Final>,
    /// Each read, with its name as the header spells it.
    reads: Vec<(String, Readable)>,
    counters: Vec<String>,
    /// Whether it reads anything as it is just before the launch.
    pub reads_inputs: bool,
}

/// What one evaluation has to read from, and what it has seen.
#[derive(Default)]
pub(super) struct Trace {
    finals: Vec<Rc<FinalValues>>,
    pub notes: Vec<TraceNote>,
    /// The first few components that were read, each once, if those are asked for.
    pub first_reads: Option<Vec<(ReadAt, Bits)>>,
    first_unwritten: Option<ReadAt>,
    has_read_final: bool,
}

pub(super) enum TraceNote {
    /// The value at which an `all_of` or an `any_of` was decided.
    Counter {
        label: usize,
        value: i128,
    },
    Read(ReadAt, Bits),
    /// The result of the sum or its like that stands here.
    Whole(Span, Value),
}

/// One component of the read with this number.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ReadAt {
    read: usize,
    index: usize,
}

impl Condition {
    pub fn new<N: Names>(expr: &Expr, names: &N) -> Result<Self, N::Error> {
        let mut compiler = Compiler::new(names, None);
        compiler.watched = Some(Watchlist::default());
        let term = compiler.term(expr)?;
        Ok(Condition {
            span: expr.span,
            code: Watchlist::condition(term, expr.span)?,
            watched: compiler.watched.unwrap_or_default(),
        })
    }

    /// The memory that it reads after the launch.
    pub fn finals(&self) -> &[Final] {
        &self.watched.finals
    }

    /// `finals` has the values of each of [`Condition::finals`].
    pub fn evaluate(&self, finals: Vec<Rc<FinalValues>>) -> Evaluation {
        let mut frame = Frame::default();
        frame.trace.finals = finals;
        let holds = (self.code)(&mut frame) != 0;
        let Frame { trace, fault, .. } = frame;
        let has_failed = !holds || fault.is_some();
        let fault = match (trace.first_unwritten, fault) {
            (Some(component), _) => {
                Some(ConditionFault::Unwritten(self.watched.name_of(component)))
            }
            (None, fault) => fault.map(|fault| ConditionFault::Undefined(fault.message)),
        };
        Evaluation {
            unmet: (!holds || fault.is_some()).then(|| self.unmet(&trace.notes, fault)),
            has_failed,
            has_read_final: trace.has_read_final,
        }
    }

    fn unmet(&self, notes: &[TraceNote], fault: Option<ConditionFault>) -> UnmetCondition {
        let (mut counters, mut values) = (Vec::new(), Vec::new());
        for note in notes {
            let seen = match *note {
                TraceNote::Counter { label, value } => {
                    counters.push((self.watched.counters[label].clone(), value));
                    continue;
                }
                TraceNote::Read(component, bits) => SeenValue::Read {
                    place: self.watched.name_of(component),
                    value: bits.to_string(),
                },
                TraceNote::Whole(span, value) => SeenValue::Computed {
                    span,
                    value: match value {
                        Value::Integer(value) => value.to_string(),
                        Value::Real(value) => format!("{value:?}"),
                    },
                },
            };
            if values.len() < MAX_SHOWN && !values.contains(&seen) {
                values.push(seen);
            }
        }
        UnmetCondition {
            span: self.span,
            counters,
            values,
            fault,
        }
    }
}

impl Watchlist {
    /// Refuses a float, since nearly any such value would count as true, and so would a NaN.
    pub fn condition(term: Term, span: Span) -> Result<Code<i128>, Diagnostic> {
        let message = "this is a float, and not a condition";
        match term {
            Term::Integer(code) => Ok(code),
            Term::Real(_) => Err(Diagnostic::new(span, message)
                .help("compare it with something, as in `abs(x - 1) < 1e-5`")),
            Term::Mixed(code) => Ok(Box::new(move |frame| match code(frame) {
                Value::Integer(value) => value,
                Value::Real(_) => frame.fail(span, message),
            })),
        }
    }

    /// Gives the label by which a note names this counter.
    pub fn add_counter(&mut self, name: &str) -> usize {
        self.counters.push(name.into());
        self.counters.len() - 1
    }

    /// The code that reads the component which `locate` gives, and notes it.
    pub fn fetch(&mut self, name: String, readable: &Readable, locate: Code<usize>) -> Code<Bits> {
        let known = self.reads.iter().position(|(known, _)| *known == name);
        let read = known.unwrap_or(self.reads.len());
        if known.is_none() {
            self.reads.push((name, readable.clone()));
        }
        let held = readable.held.clone();
        let mut slot = self.finals.len();
        if let Held::Later(place) = held {
            match self.finals.iter().position(|known| known.place == place) {
                Some(known) => slot = known,
                None => self.finals.push(Final {
                    place,
                    layout: readable.layout.clone(),
                }),
            }
        }
        Box::new(move |frame| {
            let index = locate(frame);
            let (component, trace) = (ReadAt { read, index }, &mut frame.trace);
            let array = match &held {
                Held::Now(array) => array,
                Held::Later(_) => &trace.finals[slot].array,
            };
            let bits = array.get(index);
            // After a fault the index is a mere stand-in.
            if frame.fault.is_none() {
                trace.notes.push(TraceNote::Read(component, bits));
                if let Some(reads) = &mut trace.first_reads
                    && reads.len() <= MAX_WHOLE
                    && !reads.contains(&(component, bits))
                {
                    reads.push((component, bits));
                }
                if let Held::Later(_) = held {
                    trace.has_read_final = true;
                    if (trace.finals[slot].is_unwritten)(index) {
                        trace.first_unwritten.get_or_insert(component);
                    }
                }
            }
            bits
        })
    }

    /// `term`, whose own value is noted in place of all that it reads.
    pub fn noted_as_a_whole(term: Term, span: Span) -> Term {
        term.wrapped(move |term, frame| {
            let value = term.value(frame);
            if frame.fault.is_none() {
                frame.trace.notes.push(TraceNote::Whole(span, value));
            }
            value
        })
    }

    /// The left side of `&&`, which explains nothing if it holds.
    pub fn forgotten_if_true(term: Term) -> Term {
        term.wrapped(|term, frame| {
            let notes = frame.trace.notes.len();
            let value = term.value(frame);
            if value.real() != 0.0 && frame.fault.is_none() {
                frame.trace.notes.truncate(notes);
            }
            value
        })
    }

    /// How a formula would name the component.
    pub fn name_of(&self, ReadAt { read, index }: ReadAt) -> String {
        let (name, readable) = &self.reads[read];
        let layout = &readable.layout;
        let (element, part) = (index / layout.width(), index % layout.width());
        match (readable.pixels, &layout.ty) {
            (Some(pixels), _) => {
                let coordinates = pixels.coordinates(index as u64).map(|at| at.to_string());
                format!("{name}[{}, {part}]", coordinates[..pixels.axes].join(", "))
            }
            (None, ty @ Type::Struct(_)) => format!("{name}[{element}]{}", ty.component_name(part)),
            (None, _) => format!("{name}[{index}]"),
        }
    }
}
