//! Puts a whole file together from its sections.
//!
//! The result is a file without mistakes or a list of mistakes, and never a part of a file. So what
//! is built after a mistake only serves to find further ones, and is then thrown away.

use super::argument::ArgumentReader;
use super::config;
use super::data::{CYCLE_BUDGET, DataReader};
use super::file_warnings::FileWarnings;
use super::header::Header;
use super::inherit::COPY_BUDGET;
use super::late::LateFacts;
use super::lines::{self, Section};
use super::matrix::Matrix;
use super::patterns::Patterns;
use super::section_line::{NAMES, SectionKind};
use super::structs::Types;
use super::{case, keys, locate, slips};
use crate::diagnostics::{Collector, Diagnostic, Mistakes, Source, Span};
use crate::model::{
    Case, Config, FileKind, LocalSize, MAX_RESULTS, Program, Sweep, TestFile, Variant,
};
use std::collections::{HashMap, HashSet};

/// Reads a test file, or finds all of its mistakes.
///
/// `kind` says where the file keeps its header. Warnings do not make a file invalid: they are in
/// [`Variant::warnings`] and [`Case::warnings`].
pub fn parse(source: &Source, kind: FileKind) -> Result<TestFile, Mistakes> {
    let mut reader = FileReader::new(kind, None);
    match reader.file(source.text(), None) {
        Some(file) if reader.collector.is_clean() => Ok(file),
        _ => Err(reader.collector.into_mistakes()),
    }
}

/// Reads one variant of a file again, now that the types are known for which it was
/// [provisional](Variant::is_provisional). [`parse`] must have accepted the file.
///
/// A mistake within a case becomes its [`Case::late_mistake`], so that the other cases can run.
pub fn complete(
    source: &Source,
    kind: FileKind,
    variant: usize,
    facts: &dyn LateFacts,
) -> Result<Variant, Mistakes> {
    let mut reader = FileReader::new(kind, Some(facts));
    let file = reader.file(source.text(), Some(variant));
    match file.and_then(|mut file| file.variants.pop()) {
        Some(variant) if reader.collector.is_clean() => Ok(variant),
        _ => Err(reader.collector.into_mistakes()),
    }
}

/// The state that all variants of a file share, so that the limits hold for the file as a whole.
struct FileReader<'f> {
    kind: FileKind,
    /// `None` at the first reading.
    facts: Option<&'f dyn LateFacts>,
    collector: Collector,
    patterns: Patterns,
    cycle_budget: usize,
    copy_budget: usize,
}

impl<'f> FileReader<'f> {
    fn new(kind: FileKind, facts: Option<&'f dyn LateFacts>) -> Self {
        FileReader {
            kind,
            facts,
            collector: Collector::default(),
            patterns: Patterns::default(),
            cycle_budget: CYCLE_BUDGET,
            copy_budget: COPY_BUDGET,
        }
    }

    /// Reads all variants, or `only` one. The result is `None` if a mistake made it pointless to go
    /// on.
    fn file(&mut self, text: &str, only: Option<usize>) -> Option<TestFile> {
        if text.trim().is_empty() {
            self.collector.refuse(Span::default(), "the file is empty");
            return None;
        }
        let span = match self.kind {
            FileKind::Source => {
                self.collector.keep(refuse_nul(text))?;
                locate::header(text, &mut self.collector)
            }
            _ => Some(Span::new(0, text.len())),
        };
        let header = Header::new(text, span.unwrap_or_default(), &mut self.collector);
        // An inline binary may hold NUL bytes, so only the text above it is checked.
        if self.kind != FileKind::Source {
            self.collector.keep(refuse_nul(&text[..header.len()]))?;
        }
        let mut sections = lines::sections(&header, &mut self.collector);
        slips::text::check(&mut sections, &mut self.collector);
        let inline = self.take_program(&mut sections, &header, text);
        let sections = self.check_order(sections);
        if !sections.iter().any(|it| it.kind == SectionKind::Test) {
            let mut entries = sections.iter().flat_map(|section| &section.entries);
            if let Some(entry) = entries.find(|entry| keys::is_argument(entry.key)) {
                let message = "this argument is for every [test], and there is none";
                let span = entry.cursor().span_of(&entry.value);
                self.collector.refuse(span, message);
            }
            slips::meaning::check_unused_struct(&sections, &mut self.collector);
            slips::unread::warn_of_disabled_case(text, header.span(), &mut self.collector);
        }
        let matrix = Matrix::read(&sections, &mut self.collector);
        let warnings = std::mem::take(&mut self.collector.warnings);
        let file_warnings = FileWarnings::new(warnings, &sections, &header);
        let count = matrix.combination_count(&sections, header.len());
        let count = self.collector.keep(count)?;

        let mut variants = Vec::new();
        let mut results = 0;
        for number in only.map_or(0..count, |only| only..count.min(only + 1)) {
            let combination = matrix.combination(number);
            let sections = combination.expand(&sections, &mut self.collector);
            let mut variant = self.variant(&sections, inline.as_ref(), text.len());
            variant.matrix = combination.values();
            file_warnings.add_to(&mut variant);
            for case in &variant.cases {
                results += listed_results(case);
                if results > MAX_RESULTS {
                    let message = format!(
                        "this sweep takes the file past the limit of {MAX_RESULTS} results"
                    );
                    self.collector.refuse(case.span, message);
                    return None;
                }
            }
            variants.push(variant);
            if self.collector.is_full() {
                return None;
            }
        }
        Some(TestFile {
            header: span,
            variants,
        })
    }

    /// Removes a final `[program ...]` section, and returns the program that follows it.
    fn take_program(
        &mut self,
        sections: &mut Vec<Section>,
        header: &Header,
        text: &str,
    ) -> Option<Program> {
        let section = sections.pop_if(|last| last.kind.is_program())?;
        let start = header.program_start?;
        if self.kind == FileKind::Source {
            let message = "a `.cl` file is its own program; this section is for `.program_test`";
            self.collector.refuse(section.span, message);
            return None;
        }
        if start == text.len() {
            self.collector.refuse(section.span, "this section is empty");
            return None;
        }
        if section.kind == SectionKind::ProgramBinary {
            return Some(Program::InlineBinary(Span::new(start, text.len())));
        }
        self.collector.keep(refuse_nul(text));
        locate::warn_of_checks_in_program(text, start, &mut self.collector);
        Some(Program::InlineSource(start))
    }

    /// Reports the sections that are unknown or out of order, and returns those that can be read.
    fn check_order<'a>(&mut self, sections: Vec<Section<'a>>) -> Vec<Section<'a>> {
        let mut readable = Vec::with_capacity(sections.len());
        let mut has_config = false;
        let mut has_test = false;
        for section in sections {
            if let Some(mistake) = misplaced(&section, has_config, has_test) {
                self.collector.error(mistake);
                // A late struct is still read, so that its uses do not report it as unknown.
                if section.kind != SectionKind::Struct {
                    continue;
                }
            }
            has_config |= section.kind == SectionKind::Config;
            has_test |= section.kind == SectionKind::Test;
            readable.push(section);
        }
        readable
    }

    /// Reads the sections of one variant, in which the matrix values are already filled in.
    /// The file ends at the offset `end`.
    fn variant(&mut self, sections: &[Section], inline: Option<&Program>, end: usize) -> Variant {
        let config_section = sections.iter().find(|it| it.kind == SectionKind::Config);
        let (mut config, launch) = match config_section {
            Some(section) => config::read(section, &mut self.patterns, &mut self.collector),
            None => Default::default(),
        };
        let types = Types::new(
            sections,
            &config.source_types,
            self.facts,
            &mut self.collector,
        );
        if let Some(section) = config_section {
            let has_cases = sections.iter().any(|it| it.kind == SectionKind::Test);
            slips::meaning::check_config(section, &config, has_cases, &mut self.collector);
        }
        let warnings = std::mem::take(&mut self.collector.warnings);
        let config_span = config_section.map(|it| it.span).unwrap_or_default();
        self.choose_program(&mut config, inline, config_span, end);
        self.check_needs_source(&config);

        let mut reader = ArgumentReader {
            types: &types,
            facts: self.facts,
            sections: Vec::from_iter(config_section),
            has_check: false,
            is_provisional: self.facts.is_none() && !config.source_types.is_empty(),
            data: DataReader {
                collector: &mut self.collector,
                cycle_budget: &mut self.cycle_budget,
            },
        };
        let entries = config_section.iter().flat_map(|section| &section.entries);
        let arguments = entries.filter(|entry| keys::is_argument(entry.key));
        let mut defaults = case::Defaults {
            arguments: arguments.collect(),
            settings: &config.defaults,
            launch: &launch,
            copy_budget: &mut self.copy_budget,
        };
        let mut cases = Vec::new();
        // Each group is one section together with the launches and loops that follow it.
        for group in sections.chunk_by(|_, next| next.kind.is_part_of_case()) {
            if group[0].kind != SectionKind::Test {
                continue;
            }
            let number = cases.len() as u32 + 1;
            let was_clean = reader.data.collector.is_clean();
            let mut case = case::read(group, number, &mut defaults, &mut reader);
            if self.facts.is_some() && was_clean {
                let mistakes = std::mem::take(reader.data.collector).into_mistakes();
                case.late_mistake = mistakes.listed.into_iter().next();
            }
            cases.push(case);
        }
        let is_provisional = reader.is_provisional;
        number_repeats(&mut cases);
        self.check_expectations(&config, &cases);
        Variant {
            matrix: Vec::new(),
            config,
            cases,
            warnings,
            is_provisional,
        }
    }

    /// Gives `config` the inline program if there is one, and checks that it has just one program.
    fn choose_program(
        &mut self,
        config: &mut Config,
        inline: Option<&Program>,
        span: Span,
        end: usize,
    ) {
        let names_a_file = config.program != Program::WholeFile;
        if let Some(inline) = inline {
            if names_a_file {
                let message = "the header names a program file, and has a program too";
                self.collector.refuse(span, message);
            } else {
                config.program = inline.clone();
            }
        } else if !names_a_file && self.kind == FileKind::Header && !config.sources.is_empty() {
            // The header has no code of its own to follow the sources.
            config.program = Program::InlineSource(end);
        } else if !names_a_file && self.kind == FileKind::Header && self.collector.is_clean() {
            // After a mistake, the program may be missing only because its line could not be read.
            let help = "end the file with a [program source] section, or set `program_source_file`";
            let mistake = Diagnostic::new(span, "this header has no program").help(help);
            self.collector.error(mistake);
        }
    }

    /// Reports the keys that cannot go with a binary or SPIR-V.
    fn check_needs_source(&mut self, config: &Config) {
        if config.program.is_source() {
            return;
        }
        let joined = config.sources.first().map(|it| ("sources", it.path.span));
        let types = config.source_types.first().map(|it| ("structs", it.span));
        for (key, span) in joined.into_iter().chain(types) {
            let message = format!("`{key}` needs a program that is source, and this one is not");
            self.collector.refuse(span, message);
        }
    }

    /// Reports an expectation of `[config]` that cannot be met with these cases, or without any.
    fn check_expectations(&mut self, config: &Config, cases: &[Case]) {
        if let Some(case) = cases.first() {
            if config.expect_build_fail {
                let message = "a file with `expect_build_fail` cannot have a [test]";
                self.collector.refuse(case.span, message);
            }
        } else if let Some(line) = config.defaults.expect_stdout.first()
            && self.collector.is_clean()
        {
            let message = "without a [test] no kernel runs, so nothing can print this";
            self.collector.refuse(line.span, message);
        }
    }
}

/// The mistake, if the section is unknown or cannot follow the sections that came before it.
fn misplaced(section: &Section, has_config: bool, has_test: bool) -> Option<Diagnostic> {
    use SectionKind::{
        Config, End, Launch, Loop, ProgramBinary, ProgramSource, Struct, Test, Unknown,
    };
    let message = match section.kind {
        Config if has_config => "there may be only one [config]",
        Config if has_test => "[config] must come before the first [test]",
        Struct if has_test => "a struct must be declared before the first [test]",
        Launch if !has_test => "a [launch] must follow a [test]",
        Loop | End if !has_test => "a loop must follow a [test]",
        Config | Test | Struct | Launch | Loop | End => return None,
        ProgramSource | ProgramBinary | Unknown => return Some(unknown_section(section)),
    };
    Some(Diagnostic::new(section.span, message))
}

fn unknown_section(section: &Section) -> Diagnostic {
    let known = NAMES.map(|(name, _)| name);
    let message = format!("unknown section [{}]", section.name);
    Diagnostic::new(section.span, message).suggest(section.name, known)
}

/// How many results a case has, as far as the file alone tells.
fn listed_results(case: &Case) -> usize {
    let mut results = 1;
    for launch in &case.launches {
        if let Some(LocalSize::Sweep(Sweep::Listed(shapes))) = &launch.work.local {
            results = results.max(shapes.len());
        }
    }
    results
}

fn refuse_nul(text: &str) -> Result<(), Diagnostic> {
    let Some(at) = text.find('\0') else {
        return Ok(());
    };
    let message = "this is a binary file, not text: it holds a NUL byte";
    let help = "UTF-16 is read only with a byte order mark";
    Err(Diagnostic::new(Span::new(at, at + 1), message).help(help))
}

/// Renames the second case called `x` to `x (2)`, and so on, avoiding names that are taken.
fn number_repeats(cases: &mut [Case]) {
    let mut taken: HashSet<String> = cases.iter().map(|case| case.name.clone()).collect();
    if taken.len() == cases.len() {
        return;
    }
    let mut counts: HashMap<String, u32> = HashMap::new();
    for case in cases {
        let count = counts.entry(case.name.clone()).or_default();
        *count += 1;
        if *count == 1 {
            continue;
        }
        while !taken.insert(format!("{} ({count})", case.name)) {
            *count += 1;
        }
        case.name += &format!(" ({count})");
    }
}
