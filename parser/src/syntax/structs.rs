//! Reads `[struct NAME]` sections, and looks types up by name.
//!
//! A field may use a struct that is declared further down, so a struct is laid out when it is first
//! needed. A struct with a mistake still gets a type, so that its uses do not report it as unknown.

use super::cursor::{Cursor, Parsed, identifier};
use super::late::LateFacts;
use super::lines::Section;
use super::section_line::SectionKind;
use super::spelling::{is_name, is_reserved};
use super::{expr, keys};
use crate::diagnostics::{Collector, Diagnostic, Span, Spanned};
use crate::model::{MAX_DEPTH, MAX_STRUCT_COMPONENTS, Scalar, StructType, Type};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

/// Words that start another kind of argument, and so cannot name a type.
pub(super) const ARGUMENT_KINDS: [&str; 4] = ["buffer", "image", "local", "sampler"];

/// Stands in for a struct that could not be laid out. Any number is a valid value of it.
const PLACEHOLDER: Type = Type::of(Scalar::Double);

static BUILT_IN_NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| Type::all_built_in().map(|ty| ty.to_string()).collect());

/// The types that one header may use.
#[derive(Default)]
pub(crate) struct Types<'a> {
    /// The structs' names in the file's order.
    names: Vec<&'a str>,
    declared: HashMap<&'a str, &'a Section<'a>>,
    laid_out: HashMap<&'a str, Type>,
    from_source: BTreeMap<String, Type>,
    /// The structs that are being laid out, the outermost first.
    in_progress: Vec<&'a str>,
}

impl<'a> Types<'a> {
    /// Lays out every struct that `sections` declare. Those in `from_source` are provisional unless
    /// there are `facts`.
    pub fn new(
        sections: &'a [Section<'a>],
        from_source: &[Spanned<String>],
        facts: Option<&dyn LateFacts>,
        collector: &mut Collector,
    ) -> Self {
        let mut types = Types::default();
        for name in from_source {
            collector.keep(types.take_from_source(name, facts));
        }
        for section in sections {
            if section.kind == SectionKind::Struct {
                collector.keep(types.declare(section));
            }
        }
        for name in types.names.clone() {
            let outcome = types.lay_out(name, types.declared[name].span, collector);
            collector.keep(outcome);
        }
        types
    }

    /// The built-in type or the struct that has this name.
    pub fn named(&self, name: &str) -> Option<Type> {
        let declared = || self.laid_out.get(name).or(self.from_source.get(name));
        Type::built_in(name).or_else(|| declared().cloned())
    }

    /// Reads the name of a built-in type or of a struct.
    pub fn read(&self, cursor: &mut Cursor) -> Parsed<Type> {
        let name = cursor.identifier("a type")?;
        if let Some(ty) = self.named(name) {
            return Ok(ty);
        }
        let known = BUILT_IN_NAMES
            .iter()
            .map(String::as_str)
            .chain(ARGUMENT_KINDS)
            .chain(self.names.iter().copied())
            .chain(self.from_source.keys().map(String::as_str));
        let message = format!("unknown type or struct `{name}`");
        let help = match name.eq_ignore_ascii_case("null") {
            true => "a null pointer is written `buffer uchar[1] NULL`".into(),
            false => format!("if it is a type of the source, write `structs: {name}` in [config]"),
        };
        let mistake = Diagnostic::new(cursor.span_of(name), message).help(help);
        Err(mistake.suggest(name, known))
    }

    fn take_from_source(
        &mut self,
        name: &Spanned<String>,
        facts: Option<&dyn LateFacts>,
    ) -> Parsed<()> {
        let Spanned { value: name, span } = name;
        self.check_is_free(name, *span)?;
        let ty = match facts {
            Some(facts) => facts.source_type(name),
            None => Some(Type::provisional(name)),
        };
        let unknown = || Diagnostic::new(*span, format!("the source has no type `{name}`"));
        self.from_source
            .insert(name.clone(), ty.ok_or_else(unknown)?);
        Ok(())
    }

    fn check_is_free(&self, name: &str, span: Span) -> Parsed<()> {
        let message = if is_reserved(name) {
            format!("`{name}` already has a meaning, so it cannot name a struct")
        } else if self.declared.contains_key(name) || self.from_source.contains_key(name) {
            format!("struct `{name}` is declared twice")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(span, message))
    }

    fn declare(&mut self, section: &'a Section<'a>) -> Parsed<()> {
        let name = section.name;
        if !is_name(name) {
            let message = "a struct needs a name, as in `[struct particle]`";
            return Err(Diagnostic::new(section.span, message));
        }
        self.check_is_free(name, section.span)?;
        self.declared.insert(name, section);
        self.names.push(name);
        Ok(())
    }

    /// Gives a declared struct its type. A cycle or too deep a nesting is reported at `used_at`.
    fn lay_out(&mut self, name: &'a str, used_at: Span, collector: &mut Collector) -> Parsed<()> {
        if self.laid_out.contains_key(name) {
            return Ok(());
        }
        if let Some(first) = self.in_progress.iter().position(|outer| *outer == name) {
            let path = self.in_progress[first..].join(" > ");
            let message = format!("struct `{name}` contains itself: {path} > {name}");
            return Err(Diagnostic::new(used_at, message));
        }
        if self.in_progress.len() >= MAX_DEPTH {
            return Err(too_deep(used_at));
        }
        let section = self.declared[name];
        self.in_progress.push(name);
        let layout = self.read_fields(section, collector);
        self.in_progress.pop();

        if section.entries.is_empty() {
            let message = format!("struct `{name}` has no `field`");
            collector.refuse(section.span, message);
        } else if layout.depth > MAX_DEPTH {
            collector.error(too_deep(used_at));
        }
        let ty = if layout.fields.is_empty() || layout.depth > MAX_DEPTH {
            PLACEHOLDER
        } else {
            Type::Struct(Arc::new(layout))
        };
        self.laid_out.insert(name, ty);
        Ok(())
    }

    fn read_fields(&mut self, section: &'a Section<'a>, collector: &mut Collector) -> StructType {
        let (mut layout, mut names) = (StructType::new(section.name), HashSet::new());
        for (_, entry) in keys::checked(section, collector) {
            let outcome = self.add_field(&mut entry.cursor(), &mut layout, &mut names, collector);
            collector.keep(outcome);
        }
        layout
    }

    /// Reads `NAME TYPE` or `NAME TYPE[LENGTH]`. `names` are those of the lines above it.
    fn add_field(
        &mut self,
        cursor: &mut Cursor<'a>,
        layout: &mut StructType,
        names: &mut HashSet<&'a str>,
        collector: &mut Collector,
    ) -> Parsed<()> {
        let name = cursor.identifier("the field's name")?;
        if !names.insert(name) {
            let message = format!("field `{name}` is declared twice");
            return Err(Diagnostic::new(cursor.span_of(name), message));
        }
        if let Ok((_, inner)) = identifier(cursor.rest())
            && self.declared.contains_key(inner)
        {
            self.lay_out(inner, cursor.span_of(inner), collector)?;
        }
        let ty = self.read(cursor)?;
        let array_length = array_length(cursor)?;
        cursor.finish(&[])?;
        layout.push(name, ty, array_length).ok_or_else(|| {
            let message = format!("a struct may hold at most {MAX_STRUCT_COMPONENTS} values");
            Diagnostic::new(cursor.span_of(name), message)
        })
    }
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("structs may nest at most {MAX_DEPTH} deep"))
}

/// Reads a field's `[LENGTH]`, if it has one. The layout depends on it, so it is a plain number.
fn array_length(cursor: &mut Cursor) -> Parsed<Option<usize>> {
    if !cursor.symbol("[") {
        return Ok(None);
    }
    let length = expr::expression(cursor)?;
    let Some(Ok(count @ 1..)) = length.as_integer().map(usize::try_from) else {
        let message = "a field's length is a number above 0";
        return Err(Diagnostic::new(length.span, message));
    };
    cursor.expect("]")?;
    Ok(Some(count))
}
