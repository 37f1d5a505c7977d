//! Writes the named buffers, the launches with their arguments, and the order in which those run.

use super::c_text::{self, Fields, braces};
use super::fixed::Need;
use super::memory::shape;
use super::writer::CWriter;
use crate::common::model::ParameterKind;
use crate::common::model::transcript::{
    Passed, Premise, ProgramCode, TranscribedArgument, TranscribedIteration, TranscribedLaunch,
    TranscribedStage,
};
use itertools::Itertools;

impl CWriter<'_> {
    pub fn add_stages(&mut self) {
        let transcript = self.transcript;
        if !self.need(Need::Launches, !transcript.stages.is_empty()) {
            return;
        }
        if self.need(Need::Named, !transcript.buffers.is_empty()) {
            self.tables += "\n/* The buffers that the launches share. */\n";
            let all = transcript.buffers.iter();
            let all = Vec::from_iter(all.map(|buffer| {
                let mut fields = Fields::default();
                fields.set("name", c_text::string(&buffer.name));
                self.memory(fields, &buffer.name, &buffer.memory)
            }));
            self.add_to_case("const struct memory", "buffers", &all);
        }
        let stages = Vec::from_iter(transcript.stages.iter().map(|stage| self.stage(stage)));
        self.add_to_case("const struct stage", "stages", &stages);
    }

    fn stage(&mut self, stage: &TranscribedStage) -> String {
        self.need(
            Need::NamedInLoop,
            stage.is_loop && !self.transcript.buffers.is_empty(),
        );
        let iterations = Vec::from_iter(stage.iterations.iter().map(|it| self.iteration(it)));
        let iterations = self.array("const struct iteration", "iterations", &iterations);
        let mut fields = Fields::default();
        fields.set("most_iterations", format!("{}u", stage.most));
        fields.list("iterations", iterations);
        if self.need(Need::Swaps, !stage.swaps.is_empty()) {
            let pairs = stage.swaps.iter().map(|[a, b]| format!("{{{a}, {b}}}"));
            let name = self.new_name("swaps");
            self.define(
                &format!("const size_t {name}[][2]"),
                &braces(&pairs.collect_vec()),
            );
            fields.list("swaps", Some(name));
        }
        fields.text()
    }

    fn iteration(&mut self, iteration: &TranscribedIteration) -> String {
        let launches = Vec::from_iter(iteration.launches.iter().map(|it| self.launch(it)));
        self.tables.push('\n');
        let launches = self.array("const struct launch *const", "launches", &launches);
        let mut fields = Fields::default();
        fields.set("repeats", format!("{}u", iteration.repeats));
        fields.list("launches", launches);
        if let Some(until) = &iteration.until {
            self.needs.insert(Need::Until);
            fields.set("until", self.condition(until));
            fields.maybe("lacks_outputs", (!iteration.is_checked).then_some(1));
        }
        fields.text()
    }

    /// The address of its `struct launch`.
    fn launch(&mut self, launch: &TranscribedLaunch) -> String {
        let (range, place) = (launch.range, self.place(launch.span));
        let title = c_text::comment(&format!("`{}`, from {place}: {range}.", launch.kernel));
        self.tables += &format!("\n/* {title} */\n");
        let arguments = Vec::from_iter(launch.arguments.iter().map(|it| self.argument(launch, it)));
        let outputs = Vec::from_iter(
            launch
                .outputs
                .iter()
                .filter_map(|it| self.output(launch, it)),
        );
        let checks = Vec::from_iter(launch.checks.iter().map(|it| self.condition(it)));
        let premises = Vec::from_iter(launch.premises.iter().map(|it| self.premise(it)));
        let mut fields = Fields::default();
        fields.set("kernel", c_text::string(&launch.kernel));
        fields.set("program", format!("&programs[{}]", launch.program));
        fields.set("dimensions", range.dimensions);
        fields.set("global", shape(range.global));
        fields.maybe("local", range.local.map(shape));
        fields.maybe("offset", range.offset.map(shape));
        fields.maybe("has_offset", range.offset.map(|_| 1));
        for (ty, name, items) in [
            ("const struct argument", "arguments", arguments),
            ("struct output", "outputs", outputs),
            ("const struct condition *const", "checks", checks),
            ("const struct premise", "premises", premises),
        ] {
            let array = self.array(ty, name, &items);
            fields.list(name, array);
        }
        if self.need(Need::LocalMemory, self.may_use_local_memory(launch)) {
            let fills = launch.local_fills.iter().map(|bits| format!("{bits:#x}"));
            fields.set("local_fills", braces(&fills.collect_vec()));
        }
        self.constant("struct launch", "launch", &fields.block())
    }

    /// Only the driver can tell for sure, so the program asks it.
    fn may_use_local_memory(&self, launch: &TranscribedLaunch) -> bool {
        let program = &self.transcript.programs[launch.program];
        let ProgramCode::Source(source) = &program.code else {
            return true;
        };
        let is_sign = |word: &str| ["local", "__local", "include", "##"].contains(&word);
        let mut words = clc::tokenize(source)
            .into_iter()
            .chain(clc::tokenize(&program.options));
        words.any(|token| is_sign(&token.text))
    }

    fn argument(&mut self, launch: &TranscribedLaunch, argument: &TranscribedArgument) -> String {
        let name = argument.parameter.short_name();
        let mut fields = Fields::default();
        fields.set("name", c_text::string(&name));
        match &argument.value {
            Passed::Plain { ty, bytes } => (fields.set("kind", "VALUE"))
                .set("size", bytes.len())
                .set("value", self.data(&name, ty, bytes)),
            Passed::Sampler(sampler) => {
                self.needs.insert(Need::Samplers);
                (fields.set("kind", "SAMPLER"))
                    .set("normalized_coords", u8::from(sampler.normalized_coords))
                    .set(
                        "addressing_mode",
                        format!("CL_ADDRESS_{}", sampler.addressing_mode.name),
                    )
                    .set(
                        "filter_mode",
                        format!("CL_FILTER_{}", sampler.filter_mode.name),
                    )
            }
            Passed::Local(bytes) => fields.set("kind", "LOCAL").set("size", bytes),
            Passed::LocalOrNull(bytes) => fields.set("kind", "LOCAL_OR_NULL").set("size", bytes),
            Passed::Null => fields.set("kind", "NULL_POINTER"),
            Passed::Own(memory) => (fields.set("kind", "OWN_MEMORY"))
                .set("memory", self.memory(Fields::default(), &name, memory)),
            Passed::Named {
                buffer: index,
                part,
                contents,
            } => {
                let buffer = &self.transcript.buffers[*index];
                let data = |bytes: &_| self.data(&name, &buffer.memory.ty, bytes);
                (fields.set("kind", "NAMED_MEMORY"))
                    .set(
                        "buffer",
                        format!("{index} /* {} */", c_text::comment(&buffer.name)),
                    )
                    .maybe("start", part.as_ref().map(|part| part.start))
                    .maybe("size", part.as_ref().map(|part| part.len()))
                    .maybe("value", contents.as_deref().map(Vec::as_slice).map(data))
            }
        };
        fields.maybe(
            "overlay",
            argument.overlay.as_ref().map(|it| self.overlay(it)),
        );
        fields.maybe("access", self.access(launch, argument)).text()
    }

    /// It is `None` if the kernel may change the argument.
    fn access(
        &self,
        launch: &TranscribedLaunch,
        argument: &TranscribedArgument,
    ) -> Option<&'static str> {
        let parameter = &argument.parameter;
        // With a driver that tells of the parameter, a run would know whether it is `const`.
        let may_be_const = parameter.kind == ParameterKind::Unknown
            && matches!(
                self.transcript.programs[launch.program].code,
                ProgramCode::Source(_)
            )
            && launch
                .outputs
                .iter()
                .all(|output| output.index != parameter.index);
        match &argument.value {
            Passed::Own(_) | Passed::Named { .. } if !argument.may_change => Some("READ_ONLY"),
            Passed::Own(own) if may_be_const && own.contents.is_some() => Some("MAY_BE_READ_ONLY"),
            _ => None,
        }
    }

    fn premise(&mut self, premise: &Premise) -> String {
        self.needs.insert(Need::Premises);
        let buffer = &self.transcript.buffers[premise.buffer];
        let mut fields = Fields::default();
        fields.set("buffer", premise.buffer);
        fields.set(
            "contents",
            self.data(&buffer.name, &buffer.memory.ty, &premise.bytes),
        );
        fields
            .maybe("marks", self.marks(&buffer.name, &premise.marks))
            .text()
    }
}
