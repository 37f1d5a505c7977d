//! Takes the types that `structs` names from the source.
//!
//! The sanitizer's parser gives the names of the fields, and the driver's compiler gives all else:
//! each offset, size and type. So packing and alignment are those that the kernel really has.

use super::SourceReader;
use super::built::BuiltProgram;
use crate::common::model::{
    Finding, NotSanitized, StructValue, TestSource, TypeFacts, without_tag,
};
use crate::worker::launch::resolve::{FieldFacts, ProgramFacts, TypeQuestions};
use clc::{FieldOutline, StructOutline};
use kernlit_parser::{Diagnostic, Field, MAX_STRUCT_COMPONENTS, Scalar, Spanned, StructType, Type};
use std::collections::{BTreeMap, HashMap};

/// Why a name in `structs` gives no type.
#[derive(Debug, thiserror::Error)]
enum TypeError {
    #[error("the source has no struct `{0}`, and no typedef of a number with that name")]
    Unknown(String),
    #[error("the compiler does not tell the size of `{0}`")]
    NoSize(String),
    #[error("`{0}` must hold from 1 to {MAX_STRUCT_COMPONENTS} values")]
    ValueCount(String),
    #[error("the compiler does not tell where `{0}` lies")]
    NoOffset(String),
    #[error("no type that a header knows is like that of `{0}`")]
    UnlikeAny(String),
}

/// The working directory must be the test's folder.
pub fn find(
    names: &[Spanned<String>],
    test: &TestSource,
    program: &BuiltProgram,
    reader: &mut SourceReader,
) -> Result<HashMap<String, Type>, Finding> {
    let mut types = HashMap::new();
    let Some(first) = names.first() else {
        return Ok(types);
    };
    let words: Vec<&str> = names.iter().map(|name| name.value.as_str()).collect();
    learn(&words, test, program, reader).map_err(|reason| unreadable(first, reason))?;
    for name in names {
        let ty = type_of(&name.value, program);
        let ty = ty.map_err(|problem| Finding::mistake(name.span, problem.to_string()))?;
        types.insert(name.value.clone(), ty);
    }
    Ok(types)
}

/// The scalars of each struct with one of these names, unless `structs` could not take it.
pub fn values_of(
    type_names: &[&str],
    test: &TestSource,
    program: &BuiltProgram,
    reader: &mut SourceReader,
) -> BTreeMap<String, Vec<StructValue>> {
    let words = Vec::from_iter(type_names.iter().map(|name| without_tag(name)));
    // All together cost one build. If one struct spoils that, the others are still learnt below.
    let _ = learn(&words, test, program, reader);
    let values_of_one = |(name, word): (&&str, &str)| {
        learn(&[word], test, program, reader).ok()?;
        let ty = type_of(word, program).ok()?;
        let value = |index| StructValue {
            path: ty.component_name(index),
            offset: ty.component(index).offset,
            scalar: ty.component(index).scalar,
        };
        let values = (0..ty.component_count()).map(value);
        Some((name.to_string(), values.collect()))
    };
    (type_names.iter().zip(words).filter_map(values_of_one)).collect()
}

/// Has `clc` and then the compiler tell what they know of the names that are new to `program`.
fn learn(
    words: &[&str],
    test: &TestSource,
    program: &BuiltProgram,
    reader: &mut SourceReader,
) -> Result<(), NotSanitized> {
    let mut known = program.outlines.borrow_mut();
    let mut words = words.to_vec();
    words.retain(|word| !known.contains_key(*word));
    if words.is_empty() {
        return Ok(());
    }
    let outlines = reader.read(test, program, |program, answers| {
        clc::outline_structs(program, answers, &words)
    })?;
    let mut questions = TypeQuestions::default();
    for (word, outline) in words.into_iter().zip(outlines) {
        if let Some(StructOutline { spelling, fields }) = &outline {
            questions.types.insert(spelling.clone());
            add_questions(spelling, "", fields, &mut questions);
        } else {
            questions.types.insert(word.into());
        }
        known.insert(word.into(), outline);
    }
    program.learn(questions);
    Ok(())
}

fn unreadable(name: &Spanned<String>, reason: NotSanitized) -> Diagnostic {
    let reason = match &reason {
        NotSanitized::Obstacle(reason) => reason,
        _ => "the program has no source",
    };
    let message = format!("cannot find the source's structs: {reason}");
    let help = format!(
        "declare them in the header, as in `[struct {}]`",
        name.value
    );
    Diagnostic::new(name.span, message).help(help)
}

/// Asks about each field, and about the first item along each dimension of an array.
fn add_questions(name: &str, outer: &str, fields: &[FieldOutline], questions: &mut TypeQuestions) {
    for field in fields {
        let paths = paths_of(outer, field);
        let innermost = format!("{}.", paths[field.dimensions]);
        questions
            .fields
            .extend(paths.into_iter().map(|path| (name.to_owned(), path)));
        add_questions(name, &innermost, &field.fields, questions);
    }
}

/// Such as `m`, `m[0]` and `m[0][0]`.
fn paths_of(outer: &str, field: &FieldOutline) -> Vec<String> {
    let path = |depth| format!("{outer}{}{}", field.name, "[0]".repeat(depth));
    (0..=field.dimensions).map(path).collect()
}

/// `program` must have learnt the name.
fn type_of(name: &str, program: &BuiltProgram) -> Result<Type, TypeError> {
    let outlines = program.outlines.borrow();
    let outline = outlines.get(name).and_then(Option::as_ref);
    let spelling = outline.map_or(name, |outline| &outline.spelling);
    let unknown = || TypeError::Unknown(name.into());
    match (program.type_facts(spelling), outline) {
        (Some(TypeFacts::Alias(alias)), _) => Type::built_in(&alias).ok_or_else(unknown),
        (Some(TypeFacts::Opaque { bytes, align }), Some(outline)) => {
            let fields = Layouts { program, spelling }.fields("", 0, &outline.fields)?;
            with_layout(name, bytes, align, fields)
        }
        (None, Some(_)) => Err(TypeError::NoSize(name.into())),
        _ => Err(unknown()),
    }
}

fn with_layout(name: &str, bytes: u64, align: u64, fields: Vec<Field>) -> Result<Type, TypeError> {
    let layout = StructType::with_layout(name, bytes as usize, align as usize, fields);
    let problem = || TypeError::ValueCount(name.into());
    Ok(Type::Struct(layout.ok_or_else(problem)?.into()))
}

/// What the compiler has said of the fields of one struct, at any depth.
struct Layouts<'a> {
    program: &'a BuiltProgram,
    spelling: &'a str,
}

impl Layouts<'_> {
    /// The fields of the struct that lies at the path `outer` and at the offset `start`.
    ///
    /// Values cannot be given for the same bytes twice, so of the members of a union only the first
    /// is kept, unless a later one reaches further.
    fn fields(
        &self,
        outer: &str,
        start: u64,
        outlines: &[FieldOutline],
    ) -> Result<Vec<Field>, TypeError> {
        let mut kept: Vec<Field> = Vec::new();
        for outline in outlines {
            let Some(field) = self.field(outer, start, outline)? else {
                continue;
            };
            let apart = kept.partition_point(|earlier| earlier.end() <= field.offset);
            let is_covered = kept.last().is_some_and(|last| last.end() >= field.end());
            let would_cut = kept.get(apart).is_some_and(|it| it.offset < field.offset);
            if !is_covered && !would_cut {
                kept.truncate(apart);
                kept.push(field);
            }
        }
        Ok(kept)
    }

    /// `None` for a field that takes no room.
    fn field(
        &self,
        outer: &str,
        start: u64,
        outline: &FieldOutline,
    ) -> Result<Option<Field>, TypeError> {
        let paths = paths_of(outer, outline);
        let mut levels: Vec<FieldFacts> = Vec::new();
        for path in &paths {
            match self.program.field_facts(self.spelling, path) {
                Some(facts) if facts.bytes == 0 => return Ok(None),
                Some(facts) => levels.push(facts),
                None if outline.is_open_array => return Ok(None),
                None => return Err(TypeError::NoOffset(path.clone())),
            }
        }
        let (item, path) = (&levels[outline.dimensions], &paths[outline.dimensions]);
        let ty = match &item.ty {
            Some(ty) => ty.clone(),
            None if outline.fields.is_empty() => {
                plain_type(outline, item.bytes).ok_or_else(|| TypeError::UnlikeAny(path.clone()))?
            }
            None => {
                let fields = self.fields(&format!("{path}."), item.offset, &outline.fields)?;
                with_layout(&outline.name, item.bytes, 1, fields)?
            }
        };
        let length = |pair: &[FieldFacts]| (pair[0].bytes / pair[1].bytes) as usize;
        let lengths = levels.windows(2).map(length).collect();
        let offset = (item.offset - start) as usize;
        Ok(Some(Field::new(&outline.name, ty, lengths, offset)))
    }
}

/// What stands for a type that the compiler does not name, such as `bool`, a pointer, an atomic, or
/// `half` on a device that cannot compute with it.
fn plain_type(outline: &FieldOutline, bytes: u64) -> Option<Type> {
    let is_like = |scalar: Scalar| match outline.is_float {
        true => scalar.is_float(),
        false => !scalar.is_signed(),
    };
    Type::all_built_in().find(|ty| {
        ty.size() as u64 == bytes
            && ty.component_count() == outline.lanes
            && is_like(ty.component(0).scalar)
    })
}
