//! Where a struct or a union comes from.

use super::bytes::{Byte, draw_bytes};
use super::initialisers::Initialiser;
use super::types::Type;
use super::{Drawer, Object};
use crate::choices::Choices;
use crate::families::calls::element;
use crate::families::storage::{AddressSpace, Filler, PERIOD, data};
use clc::Scalar::UChar;
use itertools::Itertools;
use kernlit_parser::{HeaderKey, HeaderSection};

/// A larger object would take too much of the room for parameters.
const LARGEST_PARAMETER: usize = 96;

#[derive(Clone, Copy)]
enum Source {
    Buffer,
    ChangedBuffer,
    ConstantBuffer,
    Parameter,
    Initialiser,
    ProgramScope,
}

impl Drawer<'_> {
    pub(super) fn source(&mut self, choices: &mut Choices, ty: &Type) -> Object {
        let sources = [
            (4, Source::Buffer),
            (2, Source::ChangedBuffer),
            (2, Source::ConstantBuffer),
            (4, Source::Parameter),
            (3, Source::Initialiser),
            (2, Source::ProgramScope),
        ];
        // OpenCL C 1.2 lets no parameter of a kernel hold a `half`.
        let may_be_parameter = ty.size() <= LARGEST_PARAMETER && !ty.has_half();
        choices.part("source", |choices| {
            match choices.weighted("kind", &sources) {
                Source::ChangedBuffer => self.writable_buffer(choices, ty),
                Source::ConstantBuffer => self.buffer(choices, ty, AddressSpace::Constant),
                Source::Parameter if may_be_parameter => self.parameter(choices, ty),
                Source::Initialiser => self.initialised(choices, ty),
                Source::ProgramScope => self.program_scope(choices, ty),
                Source::Buffer | Source::Parameter => {
                    self.buffer(choices, ty, AddressSpace::Global)
                }
            }
        })
    }

    fn buffer(&mut self, choices: &mut Choices, ty: &Type, space: AddressSpace) -> Object {
        let (rows, stem) = (self.rows(choices, ty, PERIOD), self.stem("in"));
        let name = self
            .exercise
            .readable(&stem, space, &ty.to_string(), &as_bytes(&rows));
        Object::new(element(self.exercise, &name), ty, space, &rows)
    }

    fn writable_buffer(&mut self, choices: &mut Choices, ty: &Type) -> Object {
        let rows = self.rows(choices, ty, PERIOD);
        let object = self.in_new_buffer("b", ty, &rows);
        let name = object.buffer.as_deref().expect("it is in one");
        self.exercise
            .give(name, &format!("buffer {}", as_bytes(&rows)));
        object
    }

    /// The buffer has no argument yet.
    pub(super) fn in_new_buffer(&mut self, start: &str, ty: &Type, rows: &[Vec<Byte>]) -> Object {
        let stem = self.stem(start);
        let name = self
            .exercise
            .parameter(&stem, &format!("global {ty} *"), size_of::<u64>());
        Object {
            buffer: Some(name.clone()),
            ..Object::new(
                element(self.exercise, &name),
                ty,
                AddressSpace::Global,
                rows,
            )
        }
    }

    /// The header gives it as plain bytes, so that its layout is not the driver's.
    fn parameter(&mut self, choices: &mut Choices, ty: &Type) -> Object {
        let (rows, stem) = (self.rows(choices, ty, 1), self.stem("p"));
        let (exercise, size) = (&mut *self.exercise, ty.size());
        // A driver may pad up to the parameter's alignment.
        let name = exercise.parameter(&stem, &format!("{ty} "), (2 * size).max(size_of::<u64>()));
        let section = format!("bytes_of_{name}");
        exercise.structs.section(HeaderSection::Struct(&section));
        exercise
            .structs
            .entry(HeaderKey::Field, format!("all uchar[{size}]"));
        exercise.give(
            &name,
            &format!("{section} {}", rows[0].iter().flatten().join(" ")),
        );
        exercise.contains("by-value");
        exercise.contains("copy");
        Object::new(name, ty, AddressSpace::Private, &rows)
    }

    fn initialised(&mut self, choices: &mut Choices, ty: &Type) -> Object {
        let mut initialiser = Initialiser::draw(choices, self.exercise, true);
        let mut bytes = vec![None; ty.size()];
        let code = initialiser.code(ty, &mut bytes, 0);
        let mut rows = vec![bytes; self.exercise.items()];
        for at in initialiser.indices.into_iter().flatten() {
            self.exercise.index();
            (0..)
                .zip(&mut rows)
                .for_each(|(item, row)| row[at] = Some(item));
        }
        self.variable(ty, &code, &rows)
    }

    /// One constant, or two that the items take by turns.
    fn program_scope(&mut self, choices: &mut Choices, ty: &Type) -> Object {
        let mut initialiser = Initialiser::draw(choices, self.exercise, false);
        let count = choices.amount("constants", 1..=2) as usize;
        let mut tables = vec![vec![None; ty.size()]; count];
        let code = tables
            .iter_mut()
            .map(|bytes| initialiser.code(ty, bytes, 0))
            .join(", ");
        let stem = self.stem("c");
        let mut name = self.exercise.name(&stem);
        self.exercise.declarations.push(match count {
            1 => format!("constant {ty} {name} = {code};"),
            _ => format!("constant {ty} {name}[] = {{ {code} }};"),
        });
        if count > 1 {
            name += &format!("[({} + 1) % 2]", self.exercise.index());
            self.exercise.contains("subscript");
        }
        self.exercise.contains("program-scope");
        let rows = (1..=self.exercise.items()).map(|turn| tables[turn % count].clone());
        Object::new(name, ty, AddressSpace::Constant, &Vec::from_iter(rows))
    }

    /// Bytes for each item, which repeat after `period` items.
    fn rows(&self, choices: &mut Choices, ty: &Type, period: usize) -> Vec<Vec<Byte>> {
        let mut filler = self.filler(choices);
        let rows = Vec::from_iter((0..period).map(|_| draw_bytes(&mut filler, ty.size())));
        rows.into_iter()
            .cycle()
            .take(self.exercise.items())
            .collect()
    }

    /// If it counts, it starts elsewhere than those of the other objects.
    pub(super) fn filler(&self, choices: &mut Choices) -> Filler {
        Filler::draw(choices, 35 * self.name_count)
    }
}

/// What follows `buffer` in an argument that holds these objects.
pub fn as_bytes(rows: &[Vec<Byte>]) -> String {
    let bytes = Vec::from_iter(rows.iter().flatten().map(|byte| byte.map(u64::from)));
    format!("uchar[{}] {}", bytes.len(), data(UChar, &bytes))
}
