//! Reads what a buffer, image or value holds, and how an expectation is compared.
//!
//! The words after the data, `tolerance`, `ftz` and `unordered`, are called modifiers. Data that
//! makes sense in only one direction, such as `random` or `unchanged`, is refused in the other.

use super::cursor::{Cursor, Parsed, identifier};
use super::quoted::quoted;
use super::values::{ListKind, ListReader};
use super::{expr, image, literal, sizes};
use crate::diagnostics::{Collector, Diagnostic, Span, WarningKind};
use crate::model::{Contents, Data, Direction, Edges, Scalar, Tolerance, Type, Values};

/// The keywords that may start `DATA`.
pub(crate) const SOURCES: [&str; 9] = [
    "repeat",
    "random",
    "NULL",
    "expr",
    "file",
    "text",
    "hex",
    "unchanged",
    "reference",
];

/// The keywords that may follow `DATA`: the modifiers, and the properties of an image.
pub(crate) const MODIFIERS: [&str; 10] = {
    // A constant cannot join two arrays, so the properties are taken out one by one.
    let [a, b, c, d, e, f, g] = image::PROPERTIES;
    ["tolerance", "unordered", "ftz", a, b, c, d, e, f, g]
};

/// The spellings of the specification's measure.
const SPEC_ULP: [&str; 2] = ["spec_ulp", "spec_ulps"];

/// How much work one file may cause beyond its own length: the bytes that are read again, for a
/// `repeat` of structs or for `like`, and an eighth of the values that initializers leave out.
pub(crate) const CYCLE_BUDGET: usize = 1 << 22;

/// Reads data, and records the warnings and the mistakes after which a list can go on.
pub(crate) struct DataReader<'a> {
    pub collector: &'a mut Collector,
    /// What the file has left of [`CYCLE_BUDGET`].
    pub cycle_budget: &'a mut usize,
}

impl DataReader<'_> {
    /// Reads `DATA`, but not the modifiers that follow it.
    pub fn contents(
        &mut self,
        cursor: &mut Cursor,
        ty: &Type,
        direction: Direction,
    ) -> Parsed<Contents> {
        let start = *cursor;
        let mut budget_before = *self.cycle_budget;
        let mut kind = ListKind {
            ty,
            direction,
            keeps_unrounded: false,
        };
        let mut data = self.data(cursor, kind)?;
        let span = cursor.span_since(&start);
        if let Some(reason) = why_misplaced(&data, direction) {
            let keyword = start.peek_word();
            return Err(Diagnostic::new(span, format!("`{keyword}` {reason}")));
        }
        if direction == Direction::Out
            && let Some(word) = spec_ulp_ahead(cursor)
        {
            require_floats(ty, word)?;
            // Few lists need their unrounded values, so only those are read again to get them.
            // Their mistakes and warnings have been recorded already.
            let mut again = DataReader {
                collector: &mut Collector::default(),
                cycle_budget: &mut budget_before,
            };
            let mut from_start = start;
            kind.keeps_unrounded = true;
            data = again.data(&mut from_start, kind)?;
        }
        Ok(Contents::new(data, span))
    }

    fn data(&mut self, cursor: &mut Cursor, kind: ListKind) -> Parsed<Data> {
        if cursor.symbol("?") {
            return Ok(Data::Pending);
        }
        let data = match cursor.any_keyword(&SOURCES) {
            None => Data::List(self.list(cursor, kind, Values::default())?),
            Some("repeat") => Data::Repeat(self.cycle(cursor, kind)?),
            Some("random") => random(cursor)?,
            Some("NULL") => Data::Null,
            Some("expr") => Data::Expr(expr::expression(cursor)?),
            Some("file") => Data::File(cursor.path()?.value),
            Some("text") => match cursor.read(quoted) {
                Some(bytes) => Data::Text(bytes),
                None => return Err(cursor.expected("quoted text with C's escapes")),
            },
            Some("hex") => hex(cursor, kind.direction)?,
            Some("unchanged") => Data::Unchanged,
            Some("reference") => {
                let kernel = cursor.identifier("the name of the reference kernel")?;
                Data::Reference(cursor.spanned(kernel))
            }
            Some(keyword) => unreachable!("`{keyword}` is in `SOURCES`, but has no reader"),
        };
        Ok(data)
    }

    /// Reads a list, which must not be empty, and appends it to `values`.
    fn list(&mut self, cursor: &mut Cursor, kind: ListKind, mut values: Values) -> Parsed<Values> {
        let start = *cursor;
        if kind.ty.is_provisional() {
            pass_over_list(cursor)?;
            return Ok(values);
        }
        ListReader::new(kind, self).read(cursor, &mut values)?;
        if values.bits.is_empty() {
            Err(start.expected("values"))
        } else {
            Ok(values)
        }
    }

    /// Reads the list after `repeat`.
    ///
    /// Over a struct, one written value may fall on fields of several types, and has other bits in
    /// each. So the list is read again and again, until it ends where an element ends.
    fn cycle(&mut self, cursor: &mut Cursor, kind: ListKind) -> Parsed<Values> {
        let (start, ty) = (*cursor, kind.ty);
        let mut values = self.list(cursor, kind, Values::default())?;
        if !matches!(ty, Type::Struct(_)) {
            return Ok(values);
        }
        while !values.bits.len().is_multiple_of(ty.component_count()) {
            if !self.can_afford(start.rest().len()) {
                let message = format!("these values take too long to line up with {ty}");
                let mistake = Diagnostic::new(cursor.span_since(&start), message);
                return Err(mistake.help("repeat whole elements"));
            }
            let mut again = start;
            values = self.list(&mut again, kind, values)?;
        }
        Ok(values)
    }

    /// Takes `cost` from the file's budget, if that much is left.
    pub fn can_afford(&mut self, cost: usize) -> bool {
        let left = self.cycle_budget.checked_sub(cost);
        *self.cycle_budget = left.unwrap_or(*self.cycle_budget);
        left.is_some()
    }

    /// Reads one modifier if one is next, and says whether one was.
    pub fn modifier(
        &mut self,
        cursor: &mut Cursor,
        contents: &mut Contents,
        direction: Direction,
    ) -> Parsed<bool> {
        let start = *cursor;
        if cursor.keyword("unordered") {
            contents.unordered = true;
        } else if cursor.keyword("ftz") {
            contents.ftz = true;
        } else if cursor.keyword("tolerance") {
            contents.tolerances.push(tolerance(cursor)?);
        } else {
            return Ok(false);
        }
        let is_nmse = |tolerance: &Tolerance| matches!(tolerance, Tolerance::Nmse(_));
        if contents.unordered && contents.tolerances.iter().any(is_nmse) {
            let message =
                "`nmse` compares values in their places, so it cannot go with `unordered`";
            return Err(Diagnostic::new(cursor.span_since(&start), message));
        }
        if direction == Direction::In {
            self.collector.warn(
                WarningKind::NoEffect,
                cursor.span_since(&start),
                "this has no effect on an input",
            );
        }
        Ok(true)
    }
}

/// Why `data` cannot stand in an argument of this direction, if it cannot.
fn why_misplaced(data: &Data, direction: Direction) -> Option<&'static str> {
    match (data, direction) {
        (Data::Random { .. } | Data::Null, Direction::Out) => Some("can only be an input"),
        (Data::Unchanged | Data::Reference(_) | Data::Pending, Direction::In) => {
            Some("can only be expected, in `arg_out`")
        }
        _ => None,
    }
}

/// The place of the word in a `tolerance N spec_ulp` among the modifiers that start at `cursor`.
fn spec_ulp_ahead(cursor: &Cursor) -> Option<Span> {
    let mut ahead = *cursor;
    while !ahead.is_done() {
        if ahead.keyword("tolerance") {
            ahead.word();
            let start = ahead;
            if ahead.any_keyword(&SPEC_ULP).is_some() {
                return Some(ahead.span_since(&start));
            }
        } else if ahead.word().is_none() {
            ahead.symbol(",");
        }
    }
    None
}

/// Refuses the `spec_ulp` at `span` on a type where it could allow nothing.
fn require_floats(ty: &Type, span: Span) -> Parsed<()> {
    let is_float = |index| ty.component(index).scalar.is_float();
    if ty.is_provisional() || (0..ty.component_count()).any(is_float) {
        return Ok(());
    }
    let message = format!("`spec_ulp` measures floating values, and {ty} has none");
    Err(Diagnostic::new(span, message).help("for integers, write `tolerance N`"))
}

/// Reads what follows `random`: a seed, a range and `edges`, each optional and in any order.
fn random(cursor: &mut Cursor) -> Parsed<Data> {
    let mut seed = None;
    let mut range = None;
    let mut edges = None;
    loop {
        if seed.is_none() && cursor.keyword("seed") {
            seed = Some(Box::new(expr::number_or_parentheses(cursor, "the seed")?));
        } else if range.is_none() && cursor.keyword("range") {
            let low = expr::number_or_parentheses(cursor, "the range's low end")?;
            cursor.symbol(",");
            let high = expr::number_or_parentheses(cursor, "the range's high end")?;
            range = Some(Box::new([low, high]));
        } else if edges.is_none() && cursor.keyword("edges") {
            edges = Some(wanted_edges(cursor));
        } else {
            break;
        }
    }
    let starts_number = |c: char| c.is_ascii_digit() || c == '-';
    if cursor.rest().starts_with(starts_number) {
        let mistake = cursor.expected("`seed` or `range`");
        return Err(mistake.help("write `random range LO HI`"));
    }
    if cursor.at_keyword("inf") || cursor.at_keyword("nan") {
        let word = cursor.peek_word();
        let message = format!("`{word}` must follow the word `edges`");
        return Err(Diagnostic::new(cursor.span_of(word), message));
    }
    Ok(Data::Random { seed, range, edges })
}

/// Reads what follows `edges`.
fn wanted_edges(cursor: &mut Cursor) -> Edges {
    let mut edges = Edges::default();
    while let Some(word) = cursor.any_keyword(&["inf", "nan"]) {
        edges.has_infinities |= word == "inf";
        edges.has_nan |= word == "nan";
        cursor.symbol(",");
    }
    edges
}

/// Reads what follows `tolerance`.
fn tolerance(cursor: &mut Cursor) -> Parsed<Tolerance> {
    if cursor.keyword("exact") {
        return Ok(Tolerance::Exact);
    }
    let start = *cursor;
    let word = cursor.word().unwrap_or_default();
    let Some(bound) = tolerance_bound(word) else {
        return Err(start.expected("a tolerance: a finite number from 0 up, or `exact`"));
    };
    if cursor.rest().starts_with(',') {
        return Err(start
            .expected("a tolerance")
            .help("a comma is ambiguous here; write a decimal point"));
    }
    // An integer is read again as one, because a double loses the low bits of a large bound.
    let whole = match literal::parse(word, Scalar::ULong) {
        Ok(literal) if literal.too_wide_for.is_none() => literal.bits,
        _ => bound as u64,
    };
    if cursor.any_keyword(&["ulp", "ulps"]).is_some() {
        Ok(Tolerance::Ulp { bound, whole })
    } else if cursor.any_keyword(&SPEC_ULP).is_some() {
        Ok(Tolerance::SpecUlp(bound))
    } else if cursor.keyword("nmse") {
        Ok(Tolerance::Nmse(bound))
    } else if cursor.keyword("rel") {
        Ok(Tolerance::Relative(bound))
    } else {
        Ok(Tolerance::Absolute { bound, whole })
    }
}

/// Reads what would follow the word `tolerance`, where it stands outside a file.
pub fn parse_tolerance(text: &str) -> Result<Tolerance, Diagnostic> {
    sizes::standalone(text, tolerance)
}

/// The value of `word`, if it is a finite number from 0 up.
fn tolerance_bound(word: &str) -> Option<f64> {
    let literal = literal::parse(word, Scalar::Double).ok()?;
    let bound = f64::from_bits(literal.bits);
    (bound.is_finite() && bound >= 0.0).then_some(bound)
}

/// Moves to the end of a list whose type is not known yet.
fn pass_over_list(cursor: &mut Cursor) -> Parsed<()> {
    if cursor.is_done() || at_modifier(cursor) {
        return Err(cursor.expected("values"));
    }
    // Within brackets, a word such as `tolerance` is the name of a field or a parameter.
    let mut depth = 0usize;
    while let Some(next) = cursor.rest().chars().next()
        && (depth > 0 || !at_modifier(cursor))
    {
        if cursor.read(quoted).is_none() && cursor.read(identifier).is_none() {
            match next {
                '(' | '{' => depth += 1,
                ')' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            cursor.advance(next.len_utf8());
        }
    }
    Ok(())
}

/// Reads words of hex digits, up to a modifier or the end of the value.
fn hex(cursor: &mut Cursor, direction: Direction) -> Parsed<Data> {
    let (mut bytes, mut ignored_bytes) = (Vec::new(), Vec::new());
    while !at_modifier(cursor) {
        let Some(word) = cursor.word() else { break };
        let mistake = |message| Err(Diagnostic::new(cursor.span_of(word), message));
        for pair in word.as_bytes().chunks(2) {
            match (hex_byte(pair), pair, direction) {
                (Some(byte), ..) => bytes.push(byte),
                (None, b"__", Direction::Out) => {
                    ignored_bytes.push(bytes.len() as u32);
                    bytes.push(0);
                }
                (None, b"__", _) => return mistake("`__` may stand only among expected bytes"),
                (None, ..) => return mistake("`hex` takes pairs of hex digits, without 0x"),
            }
        }
        cursor.symbol(",");
    }
    Ok(Data::Hex(bytes, ignored_bytes))
}

fn hex_byte(pair: &[u8]) -> Option<u8> {
    let &[high, low] = pair else { return None };
    let high = char::from(high).to_digit(16)?;
    let low = char::from(low).to_digit(16)?;
    Some((high * 16 + low) as u8)
}

/// Whether one of [`MODIFIERS`] is next, which ends the data.
pub(crate) fn at_modifier(cursor: &Cursor) -> bool {
    MODIFIERS.iter().any(|word| cursor.at_keyword(word))
}
