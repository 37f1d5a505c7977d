//! Reads `[struct NAME]` sections, and looks types up by name.

use super::cursor::{Cursor, Parsed, identifier};
use super::expr;
use super::lines::{Entry, Section, SectionKind};
use crate::diagnostics::{Collector, Diagnostic, Span};
use crate::model::{MAX_DEPTH, MAX_STRUCT_COMPONENTS, Scalar, StructType, Type};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

/// Words that start another kind of argument, and so cannot name a type.
const ARGUMENT_KINDS: [&str; 4] = ["buffer", "image", "local", "sampler"];

static BUILT_IN_NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| Type::all_built_in().map(|ty| ty.to_string()).collect());

/// The types that one header may use.
pub(crate) struct Types<'a> {
    names: Vec<&'a str>,
    declared: HashMap<&'a str, &'a Section<'a>>,
    laid_out: HashMap<&'a str, Type>,
    open: Vec<&'a str>,
}

impl<'a> Types<'a> {
    pub fn new(sections: &'a [Section<'a>], collector: &mut Collector) -> Self {
        let mut types = Types {
            names: vec![],
            declared: HashMap::new(),
            laid_out: HashMap::new(),
            open: vec![],
        };
        for section in sections
            .iter()
            .filter(|section| section.kind == SectionKind::Struct)
        {
            let name = section.name;
            let problem = if identifier(name).map(|(rest, _)| rest) != Ok("") {
                "a struct needs a name, as in `[struct particle]`".into()
            } else if Type::built_in(name).is_some()
                || ARGUMENT_KINDS.contains(&&*name.to_lowercase())
            {
                format!("`{name}` already has a meaning, so it cannot name a struct")
            } else if types.declared.insert(name, section).is_some() {
                format!("struct `{name}` is declared twice")
            } else {
                types.names.push(name);
                continue;
            };
            collector.error(Diagnostic::new(section.span, problem));
        }
        for name in types.names.clone() {
            let laid_out = types.lay_out(name, types.declared[name].span, collector);
            collector.keep(laid_out);
        }
        types
    }

    pub fn read(&self, cursor: &mut Cursor) -> Parsed<Type> {
        let name = cursor.identifier("a type")?;
        Type::built_in(name)
            .or_else(|| self.laid_out.get(name).cloned())
            .ok_or_else(|| {
                let known = BUILT_IN_NAMES
                    .iter()
                    .map(String::as_str)
                    .chain(ARGUMENT_KINDS);
                Diagnostic::new(
                    cursor.span_of(name),
                    format!("unknown type or struct `{name}`"),
                )
                .suggest(name, known.chain(self.names.iter().copied()))
            })
    }

    fn lay_out(&mut self, name: &'a str, used_at: Span, collector: &mut Collector) -> Parsed<()> {
        if self.laid_out.contains_key(name) {
            return Ok(());
        }
        if let Some(first) = self.open.iter().position(|open| *open == name) {
            let path = self.open[first..].join(" > ");
            return Err(Diagnostic::new(
                used_at,
                format!("struct `{name}` contains itself: {path} > {name}"),
            ));
        }
        let too_deep = Diagnostic::new(
            used_at,
            format!("structs may nest at most {MAX_DEPTH} deep"),
        );
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep);
        }
        self.open.push(name);
        let (section, mut layout, mut seen) =
            (self.declared[name], StructType::new(name), HashSet::new());
        for entry in &section.entries {
            let added = self.add_field(entry, &mut layout, &mut seen, collector);
            collector.keep(added);
        }
        self.open.pop();
        if section.entries.is_empty() {
            collector.error(Diagnostic::new(
                section.span,
                format!("struct `{name}` has no `field`"),
            ));
        } else if layout.depth > MAX_DEPTH {
            collector.error(too_deep);
        }
        // A struct with a mistake still gets a type, so that its uses do not report it as unknown.
        let ty = match layout.fields.is_empty() || layout.depth > MAX_DEPTH {
            true => Type::Vector {
                scalar: Scalar::Double,
                width: 1,
            },
            false => Type::Struct(Arc::new(layout)),
        };
        self.laid_out.insert(name, ty);
        Ok(())
    }

    fn add_field(
        &mut self,
        entry: &'a Entry,
        layout: &mut StructType,
        seen: &mut HashSet<&'a str>,
        collector: &mut Collector,
    ) -> Parsed<()> {
        if !entry.key.eq_ignore_ascii_case("field") {
            return Err(Diagnostic::new(
                entry.key_span,
                "a struct holds only `field: NAME TYPE` lines",
            ));
        }
        let mut cursor = entry.cursor();
        let name = cursor.identifier("the field's name")?;
        if !seen.insert(name) {
            return Err(Diagnostic::new(
                cursor.span_of(name),
                format!("field `{name}` is declared twice"),
            ));
        }
        if let Ok((_, inner)) = identifier(cursor.rest())
            && self.declared.contains_key(inner)
        {
            self.lay_out(inner, cursor.span_of(inner), collector)?;
        }
        let ty = self.read(&mut cursor)?;
        let mut array_length = None;
        if cursor.symbol("[") {
            let length = expr::expression(&mut cursor)?;
            let count = length
                .as_integer()
                .and_then(|count| usize::try_from(count).ok())
                .filter(|&count| count > 0);
            array_length = Some(count.ok_or(Diagnostic::new(
                length.span,
                "a field's length is a number above 0",
            ))?);
            cursor.expect("]")?;
        }
        cursor.finish(&[])?;
        layout.push(name, ty, array_length).ok_or_else(|| {
            Diagnostic::new(
                cursor.span_of(name),
                format!("a struct may hold at most {MAX_STRUCT_COMPONENTS} values"),
            )
        })
    }
}
