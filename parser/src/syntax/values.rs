//! Reads a list of literal values.

use super::cursor::{Cursor, Parsed, identifier};
use super::{data, expr, literal};
use crate::diagnostics::{Collector, Diagnostic, Span};
use crate::model::{Computed, Expr, Type, Values};
use nom::bytes::complete::take_till1;

/// One list draws at most this many warnings, and as many errors.
const MAX_REMARKS: usize = 20;

enum Item<'a> {
    Word(&'a str),
    Computed(Expr),
}

pub(crate) struct ListReader<'a> {
    pub ty: &'a Type,
    pub is_expected: bool,
    /// Words that end the list.
    pub stop_words: &'a [&'a str],
    pub collector: &'a mut Collector,
}

impl ListReader<'_> {
    /// Appends the list at `cursor` to `values`, whose length decides the type of the next one.
    pub fn read(&mut self, cursor: &mut Cursor, values: &mut Values) -> Parsed<()> {
        let (mut errors, mut warnings, mut open) = (0, 0, Vec::new());
        let each = self.ty.component_count();
        loop {
            let (start, index) = (*cursor, values.bits.len());
            let item = match cursor.rest().as_bytes().first() {
                None => break,
                Some(punctuation @ (b',' | b'{' | b'}')) => {
                    cursor.advance(1);
                    let span = cursor.span_since(&start);
                    match punctuation {
                        b'{' => open.push(Brace { span, first: index }),
                        b'}' => self.close(open.pop(), span, index)?,
                        _ => {}
                    }
                    continue;
                }
                Some(b'(') => Item::Computed(expr::number_or_parentheses(cursor, "a value")?),
                Some(b'a'..=b'z' | b'A'..=b'Z')
                    if self.stop_words.iter().any(|word| cursor.at_keyword(word)) =>
                {
                    break;
                }
                Some(_) => match cursor.read(take_till1(|c: char| {
                    c.is_whitespace() || matches!(c, ',' | '{' | '}')
                })) {
                    Some(word) => Item::Word(word),
                    None => break,
                },
            };
            let span = cursor.span_since(&start);
            let scalar = self.ty.component(index % each).scalar;
            let mut bits = 0;
            match item {
                Item::Computed(expr) => values.computed.push(Computed { index, expr }),
                Item::Word("_") if self.is_expected => values.wildcards.push(index as u32),
                Item::Word("_") => {
                    return Err(Diagnostic::new(
                        span,
                        "`_` may stand only among expected values",
                    ));
                }
                Item::Word(word) => {
                    match literal::parse(word, scalar) {
                        Ok(literal) => {
                            bits = literal.bits;
                            if scalar.is_float() {
                                refuse_decimal_comma(&start, word)?;
                            }
                            if literal.too_wide && warnings < MAX_REMARKS {
                                warnings += 1;
                                let (name, result) = (scalar.name(), scalar.format(bits));
                                let message =
                                    format!("{word} does not fit in {name}, and becomes {result}");
                                self.collector.warn(Diagnostic::new(span, message));
                            }
                        }
                        Err(message) if word.starts_with("//") => {
                            return Err(Diagnostic::new(span, message)
                                .help("a comment in a header starts with `#`"));
                        }
                        Err(message) if word == "i" || word.contains(['[', '*', '/', '%']) => {
                            let help =
                                "write `expr` before a formula, or parentheses around one value";
                            return Err(Diagnostic::new(span, message).help(help));
                        }
                        // What follows a misspelt keyword is no list, so reading on would only add noise.
                        Err(message)
                            if errors == MAX_REMARKS
                                || identifier(word).is_ok_and(|(_, name)| name.len() > 2) =>
                        {
                            let keywords = self.stop_words.iter().chain(&data::SOURCES).copied();
                            return Err(Diagnostic::new(span, message).suggest(word, keywords));
                        }
                        Err(message) => {
                            errors += 1;
                            self.collector.error(Diagnostic::new(span, message));
                        }
                    }
                }
            }
            values.bits.push(bits);
            values.spans.extend(self.is_expected.then_some(span));
        }
        open.pop().map_or(Ok(()), |brace| {
            Err(Diagnostic::new(brace.span, "this `{` is never closed"))
        })
    }

    fn close(&self, opening: Option<Brace>, span: Span, next: usize) -> Parsed<()> {
        let opening = opening.ok_or_else(|| Diagnostic::new(span, "this `}` closes nothing"))?;
        let (ty, count) = (self.ty, next - opening.first);
        if ty.is_whole_part(opening.first, count) {
            return Ok(());
        }
        let message =
            format!("these braces hold {count} values, which is no whole {ty} or field of one");
        Err(Diagnostic::new(opening.span.to(span), message)
            .help(format!("one {ty} takes {}", ty.component_count())))
    }
}

struct Brace {
    span: Span,
    first: usize,
}

/// `1,5` on its own may be one and a half or two values. `1,2,3` and `1.0,5` can only be lists.
fn refuse_decimal_comma(at: &Cursor, word: &str) -> Parsed<()> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let Some(after) = at.rest()[word.len()..].strip_prefix(',') else {
        return Ok(());
    };
    let fraction = after
        .split(|c: char| c.is_whitespace() || ",{}".contains(c))
        .next()
        .unwrap_or_default();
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
