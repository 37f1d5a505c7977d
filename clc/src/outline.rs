//! Gives the names of a struct's fields, which no driver tells.
//!
//! It says nothing of sizes or offsets. Those are for the driver's compiler to work out.

use crate::scalar::Scalar;
use crate::tree::Unit;
use crate::types::{Length, Type, TypeKind};
use crate::{Answers, Obstacle, Program, parse};

/// Each field adds to the program that asks the compiler about it.
const MAX_FIELDS: usize = 4096;

/// A struct or a union of the source.
pub struct StructOutline {
    /// How the source names its type, such as `block` or `struct block`.
    pub spelling: String,
    /// In the source's order. Those of a member without a name stand in that member's place.
    pub fields: Vec<FieldOutline>,
}

/// One field. All but its name and dimensions is about its innermost items, if it is an array.
pub struct FieldOutline {
    /// Its name, once the macros are expanded.
    pub name: String,
    /// How many subscripts it takes.
    pub dimensions: usize,
    /// Whether it is an array without a length.
    pub is_open_array: bool,
    /// Its own fields, if it is a struct or a union.
    pub fields: Vec<FieldOutline>,
    /// Whether it is known to be of a floating type.
    pub is_float: bool,
    /// The number of its components, which is 1 unless it is known to be a vector.
    pub lanes: usize,
}

/// For each of `names`, the struct that has it as its typedef or its tag, or that a macro of that
/// name stands for.
pub fn outline_structs(
    program: &Program,
    answers: &Answers,
    names: &[&str],
) -> Result<Vec<Option<StructOutline>>, Obstacle> {
    let mut found: Vec<Option<StructOutline>> = names.iter().map(|_| None).collect();
    for keyword in ["", "struct "] {
        let missing = (0..names.len()).filter(|&index| found[index].is_none());
        let spelt = Vec::from_iter(missing.map(|index| (index, keyword.to_owned() + names[index])));
        if spelt.is_empty() {
            break;
        }
        // A variable of each type lets the preprocessor and the parser say what its name means.
        let mut source = format!("{}\n\n", program.source);
        for (index, spelling) in &spelt {
            source += &format!("{spelling} {};\n", variable_name(*index));
        }
        let source = &source;
        parse(&Program { source, ..*program }, answers, |unit| {
            for (index, spelling) in spelt {
                let (name, mut room) = (variable_name(index), MAX_FIELDS);
                if let Some(variable) = unit.variables.iter().rfind(|last| *last.name == name) {
                    let fields = fields_of(unit, &variable.ty, &mut room)?;
                    found[index] =
                        (!fields.is_empty()).then_some(StructOutline { spelling, fields });
                }
            }
            Ok(())
        })??;
    }
    Ok(found)
}

fn variable_name(index: usize) -> String {
    format!("kernlit_struct_{index}")
}

/// It is empty unless `ty` is a struct or a union. `room` is how many more fields there may be.
fn fields_of(unit: &Unit, ty: &Type, room: &mut usize) -> Result<Vec<FieldOutline>, Obstacle> {
    let TypeKind::Record(record) = ty.kind else {
        return Ok(Vec::new());
    };
    let mut all = Vec::new();
    for field in unit.records[record].fields.iter().flatten() {
        *room = room
            .checked_sub(1)
            .ok_or(Obstacle::TooManyFields(MAX_FIELDS))?;
        let (item, dimensions) = field.ty.innermost();
        all.push(FieldOutline {
            name: field.name.to_string(),
            dimensions,
            is_open_array: matches!(field.ty.kind, TypeKind::Array(_, Length::Open)),
            fields: fields_of(unit, item, room)?,
            is_float: item.scalar().is_some_and(Scalar::is_float),
            lanes: item.lanes().unwrap_or(1).into(),
        });
    }
    Ok(all)
}
