//! Writes what each launch was given, what was expected of it and what it left, as `.npy` files.
//!
//! The inputs are written before the launch, so that they are there even if it crashes.

use super::{DeviceRuns, RunState};
use crate::common::model::Finding;
use crate::worker::launch::fills::Holder;
use crate::worker::launch::types::{Extent, Observed, Resolved, Turn, Value};
use crate::worker::values::array::Array;
use crate::worker::values::compare::ImageView;
use crate::worker::values::data;
use crate::worker::values::expression::Storage;
use kernlit_parser::Span;
use std::path::Path;
use std::{fs, io};

impl<'a> DeviceRuns<'_, 'a> {
    /// Removes the files of the run before. The parent has made the folder for these files alone.
    pub(super) fn clear_dump(&self) -> Result<(), Finding> {
        let Some(folder) = &self.context.point.dump else {
            return Ok(());
        };
        let mut files = fs::read_dir(folder).map_err(cannot_write)?;
        (files.try_for_each(|file| fs::remove_file(file?.path()))).map_err(cannot_write)
    }

    /// In a loop, each iteration that may be the last replaces the one before.
    fn dump_of(&self, turn: Turn) -> Option<Dump<'a>> {
        let folder = Path::new(self.context.point.dump.as_ref()?);
        let prefix = match self.launches.len() {
            1 => String::new(),
            _ => format!("launch-{}.", turn.launch + 1),
        };
        (turn.is_checked || turn.iteration == 0).then_some(Dump { folder, prefix })
    }

    pub(super) fn dump_before(
        &self,
        turn: Turn,
        resolved: &Resolved,
        state: &RunState,
    ) -> Result<(), Finding> {
        let Some(dump) = self.dump_of(turn) else {
            return Ok(());
        };
        for (index, argument) in resolved.arguments.iter().enumerate() {
            let name = resolved.parameter(index).short_name();
            let write = |array: &Array| dump.array(&name, "input", array, view(resolved, index));
            match &argument.value {
                Value::Plain(value) => dump.file(&name, "input", data::numpy_value(value))?,
                Value::New(new) => new.contents.as_deref().map_or(Ok(()), write)?,
                Value::Named(named) if !named.is_blank || named.contents.is_some() => {
                    let memory = &state.named.memories[named.buffer];
                    let mut bytes = memory.read(&self.runner.device.context)?;
                    for (start, data) in resolved.data_for(named.buffer) {
                        bytes[start..][..data.bytes.len()].copy_from_slice(&data.bytes);
                    }
                    let passed = named.part.clone().unwrap_or(0..bytes.len());
                    write(&named.extent.array(bytes[passed].to_vec()))?;
                }
                _ => {}
            }
        }
        for output in &resolved.outputs {
            let Some(expectation) = &output.expectation else {
                continue;
            };
            let (name, array) = (
                resolved.parameter(output.index).short_name(),
                &expectation.array,
            );
            dump.array(&name, "expected", array, output.view())?;
            let is_compared = |index| !expectation.is_wildcard(index);
            if !(0..array.component_count()).all(is_compared) {
                let mask = data::numpy_mask(array, output.view(), is_compared);
                dump.file(&name, "compared", mask)?;
            }
        }
        Ok(())
    }

    pub(super) fn dump_after(
        &self,
        turn: Turn,
        resolved: &Resolved,
        observed: &Observed,
    ) -> Result<(), Finding> {
        let Some(dump) = self.dump_of(turn) else {
            return Ok(());
        };
        for output in &resolved.outputs {
            let name = resolved.parameter(output.index).short_name();
            let array = (output.extent).array(observed.memories[output.index].bytes.clone());
            if !array.bytes.is_empty() {
                dump.array(&name, "actual", &array, output.view())?;
            }
        }
        // What only a `check` reads has no expected values.
        for (read, bytes) in resolved.finals.iter().zip(&observed.finals) {
            let mut indices = 0..resolved.arguments.len();
            let (name, index) = match read.place {
                Storage::Argument(index) if resolved.output_for(index).is_some() => continue,
                Storage::Argument(index) => (resolved.parameter(index).short_name(), Some(index)),
                Storage::Named(buffer) => (
                    format!("@{}", self.context.case.buffers[buffer].name.value),
                    indices.find(|&at| resolved.holder(at) == Holder::Named(buffer)),
                ),
            };
            let (layout, bytes) = (read.layout.clone(), bytes.clone());
            let array = Array { layout, bytes };
            let has_same_extent = |extent: &Extent| extent.length() == array.length();
            let index = index.filter(|&at| resolved.extent(at).is_some_and(has_same_extent));
            dump.array(
                &name,
                "actual",
                &array,
                index.and_then(|at| view(resolved, at)),
            )?;
        }
        Ok(())
    }
}

/// How the argument with this index is arranged, if the header gives it as an image.
fn view<'a>(resolved: &Resolved<'a>, index: usize) -> Option<ImageView<'a>> {
    let extent = resolved.extent(index)?;
    let overlay = resolved.arguments[index].overlay;
    let of_overlay = overlay.filter(|it| it.along == extent.along);
    let spec = resolved.image(index).map(|image| image.spec);
    extent.view(spec.or(of_overlay.map(|it| it.spec)))
}

/// Where the files of one launch go.
struct Dump<'a> {
    folder: &'a Path,
    prefix: String,
}

impl Dump<'_> {
    fn array(
        &self,
        name: &str,
        role: &str,
        array: &Array,
        image: Option<ImageView>,
    ) -> Result<(), Finding> {
        self.file(name, role, data::numpy_array(array, image))
    }

    fn file(&self, name: &str, role: &str, bytes: io::Result<Vec<u8>>) -> Result<(), Finding> {
        let path = self
            .folder
            .join(format!("{}{name}.{role}.npy", self.prefix));
        (bytes.and_then(|bytes| fs::write(path, bytes))).map_err(cannot_write)
    }
}

fn cannot_write(error: io::Error) -> Finding {
    Finding::mistake(Span::default(), format!("cannot write a file: {error}"))
}
