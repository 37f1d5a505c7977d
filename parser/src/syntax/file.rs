//! Puts a whole file together from its sections.

use super::argument::ArgumentReader;
use super::config;
use super::data::{CYCLE_BUDGET, DataReader};
use super::lines::{Header, Section, SectionKind};
use super::matrix::Matrix;
use super::patterns::Patterns;
use super::structs::Types;
use super::{case, locate};
use crate::diagnostics::{Collector, Diagnostic, Mistakes, Source, Span};
use crate::model::{Case, FileKind, LocalSize, MAX_RESULTS, Program, Sweep, TestFile, Variant};
use std::collections::{HashMap, HashSet};

/// Reads a test file, or finds all of its mistakes.
pub fn parse(source: &Source, kind: FileKind) -> Result<TestFile, Mistakes> {
    let mut reader = FileReader {
        kind,
        collector: Collector::default(),
        patterns: Patterns::default(),
        cycle_budget: CYCLE_BUDGET,
    };
    match reader.file(source.text()) {
        Some(file) if reader.collector.is_clean() => Ok(file),
        _ => Err(reader.collector.into_mistakes()),
    }
}

struct FileReader {
    kind: FileKind,
    collector: Collector,
    patterns: Patterns,
    cycle_budget: usize,
}

impl FileReader {
    fn file(&mut self, text: &str) -> Option<TestFile> {
        if text.trim().is_empty() {
            return self
                .collector
                .keep(Err(Diagnostic::new(Span::default(), "the file is empty")));
        }
        let span = match self.kind {
            FileKind::Source => {
                self.collector.keep(refuse_nul(text))?;
                locate::header(text, &mut self.collector)
            }
            _ => Some(Span::new(0, text.len())),
        };
        let header = Header::new(text, span.unwrap_or_default());
        if self.kind != FileKind::Source {
            self.collector.keep(refuse_nul(&text[..header.len()]))?;
        }
        let mut sections = header.sections(&mut self.collector);
        let inline = self.take_program(&mut sections, &header, text);
        self.keep_those_in_order(&mut sections);
        let matrix = Matrix::read(&sections, &mut self.collector);
        let general = std::mem::take(&mut self.collector.warnings);

        let mut variants = Vec::new();
        let mut results = 0;
        for number in 0..self
            .collector
            .keep(matrix.combination_count(&sections, header.len()))?
        {
            let combination = matrix.combination(number);
            let sections = combination.expand(&sections, &mut self.collector);
            let mut variant = self.variant(&sections, inline.as_ref());
            variant.label = combination.label();
            variant.matrix = combination.values();
            variant.warnings.extend(general.iter().take(10).cloned());
            for case in &variant.cases {
                results += listed_results(case);
                if results > MAX_RESULTS {
                    let message = format!(
                        "this sweep takes the file past the limit of {MAX_RESULTS} results"
                    );
                    return self
                        .collector
                        .keep(Err(Diagnostic::new(case.span, message)));
                }
            }
            variants.push(variant);
            if self.collector.is_full() {
                return None;
            }
        }
        Some(TestFile {
            has_header: span.is_some(),
            variants,
        })
    }

    /// Removes a final `[program ...]` section, and says what follows it.
    fn take_program(
        &mut self,
        sections: &mut Vec<Section>,
        header: &Header,
        text: &str,
    ) -> Option<Program> {
        let section = sections.pop_if(|it| {
            matches!(
                it.kind,
                SectionKind::ProgramSource | SectionKind::ProgramBinary
            )
        })?;
        let start = header.program_start?;
        let problem = match section.kind {
            _ if self.kind == FileKind::Source => {
                "a `.cl` file is its own program; this section is for `.program_test`"
            }
            _ if start == text.len() => "this section is empty",
            SectionKind::ProgramBinary => {
                return Some(Program::InlineBinary(Span::new(start, text.len())));
            }
            _ => {
                self.collector.keep(refuse_nul(text));
                return Some(Program::InlineSource(start));
            }
        };
        self.collector
            .keep(Err(Diagnostic::new(section.span, problem)))
    }

    fn keep_those_in_order(&mut self, sections: &mut Vec<Section>) {
        let (mut has_config, mut has_test) = (false, false);
        sections.retain(|section| {
            let mistake = |message: &str| Diagnostic::new(section.span, message);
            let (mistake, is_readable) = match section.kind {
                SectionKind::Config if has_config => {
                    (mistake("there may be only one [config]"), false)
                }
                SectionKind::Config if has_test => {
                    (mistake("[config] must come before the first [test]"), false)
                }
                SectionKind::Struct if has_test => (
                    mistake("a struct must be declared before the first [test]"),
                    true,
                ),
                SectionKind::Launch if !has_test => {
                    (mistake("a [launch] must follow a [test]"), false)
                }
                SectionKind::Config
                | SectionKind::Test
                | SectionKind::Struct
                | SectionKind::Launch => {
                    has_config |= section.kind == SectionKind::Config;
                    has_test |= section.kind == SectionKind::Test;
                    return true;
                }
                _ => {
                    let known = [
                        "config",
                        "test",
                        "launch",
                        "program source",
                        "program binary",
                    ];
                    (
                        mistake(&format!("unknown section [{}]", section.name))
                            .suggest(section.name, known),
                        false,
                    )
                }
            };
            self.collector.error(mistake);
            is_readable
        });
    }

    fn variant(&mut self, sections: &[Section], inline: Option<&Program>) -> Variant {
        let collector = &mut self.collector;
        let config_section = sections
            .iter()
            .find(|section| section.kind == SectionKind::Config);
        let (mut config, launch) = config_section
            .map(|it| config::read(it, &mut self.patterns, collector))
            .unwrap_or_default();
        let types = Types::new(sections, collector);
        let warnings = std::mem::take(&mut collector.warnings);
        let config_span = config_section
            .map(|section| section.span)
            .unwrap_or_default();
        match (&config.program, inline) {
            (Program::WholeFile, Some(inline)) => config.program = inline.clone(),
            (Program::WholeFile, None) if self.kind == FileKind::Header && collector.is_clean() => collector
                .error(
                    Diagnostic::new(config_span, "this header has no program")
                        .help("end the file with a [program source] section, or set `program_source_file`"),
                ),
            (_, Some(_)) => collector.error(Diagnostic::new(
                config_span,
                "the header names a program file, and has a program too",
            )),
            _ => {}
        }

        let mut reader = ArgumentReader {
            types: &types,
            data: DataReader {
                collector,
                cycle_budget: &mut self.cycle_budget,
            },
        };
        let defaults = case::Defaults {
            settings: &config.defaults,
            launch: &launch,
        };
        let groups = sections.chunk_by(|_, next| next.kind == SectionKind::Launch);
        let tests = groups.filter(|group| group[0].kind == SectionKind::Test);
        let mut cases: Vec<Case> = tests
            .zip(1..)
            .map(|(group, number)| case::read(group, number, &defaults, &mut reader))
            .collect();
        number_repeats(&mut cases);
        match (cases.first(), config.defaults.expect_stdout.first()) {
            (Some(case), _) if config.expect_build_fail => {
                self.collector.error(Diagnostic::new(
                    case.span,
                    "a file with `expect_build_fail` cannot have a [test]",
                ));
            }
            (None, Some(line)) if self.collector.is_clean() => {
                self.collector.error(Diagnostic::new(
                    line.span,
                    "without a [test] no kernel runs, so nothing can print this",
                ));
            }
            _ => {}
        }
        Variant {
            label: String::new(),
            matrix: Vec::new(),
            config,
            cases,
            warnings,
        }
    }
}

/// How many results a case has, as far as the file alone tells.
fn listed_results(case: &Case) -> usize {
    let sizes = case.launches.iter().map(|launch| match &launch.work.local {
        Some(LocalSize::Sweep(Sweep::Listed(shapes))) => shapes.len(),
        _ => 1,
    });
    sizes.max().unwrap_or(1)
}

fn refuse_nul(text: &str) -> Result<(), Diagnostic> {
    text.find('\0').map_or(Ok(()), |at| {
        Err(Diagnostic::new(
            Span::new(at, at + 1),
            "this is a binary file, not text: it holds a NUL byte",
        )
        .help("UTF-16 is read only with a byte order mark"))
    })
}

/// Gives the second `name` the name `name (2)`, and so on, avoiding names that are taken.
fn number_repeats(cases: &mut [Case]) {
    let mut taken: HashSet<String> = cases.iter().map(|case| case.name.clone()).collect();
    if taken.len() == cases.len() {
        return;
    }
    let mut counts: HashMap<String, u32> = HashMap::new();
    for case in cases {
        let count = counts.entry(case.name.clone()).or_default();
        *count += 1;
        while *count > 1 {
            let numbered = format!("{} ({count})", case.name);
            if taken.insert(numbered.clone()) {
                case.name = numbered;
                break;
            }
            *count += 1;
        }
    }
}
