//! The files that a test depends on, beside its own.
//!
//! No compiler is asked, so when in doubt a file counts: an `#include` counts even under `#if 0`,
//! and in every folder that might hold it.

use crate::common::model::{Parsed, TestSource};
use crate::common::quirks;
use crate::common::sys::files;
use clc::includes::{Include, Includes};
use clc::options::Options;
use kernlit_parser::{Case, Config, Data, Direction, FileKind, Program, Source};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// A file that a test reads, or would read if it were there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    /// As the test or a source spells it, which is the same on every machine.
    pub name: String,
    pub path: PathBuf,
    pub role: Role,
}

/// What a test takes a file for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// It may include other files.
    Source,
    /// A binary or SPIR-V.
    Binary,
    /// The data of an input.
    Input,
    /// The data that an output is compared with.
    Expected,
}

/// What one test file names itself, in all of its variants. Making this reads no other file.
#[derive(Debug, Default)]
pub struct Mentions {
    /// The test file's name, as ids give it.
    pub test: String,
    files: BTreeSet<Dependency>,
    includes: Includes,
    /// Where the compiler looks for an included file, beside the folder of the including one.
    search: Vec<PathBuf>,
}

impl Mentions {
    /// `home` is the user's working folder, from which an `-I` in the build options counts.
    pub fn of(test: &TestSource, parsed: &Parsed, home: &Path) -> Self {
        let folder = test.folder();
        let mut mentions = Mentions {
            test: test.name.clone(),
            search: vec![folder.into()],
            ..Default::default()
        };
        if let Some(program) = &test.program {
            mentions.add(&program.to_string_lossy(), folder, Role::Source);
        }
        // A driver adds these within the worker, which builds in the test's folder.
        mentions.add_options(&quirks::added_build_options(), folder);
        // The header of a file that is no source is no comment, so it must not be read as C.
        let own_code =
            parsed
                .file
                .variants
                .iter()
                .find_map(|variant| match variant.config.program {
                    Program::InlineSource(start) => Some(start),
                    _ => (test.kind == FileKind::Source).then_some(0),
                });
        if let Some(start) = own_code {
            mentions
                .includes
                .add_source_generously(&parsed.source.text()[start..]);
        }
        for variant in &parsed.file.variants {
            mentions.add_build(&variant.config, folder, home);
            let added = variant.cases.iter().flat_map(Case::added_options);
            for options in BTreeSet::from_iter(added) {
                mentions.add_options(&options, home);
            }
            for case in &variant.cases {
                for (direction, role) in [
                    (Direction::In, Role::Input),
                    (Direction::Out, Role::Expected),
                ] {
                    for contents in case.contents(direction) {
                        if let Data::File(name) = &contents.data {
                            mentions.add(name, folder, role);
                        }
                    }
                }
            }
        }
        mentions
    }

    /// For a test whose header does not parse. Any word may name a file, and each counts as an
    /// input.
    pub fn guessed(test: &TestSource) -> Self {
        let (text, folder) = (text_of(&test.bytes), test.folder());
        let mut mentions = Mentions {
            test: test.name.clone(),
            search: vec![folder.into()],
            ..Default::default()
        };
        mentions.includes.add_source_generously(&text);
        for line in text
            .lines()
            .filter(|line| line.contains("file") || line.contains("sources"))
        {
            let quoted = line.split(['"', '\'']).skip(1).step_by(2);
            for name in line.split_whitespace().chain(quoted) {
                mentions.add(name, folder, Role::Input);
            }
        }
        mentions
    }

    fn add_build(&mut self, config: &Config, folder: &Path, home: &Path) {
        match &config.program {
            Program::SourceFile(file) => self.add_source(&file.value, folder),
            Program::BinaryFile(file) | Program::IlFile(file) => {
                self.add(&file.value, folder, Role::Binary);
            }
            Program::WholeFile | Program::InlineSource(_) | Program::InlineBinary(_) => {}
        }
        for named in &config.include_dirs {
            self.search_in(folder.join(&named.value));
        }
        for source in &config.sources {
            self.add_source(&source.path.value, folder);
        }
        self.add_options(&config.build_options, home);
    }

    fn add_source(&mut self, name: &str, folder: &Path) {
        self.add(name, folder, Role::Source);
        self.search_in(files::folder_of(&folder.join(name)).into());
    }

    fn add_options(&mut self, options: &str, home: &Path) {
        let options = Options::new(options);
        for named in options.folders() {
            self.search_in(home.join(named));
        }
        self.includes.add_options(&options);
    }

    fn add(&mut self, name: &str, folder: &Path, role: Role) {
        self.files.insert(Dependency {
            name: name.into(),
            path: folder.join(name),
            role,
        });
    }

    fn search_in(&mut self, folder: PathBuf) {
        if !self.search.contains(&folder) {
            self.search.push(folder);
        }
    }
}

/// All that one test file depends on.
#[derive(Debug, Default)]
pub struct Dependencies {
    /// The files that the header names, whether they exist or not, and then the included files
    /// that do exist. The order is the same on every machine.
    pub files: Vec<Dependency>,
    /// Whether a macro names an included file, so that `files` may lack it.
    pub may_lack_some: bool,
    /// The places where an included file was looked for, and is not.
    pub absent: Vec<PathBuf>,
}

/// Follows includes. It reads each source once, however many tests include it.
#[derive(Default)]
pub struct Scanner {
    by_real_path: HashMap<PathBuf, Rc<Includes>>,
}

impl Scanner {
    pub fn dependencies(&mut self, mentions: &Mentions) -> Dependencies {
        let mut found = Dependencies {
            files: mentions.files.iter().cloned().collect(),
            ..Default::default()
        };
        let mut tried = Tried::default();
        found.add_included(&mentions.includes, None, &mentions.search, &mut tried);
        let mut scanned = HashSet::new();
        // The list grows while it is walked, until no source includes a new file.
        let mut next = 0;
        while let Some(file) = found.files.get(next).cloned() {
            next += 1;
            if file.role == Role::Source
                && let Ok(real) = files::canonical(&file.path)
                && scanned.insert((real.clone(), real_folder_of(&file.path)))
            {
                let includes = self.includes_of(real);
                let beside = Some(files::folder_of(&file.path));
                found.add_included(&includes, beside, &mentions.search, &mut tried);
            }
        }
        found
    }

    fn includes_of(&mut self, real_path: PathBuf) -> Rc<Includes> {
        let scan = |path: &PathBuf| {
            // A file that cannot be read fails the build, so what it includes does not matter.
            let bytes = files::read(path).unwrap_or_default();
            let mut includes = Includes::default();
            includes.add_source_generously(&text_of(&bytes));
            Rc::new(includes)
        };
        let entry = self.by_real_path.entry(real_path);
        entry.or_insert_with_key(scan).clone()
    }
}

/// A compiler takes some files that are no text to kernlit, such as one with a NUL in a comment.
fn text_of(bytes: &[u8]) -> String {
    match Source::decode(bytes) {
        Ok(source) => source.text().into(),
        Err(_) => String::from_utf8_lossy(bytes).into(),
    }
}

/// A source that is reached by a link finds its includes beside the link.
fn real_folder_of(path: &Path) -> Option<PathBuf> {
    files::canonical(files::folder_of(path)).ok()
}

/// What the search for one test's files need not try again.
#[derive(Default)]
struct Tried {
    paths: HashSet<PathBuf>,
    /// The folders of the including files for which all sources nearby have been added.
    with_all_sources: HashSet<Option<PathBuf>>,
}

impl Dependencies {
    /// `beside` is the folder of the including file.
    fn add_included(
        &mut self,
        includes: &Includes,
        beside: Option<&Path>,
        search: &[PathBuf],
        tried: &mut Tried,
    ) {
        self.may_lack_some |= includes.has_computed_name;
        let mut wanted = &includes.named | &includes.guessed;
        if includes.has_computed_name && tried.with_all_sources.insert(beside.map(Path::to_owned)) {
            let folders = search.iter().map(PathBuf::as_path).chain(beside);
            wanted.extend(folders.flat_map(sources_in).map(Include::quoted));
        }
        for include in &wanted {
            for folder in include.folders(beside, search) {
                let path = folder.join(&include.name);
                if !tried.paths.insert(path.clone()) {
                    continue;
                }
                if path.is_file() {
                    let (name, role) = (include.name.clone(), Role::Source);
                    self.files.push(Dependency { name, path, role });
                } else {
                    self.absent.push(path);
                }
            }
        }
    }
}

/// The names of the files in `folder` that a macro may well give to an `#include`.
fn sources_in(folder: &Path) -> impl Iterator<Item = String> {
    const EXTENSIONS: [&str; 8] = ["h", "cl", "clh", "c", "hpp", "inc", "inl", "def"];
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| EXTENSIONS.contains(&name.rsplit('.').next().unwrap_or_default()))
}
