//! Writes what is expected of an output.

use super::c_text::{self, Fields};
use super::fixed::Need;
use super::writer::CWriter;
use crate::common::model::transcript::{
    ExpectedValues, Passed, Standard, TranscribedLaunch, TranscribedOutput,
};
use kernlit_parser::{Layout, Scalar, Tolerance};

impl CWriter<'_> {
    /// A `struct output`, unless the expected values are still to be written.
    pub fn output(
        &mut self,
        launch: &TranscribedLaunch,
        output: &TranscribedOutput,
    ) -> Option<String> {
        let name = launch.arguments[output.index].parameter.short_name();
        if matches!(output.standard, Standard::Pending) {
            return None;
        }
        let mut fields = Fields::default();
        fields.set(
            "argument",
            format!("{} /* {} */", output.index, c_text::comment(&name)),
        );
        fields.set("type", self.type_of(&output.ty));
        match &output.standard {
            Standard::Values(values) => self.set_values(&mut fields, &name, output, values),
            Standard::Reference(kernel) => {
                self.needs.insert(Need::References);
                fields.set("reference", c_text::string(kernel));
                self.set_tolerances(&mut fields, output);
            }
            Standard::Unchanged | Standard::Pending => {
                self.needs.insert(Need::Unchanged);
                fields.set("is_unchanged", 1);
                self.set_tolerances(&mut fields, output);
            }
        }
        let nmse = output.tolerances.iter().filter_map(|kind| match kind {
            Tolerance::Nmse(bound) => Some(*bound),
            _ => None,
        });
        if let Some(bound) = nmse.reduce(f64::max) {
            self.needs.insert(Need::Nmse);
            fields.set("nmse", real(bound));
        }
        if self.need(Need::Unordered, output.unordered) {
            fields.set("is_unordered", 1);
        }
        if self.need(Need::Flushing, output.ftz) {
            let is_image = self.is_image_of_floats(&launch.arguments[output.index].value);
            fields.set(
                "flushing",
                if is_image {
                    "ON_ANY_DEVICE"
                } else {
                    "IF_DEVICE_MAY"
                },
            );
        }
        Some(fields.text())
    }

    fn set_values(
        &mut self,
        fields: &mut Fields,
        name: &str,
        output: &TranscribedOutput,
        values: &ExpectedValues,
    ) {
        let mut set = |writer: &mut Self, field: &str, bytes: &[u8]| {
            fields.set(
                field,
                writer.data(&format!("{name} {field}"), &output.ty, bytes),
            );
        };
        set(self, "expected", &values.bytes);
        if let Some([lowest, highest]) = &values.bounds {
            self.needs.insert(Need::Bounds);
            set(self, "lowest", lowest);
            set(self, "highest", highest);
        }
        if self.need(Need::IgnoredBits, !values.ignored.is_empty()) {
            set(self, "ignored_bits", &values.ignored);
        }
        fields.maybe("marks", self.marks(name, &values.marks));
    }

    fn set_tolerances(&mut self, fields: &mut Fields, output: &TranscribedOutput) {
        let dense = Layout::new(&output.ty).dense;
        // As in a run, an absolute bound is at least what it is once it is rounded to the type.
        let in_type = |bound: f64| {
            let rounded = |scalar: Scalar| scalar.real(scalar.bits_of_real(bound));
            let rounded = dense.filter(|scalar| scalar.is_float()).map(rounded);
            bound.max(rounded.filter(|it| it.is_finite()).unwrap_or(bound))
        };
        let items = Vec::from_iter(output.tolerances.iter().map(|tolerance| {
            let (kind, bound) = match *tolerance {
                Tolerance::Absolute { bound, .. } => ("ABSOLUTE", in_type(bound)),
                Tolerance::Ulp { bound, .. } => ("ULP", bound),
                Tolerance::Relative(share) => ("RELATIVE", share),
                Tolerance::Exact => ("EXACT", 0.0),
                Tolerance::SpecUlp(bound) => ("SPEC_ULP", bound),
                Tolerance::Nmse(_) => ("ABSOLUTE", 0.0),
            };
            format!("{{{kind}, {}}}", real(bound))
        }));
        self.need(Need::Tolerances, !items.is_empty());
        let array = self.array("const struct tolerance", "tolerances", &items);
        fields.list("tolerances", array);
    }

    fn is_image_of_floats(&self, value: &Passed) -> bool {
        let memory = match value {
            Passed::Own(memory) => memory,
            Passed::Named { buffer, .. } => &self.transcript.buffers[*buffer].memory,
            _ => return false,
        };
        (memory.image.as_ref()).is_some_and(|format| format.channel_type.name.ends_with("FLOAT"))
    }
}

fn real(value: f64) -> String {
    format!("{:?}", value.min(f64::MAX))
}
