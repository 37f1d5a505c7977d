//! Copies the files that a source includes.
//!
//! They keep their places relative to each other, so no `#include` needs to change. One under `#if
//! 0` is copied too.

use crate::ledger::{IncludedFile, Unit};
use crate::spool::Spool;
use regex_lite::{Captures, Regex};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

static OPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:^|\s)-I\s*(?:"([^"]*)"|'([^']*)'|(\S+))"#).unwrap());

/// The folders that `-I` names, and the other options on one line.
pub fn split_options(options: &str) -> (Vec<PathBuf>, String) {
    let mut folders = Vec::new();
    let others = OPTION.replace_all(options, |found: &Captures| {
        folders.extend(found.iter().skip(1).flatten().map(|it| it.as_str().into()));
        ""
    });
    // Spaces between quotes may count, so none is dropped.
    (folders, others.trim().replace(char::is_whitespace, " "))
}

/// `headers` are given as texts with names, and come before any folder.
pub fn unit(
    spool: &Spool,
    source: &[u8],
    folders: &[PathBuf],
    headers: &[(String, Vec<u8>)],
) -> io::Result<Unit> {
    let mut search = Search::default();
    for folder in [&PathBuf::from(".")].into_iter().chain(folders) {
        search.folders.extend(folder.canonicalize());
    }
    for text in headers.iter().map(|(_, text)| &text[..]).chain([source]) {
        search.scan(text, None);
    }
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
    unit.folders.extend(used.map(|it| copy_of(it)));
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
    /// `beside` is the folder of the file that holds `text`, if a file does.
    fn scan(&mut self, text: &[u8], beside: Option<&Path>) {
        for line in String::from_utf8_lossy(text).lines() {
            let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
            let Some(rest) = directive.and_then(|it| it.strip_prefix("include")) else {
                continue;
            };
            let name = rest.trim_start().strip_prefix(['"', '<']);
            match name.and_then(|it| it.split(['"', '>']).next()) {
                Some(name) if !name.starts_with('/') => self.find(name, beside),
                _ => self.may_reach_outside = true,
            }
        }
    }

    fn find(&mut self, name: &str, beside: Option<&Path>) {
        let mut folders = beside
            .into_iter()
            .chain(self.folders.iter().map(PathBuf::as_path));
        let Some(folder) = folders
            .find(|it| it.join(name).is_file())
            .map(Path::to_owned)
        else {
            return;
        };
        let path = without_dots(&folder.join(name));
        self.used.push(folder);
        if !self.found.contains_key(&path)
            && let Ok(text) = fs::read(&path)
        {
            self.found.insert(path.clone(), text.clone());
            self.scan(&text, path.parent());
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

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
