//! Copies the files that a source includes.
//!
//! They keep their places relative to each other, so no `#include` needs to change. One under `#if
//! 0` is copied too.

use crate::ledger::{IncludedFile, Unit};
use crate::spool::Spool;
use clc::includes::{Include, Includes, without_dots};
use clc::options::Options;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// `headers` are given as texts with names, and come before any folder.
pub fn unit(
    spool: &Spool,
    source: &[u8],
    options: &Options,
    headers: &[(String, Vec<u8>)],
) -> io::Result<Unit> {
    let mut search = Search::default();
    for folder in ["."].into_iter().chain(options.folders()) {
        search.folders.extend(fs::canonicalize(folder));
    }
    let mut includes = Includes::default();
    includes.add_options(options);
    for text in headers.iter().map(|(_, text)| &text[..]).chain([source]) {
        includes.add_source(&String::from_utf8_lossy(text));
    }
    search.follow(&includes, None);
    let mut unit = Unit {
        text: spool.store(source)?,
        included: Vec::new(),
        folders: Vec::new(),
        may_reach_outside: search.may_reach_outside,
    };
    let mut add = |path: String, text: &[u8]| {
        let text = spool.store(text)?;
        unit.included.push(IncludedFile { path, text });
        io::Result::Ok(())
    };
    for (name, text) in headers {
        add(format!("headers/{name}"), text)?;
    }
    let root = search.common_folder();
    let copy_of = |path: &Path| {
        let below = path.strip_prefix(&root).unwrap_or(path);
        format!("files/{}", below.display())
            .trim_end_matches('/')
            .to_owned()
    };
    for (path, text) in &search.found {
        add(copy_of(path), text)?;
    }
    unit.folders
        .extend((!headers.is_empty()).then(|| "headers".into()));
    let used = search.folders.iter().filter(|it| search.used.contains(it));
    unit.folders.extend(used.map(|folder| copy_of(folder)));
    Ok(unit)
}

#[derive(Default)]
struct Search {
    folders: Vec<PathBuf>,
    /// The folders through which a file was found.
    used: Vec<PathBuf>,
    found: BTreeMap<PathBuf, Vec<u8>>,
    may_reach_outside: bool,
}

impl Search {
    /// `beside` is the folder of the file that has the `includes`, if a file does.
    fn follow(&mut self, includes: &Includes, beside: Option<&Path>) {
        self.may_reach_outside |= includes.reads_computed_name;
        for include in &includes.named {
            match include.name.starts_with('/') {
                true => self.may_reach_outside = true,
                false => self.find(include, beside),
            }
        }
    }

    fn find(&mut self, include: &Include, beside: Option<&Path>) {
        let holds_it = |folder: &&Path| folder.join(&include.name).is_file();
        let found = include.folders(beside, &self.folders).find(holds_it);
        let Some(folder) = found.map(Path::to_owned) else {
            return;
        };
        let path = without_dots(&folder.join(&include.name));
        self.used.push(folder);
        if !self.found.contains_key(&path)
            && let Ok(text) = fs::read(&path)
        {
            let includes = Includes::in_source(&String::from_utf8_lossy(&text));
            self.found.insert(path.clone(), text);
            self.follow(&includes, path.parent());
        }
    }

    /// The deepest folder that holds all that was used.
    fn common_folder(&self) -> PathBuf {
        let mut common = self.used.first().cloned().unwrap_or_default();
        for path in self.used.iter().chain(self.found.keys()) {
            while !path.starts_with(&common) && common.pop() {}
        }
        common
    }
}
