//! Makes one variant of a file ready for its cases to run.
//!
//! That takes one program for each set of options that their launches add. If the header takes
//! types from the source or from an image's file, it is then read again with those.

use super::built::BuiltProgram;
use super::needs::{self, ProgramNeeds};
use super::{
    InstrumentedProgram, LoadedTest, ProgramNames, SourceReader, barriers, build, instance,
    source_types, undefined,
};
use crate::common::model::protocol::BuildReport;
use crate::common::model::{
    Binaries, Description, Expanded, Finding, Instrumenting, NotSanitized, PassChoice,
    ProgramChoice, TypeFacts, Warning,
};
use crate::worker::launch::resolve::{TypeQuestions, find_kernel, parameter_for};
use crate::worker::launch::run::OpenDevice;
use crate::worker::values::data;
use kernlit_parser::{
    Argument, Case, Check, Diagnostic, Direction, ImageFile, LateFacts, Launch, Span, Target, Type,
    Variant,
};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct ReadyVariant {
    pub choice: ProgramChoice,
    /// There is at least one.
    programs: Vec<ReadyProgram>,
    /// The variant as it reads with all of its types, if it was provisional.
    completed: Option<Variant>,
    report: BuildReport,
}

pub struct ReadyProgram {
    /// Its place among the variant's programs.
    pub number: usize,
    added_options: String,
    pub built: BuiltProgram,
    /// The kernels that reach a barrier. They are looked for only if a launch has no local size.
    pub kernels_with_barriers: Vec<String>,
    /// One for each pass.
    pub instrumented: Vec<(PassChoice, Result<InstrumentedProgram, NotSanitized>)>,
    /// The sanitizer's that it had last. The source is the same, so that needs no new build.
    last_sanitized: Option<(PassChoice, Result<InstrumentedProgram, NotSanitized>)>,
    /// It is `None` unless an `allow` gives names for a check that is on, and the source can be read.
    pub names: Option<ProgramNames>,
    /// It is `None` unless the check `portable` is on.
    pub needs: Option<Result<ProgramNeeds, NotSanitized>>,
    /// The versions that `--coverage` has run, by their further options.
    pub counting: HashMap<&'static str, Result<InstrumentedProgram, NotSanitized>>,
}

impl ReadyProgram {
    /// Only the sanitizer's program is kept, since that alone does not depend on the cases.
    fn set_passes_aside(&mut self) {
        let all = std::mem::take(&mut self.instrumented);
        let is_sanitizer = |(pass, _): &(PassChoice, _)| matches!(pass, PassChoice::Sanitize(_));
        self.last_sanitized = all
            .into_iter()
            .find(is_sanitizer)
            .or(self.last_sanitized.take());
    }
}

impl ReadyVariant {
    /// It is `None` if the report has a finding, or if the build failed as the test expects. `home`
    /// is the user's working directory. The programs of `earlier` are the same, and are kept.
    pub fn build(
        device: &Rc<OpenDevice>,
        test: &LoadedTest,
        choice: ProgramChoice,
        earlier: Option<Self>,
        home: &Path,
        reader: &mut SourceReader,
    ) -> (BuildReport, Option<Self>) {
        let mut kept = earlier.into_iter().flat_map(|earlier| earlier.programs);
        let variant = &test.parsed.file.variants[choice.variant];
        let build = |added: &str| build::build(device, test, choice, added, home);
        let all_options = build::all_added_options(variant, choice);
        let (mut whole, mut programs) = (BuildReport::default(), Vec::new());
        for (number, added_options) in all_options.into_iter().enumerate() {
            let mut last_sanitized = None;
            let (report, built) = match kept.next() {
                Some(mut program) => {
                    program.set_passes_aside();
                    last_sanitized = program.last_sanitized;
                    (BuildReport::default(), program.built)
                }
                None => match build(&added_options) {
                    (report, None) => return (report, None),
                    (report, Some(mut built)) => {
                        undefined::sift(&mut built, &test.source, reader);
                        built.has_variables = instance::has_variables(&built, &test.source, reader);
                        (report, built)
                    }
                },
            };
            whole.log = [whole.log, report.log].join("\n").trim().into();
            whole.warning = whole.warning.or(report.warning);
            whole.may_print |= built.may_print();
            if variant.cases.is_empty() {
                whole.warning = whole.warning.or(built.undefined.first().cloned());
            }
            let mut kernels_with_barriers = Vec::new();
            if barriers::may_matter(variant) {
                let find = || barriers::kernels_in(test, &built, home, reader);
                kernels_with_barriers.clone_from(built.kernels_with_barriers.get_or_init(find));
            }
            programs.push(ReadyProgram {
                number,
                kernels_with_barriers,
                added_options,
                built,
                instrumented: Vec::new(),
                last_sanitized,
                names: None,
                needs: None,
                counting: HashMap::new(),
            });
        }
        let mut ready = ReadyVariant {
            choice,
            programs,
            completed: None,
            report: BuildReport::default(),
        };
        let checked = ready.check_shared_arguments(variant, |added| build(added).1);
        if let Err(finding) = checked.and_then(|()| ready.complete(test, reader)) {
            whole.finding = Some(finding);
            return (whole, None);
        }
        whole.warning = whole.warning.or_else(|| ready.unused_output(variant));
        // Asked now, all structs cost one build, and what the compiler prints belongs to no case.
        let cases = &ready.variant(test).cases;
        for ReadyProgram { built, .. } in &ready.programs {
            built.learn(TypeQuestions::about_structs(cases, built));
        }
        ready.report = whole.clone();
        (whole, Some(ready))
    }

    /// Makes it as it was just after its build, and gives the report of that.
    pub fn without_passes(&mut self) -> BuildReport {
        for program in &mut self.programs {
            program.set_passes_aside();
            (program.names, program.needs) = (None, None);
        }
        self.report.clone()
    }

    pub fn variant<'a>(&'a self, test: &'a LoadedTest) -> &'a Variant {
        let as_first_read = &test.parsed.file.variants[self.choice.variant];
        self.completed.as_ref().unwrap_or(as_first_read)
    }

    /// `None` for a launch of a case that needs other programs.
    pub fn program_of(&self, launch: &Launch) -> Option<&ReadyProgram> {
        let added = launch.added_options();
        self.programs.iter().find(|it| it.added_options == added)
    }

    pub fn describe(&self, test: &LoadedTest, reader: &mut SourceReader) -> Description {
        let program = &self.programs[0].built;
        let mut description = program.describe();
        let types = description.types.iter();
        let opaque = types.filter(|(_, facts)| matches!(facts, TypeFacts::Opaque { .. }));
        let names = Vec::from_iter(opaque.map(|(name, _)| name.as_str()));
        description.structs = source_types::values_of(&names, &test.source, program, reader);
        description
    }

    pub fn binaries(&self) -> Binaries {
        let each = self.programs.iter().map(|it| it.built.program.binary());
        Binaries(each.map(Into::into).collect())
    }

    pub fn expand(&self, test: &LoadedTest, reader: &mut SourceReader) -> Expanded {
        let plain = &self.programs[0].built;
        Expanded(reader.read(&test.source, plain, |program, answers| {
            clc::parse(program, answers, |unit| clc::Printer::new(unit).program())
        }))
    }

    /// Adds each pass's version of each program, and what the checks must know of its source.
    pub fn instrument(
        &mut self,
        test: &LoadedTest,
        wanted: &Instrumenting,
        reader: &mut SourceReader,
    ) -> Result<(), Finding> {
        let as_first_read = &test.parsed.file.variants[self.choice.variant];
        let cases = &self.completed.as_ref().unwrap_or(as_first_read).cases;
        let mut acceptances = cases.iter().flat_map(|case| &*case.settings.acceptances);
        let has_names = acceptances.any(|acceptance| wanted.checks.contains(acceptance.check));
        for program in &mut self.programs {
            if has_names {
                let names = reader.read(&test.source, &program.built, |source, answers| {
                    clc::parse(source, answers, |unit| {
                        ProgramNames::of(unit, wanted.checks)
                    })
                });
                program.names = names.ok();
            }
            if wanted.checks.contains(Check::Portable) {
                program.needs = Some(reader.read(&test.source, &program.built, needs::of));
            }
            for pass in &wanted.passes {
                let is_reusable =
                    |(own, _): &mut (PassChoice, _)| own == pass && wanted.kept_source.is_none();
                if let Some(built) = program.last_sanitized.take_if(is_reusable) {
                    program.instrumented.push(built);
                    continue;
                }
                let kept = wanted.kept_source.clone().map(|mut path| {
                    if program.number > 0 {
                        path.push(format!(".program-{}", program.number + 1));
                    }
                    path.push(format!(".{}", pass.ending()));
                    PathBuf::from(path)
                });
                let (plain, kept) = (&program.built, kept.as_deref());
                let built =
                    InstrumentedProgram::build(reader, &test.source, cases, plain, pass, "", kept);
                let built = built.map_err(|error| {
                    let message =
                        format!("cannot save the source in the folder of --keep-source: {error}");
                    Finding::mistake(Span::default(), message)
                })?;
                program.instrumented.push((pass.clone(), built));
            }
        }
        Ok(())
    }

    /// Gives each program its version with counters and these further options, unless it has that.
    pub fn add_counting(
        &mut self,
        test: &LoadedTest,
        reader: &mut SourceReader,
        options: &'static str,
    ) {
        for program in &mut self.programs {
            if !program.counting.contains_key(options) {
                let (source, plain) = (&test.source, &program.built);
                let built = InstrumentedProgram::build(
                    reader,
                    source,
                    &[],
                    plain,
                    &PassChoice::Count,
                    options,
                    None,
                );
                // Only saving the source can give that error.
                program.counting.extend(built.map(|built| (options, built)));
            }
        }
    }

    /// An argument in `[config]` that no kernel has is most likely misspelt, and its check would
    /// never be made. Other cases' options may give other kernels, which `build` is asked for.
    fn check_shared_arguments(
        &self,
        variant: &Variant,
        build: impl Fn(&str) -> Option<BuiltProgram>,
    ) -> Result<(), Finding> {
        let Some(first) = variant.cases.first() else {
            return Ok(());
        };
        let mut missing: Vec<&Argument> = first.launches[0].shared.iter().collect();
        for program in &self.programs {
            missing.retain(|argument| !has_parameter_for(&program.built, argument));
        }
        if missing.is_empty() {
            return Ok(());
        }
        let mut others = BTreeSet::from_iter(variant.cases.iter().flat_map(Case::added_options));
        others.retain(|added| self.programs.iter().all(|own| own.added_options != *added));
        for program in others.iter().filter_map(|added| build(added)) {
            missing.retain(|argument| !has_parameter_for(&program, argument));
            if missing.is_empty() {
                return Ok(());
            }
        }
        Err(no_kernel_has(missing[0], &self.programs[0].built).into())
    }

    /// Only the kernels of these programs are known, so a case with other options may use any.
    fn unused_output(&self, variant: &Variant) -> Option<Warning> {
        let shared = variant.cases.first()?.launches[0].shared.iter();
        let mut outputs = shared.filter(|argument| argument.direction == Direction::Out);
        let may_use = |launch: &Launch, argument: &Argument| {
            let kernel = self.program_of(launch).and_then(|program| {
                find_kernel(&program.built, launch.kernel.as_deref(), launch.span).ok()
            });
            kernel.is_none_or(|kernel| parameter_for(argument, &kernel).is_ok())
        };
        let launches = || variant.cases.iter().flat_map(|case| &case.launches);
        let unused = outputs.find(|output| !launches().any(|launch| may_use(launch, output)))?;
        Some(Warning::UnusedOutput(unused.span))
    }

    fn complete(&mut self, test: &LoadedTest, reader: &mut SourceReader) -> Result<(), Finding> {
        let variant = self.variant(test);
        if !variant.is_provisional {
            return Ok(());
        }
        let (names, program) = (&variant.config.source_types, &self.programs[0].built);
        let facts = LearntFacts {
            types: source_types::find(names, &test.source, program, reader)?,
            folder: test.source.folder(),
        };
        let (source, kind) = (&test.parsed.source, test.source.kind);
        let completed = kernlit_parser::complete(source, kind, self.choice.variant, &facts);
        self.completed = Some(completed.map_err(|mut mistakes| mistakes.listed.swap_remove(0))?);
        Ok(())
    }
}

fn has_parameter_for(program: &BuiltProgram, argument: &Argument) -> bool {
    let mut kernels = program.kernels();
    kernels.any(|kernel| parameter_for(argument, &kernel).is_ok())
}

fn no_kernel_has(argument: &Argument, program: &BuiltProgram) -> Diagnostic {
    let message = format!(
        "no kernel of the program has a parameter {}",
        argument.target
    );
    let mistake = Diagnostic::new(argument.span, message);
    let Target::Name(name) = &argument.target else {
        return mistake;
    };
    let kernels = Vec::from_iter(program.kernels());
    let parameters = kernels.iter().flat_map(|kernel| &kernel.parameters);
    mistake.suggest(name, parameters.map(|parameter| parameter.name.as_str()))
}

struct LearntFacts<'a> {
    types: HashMap<String, Type>,
    folder: &'a Path,
}

impl LateFacts for LearntFacts<'_> {
    fn source_type(&self, name: &str) -> Option<Type> {
        self.types.get(name).cloned()
    }

    fn image_file(&self, path: &str) -> ImageFile {
        data::image_file(&self.folder.join(path))
    }
}
