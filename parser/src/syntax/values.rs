//! Reads a list of literal values.
//!
//! A list goes on after a bad number, so that all of them are reported at once. It ends at a word
//! that shows that the rest is no list at all, where reading on would only add false mistakes.

use super::cursor::{Cursor, Parsed, identifier};
use super::data::{self, DataReader};
use super::{expr, initializer, literal};
use crate::diagnostics::{Diagnostic, Span, WarningKind};
use crate::model::{Computed, Direction, Expr, Scalar, Type, Unrounded, Values};
use nom::bytes::complete::take_till1;

/// One list reports at most this many warnings, and goes on after at most this many mistakes.
const MAX_REPORTS: usize = 20;

/// A `{` that has not been closed yet.
struct Brace {
    span: Span,
    /// The index of the first value after the brace.
    first: usize,
}

/// What a list is of, and what is kept of it.
#[derive(Clone, Copy)]
pub(super) struct ListKind<'a> {
    pub ty: &'a Type,
    pub direction: Direction,
    /// Whether [`Values::unrounded`] is filled too.
    pub keeps_unrounded: bool,
}

/// One list while it is read.
pub(super) struct ListReader<'a, 'd> {
    pub kind: ListKind<'a>,
    pub(super) data: &'a mut DataReader<'d>,
    open_braces: Vec<Brace>,
    mistake_count: usize,
    warning_count: usize,
}

/// One value as it was written.
#[derive(Clone)]
pub(super) struct Item {
    pub value: ItemValue,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum ItemValue {
    Literal { bits: u64, unrounded: Unrounded },
    Wildcard,
    Computed(Box<Expr>),
}

impl<'a, 'd> ListReader<'a, 'd> {
    pub fn new(kind: ListKind<'a>, data: &'a mut DataReader<'d>) -> Self {
        ListReader {
            kind,
            data,
            open_braces: Vec::new(),
            mistake_count: 0,
            warning_count: 0,
        }
    }

    /// Appends the list at `cursor` to `values`, whose length decides the type of the next value.
    pub fn read(mut self, cursor: &mut Cursor, values: &mut Values) -> Parsed<()> {
        let ty = self.kind.ty;
        while let Some(next) = cursor.rest().bytes().next() {
            let start = *cursor;
            let index = values.bits.len();
            match next {
                b',' => cursor.advance(1),
                b'{' if initializer::is_next(cursor) => {
                    for item in initializer::read(&mut self, cursor, index)? {
                        self.push(values, item);
                    }
                }
                b'{' => {
                    cursor.advance(1);
                    let span = cursor.span_since(&start);
                    self.open_braces.push(Brace { span, first: index });
                }
                b'}' => {
                    cursor.advance(1);
                    self.close_brace(cursor.span_since(&start), index)?;
                }
                // Most values are numbers, and those need not be compared with the keywords.
                b'a'..=b'z' | b'A'..=b'Z' if data::at_modifier(cursor) => break,
                _ => {
                    let scalar = ty.component(index % ty.component_count()).scalar;
                    let item = self.item(cursor, scalar)?;
                    self.push(values, item);
                }
            }
        }
        match self.open_braces.last() {
            Some(brace) => Err(Diagnostic::new(brace.span, "this `{` is never closed")),
            None => Ok(()),
        }
    }

    /// Reads one value of the type `scalar`: a number, `_`, or an expression in parentheses.
    pub(super) fn item(&mut self, cursor: &mut Cursor, scalar: Scalar) -> Parsed<Item> {
        let start = *cursor;
        if cursor.rest().starts_with('(') {
            let expr = expr::number_or_parentheses(cursor, "a value")?;
            let (value, span) = (ItemValue::Computed(expr.into()), cursor.span_since(&start));
            return Ok(Item { value, span });
        }
        let word = cursor.read(take_till1(ends_value));
        let word = word.ok_or_else(|| start.expected("a value"))?;
        let span = cursor.span_since(&start);
        let value = if word != "_" {
            let bits = self.number(&start, word, span, scalar)?;
            let unrounded = match self.kind.keeps_unrounded {
                true => as_written(word, scalar, bits),
                false => Unrounded::default(),
            };
            ItemValue::Literal { bits, unrounded }
        } else if self.kind.direction == Direction::Out {
            ItemValue::Wildcard
        } else {
            let message = "`_` may stand only among expected values";
            return Err(Diagnostic::new(span, message));
        };
        Ok(Item { value, span })
    }

    fn push(&self, values: &mut Values, item: Item) {
        let index = values.bits.len();
        let (bits, unrounded) = match item.value {
            ItemValue::Literal { bits, unrounded } => (bits, unrounded),
            ItemValue::Wildcard => {
                values.wildcards.push(index as u32);
                (0, Unrounded::default())
            }
            ItemValue::Computed(expr) => {
                values.computed.push(Computed { index, expr: *expr });
                (0, Unrounded::default())
            }
        };
        values.bits.push(bits);
        if self.kind.direction == Direction::Out {
            values.spans.push(item.span);
        }
        if self.kind.keeps_unrounded {
            values.unrounded.push(unrounded);
        }
    }

    /// The bits of `word`, which starts at `start`. A bad number that the list survives gives zero.
    fn number(&mut self, start: &Cursor, word: &str, span: Span, scalar: Scalar) -> Parsed<u64> {
        let literal = match literal::parse(word, scalar) {
            Ok(literal) => literal,
            Err(error) => {
                self.report_bad_number(word, error.at(word, span))?;
                return Ok(0);
            }
        };
        if scalar.is_float() {
            refuse_decimal_comma(start, word)?;
        }
        if let Some(narrow) = literal.too_wide_for
            && self.warning_count < MAX_REPORTS
        {
            self.warning_count += 1;
            let name = narrow.name();
            let result = scalar.format(literal.bits);
            let message = format!("{word} does not fit in {name}, and becomes {result}");
            self.data
                .collector
                .warn(WarningKind::LiteralTooWide, span, message);
        }
        Ok(literal.bits)
    }

    /// Records the mistake if the list can go on after `word`, and otherwise returns it with help.
    fn report_bad_number(&mut self, word: &str, mistake: Diagnostic) -> Parsed<()> {
        if word.starts_with("//") {
            return Err(mistake.help("a comment in a header starts with `#`"));
        }
        if word == "i" || word.contains(['[', '*', '/', '%']) {
            let help = "write `expr` before a formula, or parentheses around one value";
            return Err(mistake.help(help));
        }
        if data::SOURCES.iter().any(|it| it.eq_ignore_ascii_case(word)) {
            let help = format!("`{word}` must start the data, so no value may stand before it");
            return Err(mistake.help(help));
        }
        if word.eq_ignore_ascii_case("edges") {
            return Err(mistake.help("`edges` follows the word `random`"));
        }
        let may_be_keyword = identifier(word).is_ok_and(|(_, name)| name.len() > 2);
        if may_be_keyword || self.mistake_count == MAX_REPORTS {
            let keywords = data::MODIFIERS.into_iter().chain(data::SOURCES);
            return Err(mistake.suggest(word, keywords));
        }
        self.mistake_count += 1;
        self.data.collector.error(mistake);
        Ok(())
    }

    /// Checks the values that the `}` at `span` encloses. `next` is the index of the one after it.
    fn close_brace(&mut self, span: Span, next: usize) -> Parsed<()> {
        let Some(opening) = self.open_braces.pop() else {
            return Err(Diagnostic::new(span, "this `}` closes nothing"));
        };
        let ty = self.kind.ty;
        let count = next - opening.first;
        if ty.is_whole_part(opening.first, count) {
            return Ok(());
        }
        let message =
            format!("these braces hold {count} values, which is no whole {ty} or field of one");
        Err(Diagnostic::new(opening.span.to(span), message)
            .help(format!("one {ty} takes {}", ty.component_count())))
    }
}

/// The value of `word`, which has these `bits` in the type `scalar`. A double has enough digits
/// for the narrower types.
fn as_written(word: &str, scalar: Scalar, bits: u64) -> Unrounded {
    let value = match scalar {
        Scalar::Double => literal::unrounded(word).ok(),
        Scalar::Half | Scalar::Float => {
            let double = literal::parse(word, Scalar::Double).ok();
            double.map(|literal| f64::from_bits(literal.bits).into())
        }
        _ => None,
    };
    value.unwrap_or(scalar.real(bits).into())
}

fn ends_value(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | '{' | '}')
}

/// Refuses a pair such as `1,5` among floats, which may be one and a half or two values.
///
/// `1,2,3` and `1.0,5` can only be lists, so they pass. `word` is the text that starts at `at`.
fn refuse_decimal_comma(at: &Cursor, word: &str) -> Parsed<()> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let Some(after) = at.rest()[word.len()..].strip_prefix(',') else {
        return Ok(());
    };
    let fraction = after.split(ends_value).next().unwrap_or_default();
    let goes_on = after[fraction.len()..]
        .strip_prefix(',')
        .is_some_and(|next| next.starts_with(|c: char| !c.is_whitespace()));
    let leading_digits = fraction
        .split(['e', 'E', 'f', 'F'])
        .next()
        .unwrap_or_default();
    if at.follows_comma()
        || goes_on
        || !is_digits(word.trim_start_matches(['+', '-']))
        || !is_digits(leading_digits)
    {
        return Ok(());
    }
    let both = &at.rest()[..word.len() + 1 + fraction.len()];
    Err(Diagnostic::new(
        at.span_of(both),
        format!("`{both}` is ambiguous: a decimal comma, or two values?"),
    )
    .help(format!(
        "write `{word}.{fraction}` for one value, or `{word}, {fraction}` for two"
    )))
}
