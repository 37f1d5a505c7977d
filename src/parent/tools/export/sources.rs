//! Puts each program beside `main.c`, with copies of all that it includes.
//!
//! The copies lie towards each other as the originals do, so that `#include "../a.h"` still works.

use super::ExportedFile;
use super::c_text::{self, Fields};
use super::fixed::Need;
use super::writer::CWriter;
use crate::common::dependencies::{Dependency, Mentions, Role, Scanner};
use crate::common::model::divides;
use crate::common::model::transcript::{ProgramCode, TranscribedProgram};
use crate::common::quirks::pocl;
use crate::common::sys::files;
use crate::parent::error::Error;
use clc::includes::without_dots;
use itertools::Itertools;
use kernlit_parser::{Program, Version};
use std::path::{Path, PathBuf};

const INCLUDE_FOLDER: &str = "include";
const LATEST_LANGUAGE: Version = Version(30);

/// The originals of what is copied, by absolute paths.
#[derive(Default)]
struct IncludedFiles {
    /// Each with the place at which an `#include` finds it, and the one at which it is read.
    files: Vec<(PathBuf, PathBuf)>,
    /// Those searched folders from which any of them is found.
    folders: Vec<PathBuf>,
}

impl IncludedFiles {
    /// Where the copy of an original lies. The folders on the way to a searched one get names that
    /// can follow `-I`.
    fn copy_of(&self, path: &Path) -> PathBuf {
        let places = self.files.iter().map(|(place, _)| files::folder_of(place));
        let all = Vec::from_iter(places.chain(self.folders.iter().map(PathBuf::as_path)));
        let is_above_all = |folder: &&Path| all.iter().all(|own| own.starts_with(folder));
        let below = Vec::from_iter(path.ancestors().take_while(|folder| !is_above_all(folder)));
        let mut copy = PathBuf::from(INCLUDE_FOLDER);
        for step in below.into_iter().rev() {
            let name = step.file_name().unwrap_or_default();
            let is_searched = self.folders.iter().any(|folder| folder.starts_with(step));
            match name.to_str().is_some_and(pocl::can_follow_include_option) {
                false if is_searched => copy.push(c_text::word(&name.to_string_lossy())),
                _ => copy.push(name),
            }
        }
        copy
    }
}

impl CWriter<'_> {
    pub fn add_programs(&mut self) -> Result<(), Error> {
        let included = self.find_included();
        for (place, original) in &included.files {
            let bytes =
                files::read(original).map_err(|error| Error::cannot("read", original, error))?;
            let name = included.copy_of(place);
            self.files.push(ExportedFile { name, bytes });
        }
        // A path may lead through a folder that holds nothing, and archives drop those.
        for folder in included.folders.iter().map(|it| included.copy_of(it)) {
            if !self.files.iter().any(|file| file.name.starts_with(&folder)) {
                let (name, bytes) = (folder.join(".keep"), Vec::new());
                self.files.push(ExportedFile { name, bytes });
            }
        }
        let programs = self.transcript.programs.iter().enumerate();
        let programs =
            Vec::from_iter(programs.map(|(number, it)| self.program(number, it, &included)));
        self.add_to_case("struct program", "programs", &programs);
        Ok(())
    }

    fn find_included(&mut self) -> IncludedFiles {
        let searched = self.transcript.programs.iter().flat_map(|it| &it.folders);
        let searched = Vec::from_iter(searched.map(PathBuf::from).unique());
        let mut included = IncludedFiles::default();
        for Dependency { name, path, .. } in self.included_dependencies() {
            if Path::new(&name).is_absolute() {
                let warning = format!("the source includes {name}, which other machines may lack");
                self.warnings.push(warning);
                continue;
            }
            let beside = included
                .files
                .iter()
                .map(|(place, _)| files::folder_of(place).into());
            let folders = Vec::from_iter(searched.iter().cloned().chain(beside).unique());
            for folder in folders {
                if files::resolved(&folder.join(&name)) != files::resolved(&path) {
                    continue;
                }
                let place = without_dots(&folder.join(&name));
                if included.files.iter().all(|(known, _)| *known != place) {
                    included.files.push((place, path.clone()));
                }
                if searched.contains(&folder) {
                    included.folders.push(folder);
                }
            }
        }
        included
    }

    /// The sources that the test may include, without those that its program has in it already.
    fn included_dependencies(&mut self) -> Vec<Dependency> {
        let (original, config) = (self.original, self.config());
        let mentions = Mentions::of(&original.job.test, self.parsed, original.home);
        let mut found = Scanner::default().dependencies(&mentions);
        if found.may_lack_some {
            self.warnings.push(format!(
                "a macro names an included file, so {INCLUDE_FOLDER}/ may lack it, or hold too much"
            ));
        }
        let joined = config.sources.iter().map(|source| &source.path.value);
        let own = match &config.program {
            Program::SourceFile(file) => Some(&file.value),
            _ => None,
        };
        for name in joined.chain(own).unique() {
            if let Some(first) = found.files.iter().position(|file| file.name == *name) {
                found.files.remove(first);
            }
        }
        found.files.retain(|file| file.role == Role::Source);
        found.files
    }

    /// A `struct program`.
    fn program(
        &mut self,
        number: usize,
        program: &TranscribedProgram,
        included: &IncludedFiles,
    ) -> String {
        let (form, ending, bytes) = match &program.code {
            ProgramCode::Source(text) => ("SOURCE", "cl", text.as_bytes()),
            ProgramCode::Binary(bytes) => ("BINARY", "bin", &bytes[..]),
            ProgramCode::Il(bytes) => ("SPIRV", "spv", &bytes[..]),
        };
        self.need(Need::Binary, matches!(program.code, ProgramCode::Binary(_)));
        self.need(Need::Spirv, matches!(program.code, ProgramCode::Il(_)));
        self.need(Need::Variables, program.has_variables);
        let folders = program.folders.iter().map(PathBuf::from).unique();
        let folders = folders.filter(|folder| included.folders.contains(folder));
        let options = folders.map(|folder| {
            let copy = included.copy_of(&folder);
            format!("-I {} ", files::with_slashes(&copy.to_string_lossy()))
        });
        let options = String::from_iter(options) + &program.options;
        let mut fields = Fields::default();
        fields.set(
            "file",
            c_text::string(&self.add_program_file(ending, bytes)),
        );
        fields.set("options", c_text::string(options.trim()));
        fields.set("form", form);
        if matches!(program.code, ProgramCode::Source(_)) && program.stated_language.is_none() {
            self.set_languages(&mut fields, number);
        }
        fields.text()
    }

    /// Gives its name, which no included file has. A driver may look for those beside it.
    fn add_program_file(&mut self, ending: &str, bytes: &[u8]) -> String {
        let mut name = format!("program.{ending}");
        while let Some(taken) = self.files.iter().find(|file| file.name.ends_with(&name)) {
            if taken.name == Path::new(&name) && taken.bytes == bytes {
                return name;
            }
            name = format!("{}.{ending}", self.new_name("program"));
        }
        self.files.push(ExportedFile {
            name: name.clone().into(),
            bytes: bytes.into(),
        });
        name
    }

    fn set_languages(&self, fields: &mut Fields, program: usize) {
        let (needs, case) = (&self.original.job.needs, self.original.case);
        let launches = self
            .transcript
            .launches()
            .filter(|it| it.program == program);
        let mut ranges = launches.map(|launch| launch.range);
        let is_non_uniform = case.non_uniform.is_some()
            && ranges.any(|range| {
                range
                    .local
                    .is_some_and(|local| !divides(local, range.global))
            });
        let needs_later = is_non_uniform || !case.settings.device_features.is_empty();
        let least = needs
            .clc_version_min
            .max(is_non_uniform.then_some(Version(20)));
        // No version lies between these.
        let most = match needs.clc_version_max.unwrap_or(LATEST_LANGUAGE).0 {
            13..=19 => 12,
            21..=29 => 20,
            version => version,
        };
        fields.maybe("least_language", least.map(|version| version.0));
        fields.set("most_language", most);
        fields.maybe("needs_later_language", needs_later.then_some(1));
    }
}
