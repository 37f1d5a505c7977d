//! Finds the sources that the arguments mean, and the test that each is to get.

use super::Arguments;
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::error::Error;
use crate::parent::suite::discover;
use crate::parent::suite::discover::{SOURCE_ENDINGS, is_named_as_source};
use crate::parent::tools::skeleton::Build;
use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};

/// One source, as the command line gives it.
pub struct GivenSource {
    pub path: PathBuf,
    /// `::NAME`, or nothing.
    suffix: String,
}

impl GivenSource {
    fn of(word: &Path) -> Self {
        let split = word.to_str().and_then(|text| text.rsplit_once("::"));
        match split.filter(|_| !word.exists()) {
            Some((path, name)) => GivenSource {
                path: path.into(),
                suffix: format!("::{name}"),
            },
            None => GivenSource {
                path: word.into(),
                suffix: String::new(),
            },
        }
    }
}

/// One test that is to be written.
pub struct Wanted {
    pub sources: Vec<GivenSource>,
    pub target: PathBuf,
}

impl Arguments {
    pub(super) fn only_test(&self) -> Result<Wanted, Error> {
        let sources = Vec::from_iter(self.sources.iter().map(|word| GivenSource::of(word)));
        for GivenSource { path, .. } in &sources {
            files::read_text(path).map_err(|error| Error::cannot("read", path, error))?;
        }
        let last = sources.last().expect("a source is required");
        let target = self.target(last, Path::new(""));
        if target.symlink_metadata().is_ok() {
            let reason = "it exists, and is never overwritten";
            return Err(Error::cannot("write", &target, reason));
        }
        Ok(Wanted { sources, target })
    }

    pub(super) fn tests_of_folders(&self) -> Result<Vec<Wanted>, Error> {
        if !self.sources.iter().all(|path| path.is_dir()) || !self.kernel.is_empty() {
            return Err(Error::usage(
                "a folder cannot be given with a file, or with --kernel",
            ));
        }
        let (mut wanted, mut seen) = (Vec::new(), HashSet::new());
        for folder in &self.sources {
            for below in sources_below(folder)? {
                let source = GivenSource {
                    path: folder.join(&below),
                    suffix: String::new(),
                };
                if seen.insert(files::resolved(&source.path)) {
                    let target = self.target(&source, below.parent().unwrap_or(Path::new("")));
                    let sources = vec![source];
                    wanted.push(Wanted { sources, target });
                }
            }
        }
        if wanted.is_empty() {
            let reason = format!(
                "it has no source that ends in .{}",
                SOURCE_ENDINGS.join(" or .")
            );
            return Err(Error::cannot("use", &self.sources[0], reason));
        }
        name_apart(&mut wanted);
        Ok(wanted)
    }

    /// The name tells the tests of one source apart. It goes to the folder `within` that of `-o`.
    fn target(&self, source: &GivenSource, within: &Path) -> PathBuf {
        let stem = source.path.file_stem().unwrap_or_default();
        let (stem, string) = (stem.to_string_lossy(), source.suffix.strip_prefix("::"));
        let part = self.kernel.first().map(String::as_str).or(string);
        let name = match part.filter(|part| *part != stem) {
            Some(part) => format!("{stem}_{}_test.cl", part.replace(is_separator, "_")),
            None => format!("{stem}_test.cl"),
        };
        match &self.output {
            Some(folder) => folder.join(within).join(name),
            None => source.path.with_file_name(name),
        }
    }

    /// What a test at the path `test` must say, so that it needs none of these flags again.
    pub(super) fn build_for(&self, test: &Path, sources: &[GivenSource]) -> Result<Build, Error> {
        let folder = files::resolved(files::folder_of(test));
        let mut build = Build {
            sources: Vec::new(),
            include_dirs: Vec::new(),
            options: self.build_options.clone(),
        };
        for GivenSource { path, suffix } in sources {
            let name = path.file_name().unwrap_or_default();
            let place = files::resolved(files::folder_of(path)).join(name);
            build.sources.push(way_from(&folder, &place)? + suffix);
        }
        for included in &self.build.include_folders {
            let place = files::resolved(Path::new(&included.0));
            build.include_dirs.push(way_from(&folder, &place)?);
        }
        for definition in &self.build.definitions {
            build.options = format!("{} {}", build.options, definition.option())
                .trim()
                .into();
        }
        Ok(build)
    }
}

/// The sorted paths from `folder` to the sources in it and below it, but for the hidden ones.
fn sources_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let start = files::resolved(folder);
    let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    let mut all = Vec::new();
    for searched in discover::search(std::slice::from_ref(&start), &start)?.folders {
        let within = files::relative(&searched, &start);
        if within.iter().any(is_hidden) {
            continue;
        }
        let unreadable = |error| Error::cannot("read", &folder.join(&within), error);
        for entry in searched.read_dir().map_err(unreadable)? {
            let name = entry.map_err(unreadable)?.file_name();
            let path = searched.join(&name);
            if !is_hidden(&name) && path.is_file() && is_source(&path) {
                all.push(within.join(name));
            }
        }
    }
    all.sort();
    Ok(all)
}

/// Numbers each test whose target an earlier one has, as in `k_2_test.cl`.
fn name_apart(wanted: &mut [Wanted]) {
    // Some file systems ignore case.
    let key = |path: &Path| path.to_string_lossy().to_lowercase();
    let mut taken: HashSet<String> = wanted.iter().map(|test| key(&test.target)).collect();
    let mut seen = HashSet::new();
    for test in wanted
        .iter_mut()
        .filter(|test| !seen.insert(key(&test.target)))
    {
        let stem = test.sources[0]
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        for number in 2.. {
            test.target
                .set_file_name(format!("{stem}_{number}_test.cl"));
            if taken.insert(key(&test.target)) {
                break;
            }
        }
    }
}

/// Whether it has the ending of a source, and is no test itself.
fn is_source(path: &Path) -> bool {
    let is_test = |bytes| match TestSource::of_text("", path, bytes).parse() {
        Ok(parsed) => parsed
            .file
            .variants
            .iter()
            .any(|variant| !variant.cases.is_empty()),
        Err(_) => path
            .file_stem()
            .is_some_and(|stem| stem.to_string_lossy().ends_with("_test")),
    };
    is_named_as_source(path) && !files::read(path).is_ok_and(is_test)
}

/// The path from `folder` to `place`, as a header can hold it.
fn way_from(folder: &Path, place: &Path) -> Result<String, Error> {
    let unfit = "its name cannot stand in a header";
    match files::relative(place, folder).to_str() {
        Some("") => Ok(".".into()),
        Some(way) => Ok(files::with_slashes(way)),
        None => Err(Error::cannot("use", place, unfit)),
    }
}
