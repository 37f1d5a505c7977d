//! Writes Cobertura's XML, as its `coverage-04.dtd` has it.
//!
//! A folder is a *package* there, and a file is a *class*.

use super::{FileCoverage, Share};
use crate::{Run, text};
use askama::Template;
use std::collections::BTreeMap;
use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

#[derive(Template)]
#[template(path = "cobertura.xml")]
struct Document {
    rates: Rates,
    /// In milliseconds. Some services refuse a report that seems old.
    timestamp: u128,
    packages: Vec<Package>,
}

struct Package {
    name: String,
    rates: Rates,
    classes: Vec<Class>,
}

struct Class {
    path: String,
    rates: Rates,
    lines: Vec<Line>,
}

struct Line {
    number: u32,
    hits: u64,
    branches: Share,
}

struct Rates {
    lines: Share,
    branches: Share,
}

impl Rates {
    fn of<'a>(parts: impl Iterator<Item = &'a Rates> + Clone) -> Self {
        Rates {
            lines: parts.clone().map(|part| part.lines).sum(),
            branches: parts.map(|part| part.branches).sum(),
        }
    }

    fn of_lines(&self) -> f64 {
        self.lines.fraction().unwrap_or(0.0)
    }

    /// Code without branches has missed none.
    fn of_branches(&self) -> f64 {
        let without_any = f64::from(self.lines.all > 0);
        self.branches.fraction().unwrap_or(without_any)
    }
}

/// The whole document. It has no package if the run has no coverage.
pub fn render(run: &Run) -> io::Result<String> {
    let mut by_folder: BTreeMap<&str, Vec<Class>> = BTreeMap::new();
    for (path, file) in run.counted_files() {
        let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        by_folder.entry(folder).or_default().push(class(path, file));
    }
    let package = |(folder, classes): (&str, Vec<Class>)| Package {
        name: text::line(folder).replace('/', "."),
        rates: Rates::of(classes.iter().map(|class| &class.rates)),
        classes,
    };
    let packages = Vec::from_iter(by_folder.into_iter().map(package));
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let document = Document {
        rates: Rates::of(packages.iter().map(|package| &package.rates)),
        timestamp: now.unwrap_or_default().as_millis(),
        packages,
    };
    Ok(document.render().map_err(io::Error::other)? + "\n")
}

fn class(path: &str, file: &FileCoverage) -> Class {
    let lines = file.lines.iter().map(|(&number, &hits)| Line {
        number,
        hits,
        branches: Share::of(file.branches_at(number).iter().map(|branch| branch.count)),
    });
    Class {
        path: text::line(path).into(),
        rates: Rates {
            lines: file.line_share(),
            branches: file.branch_share(),
        },
        lines: lines.collect(),
    }
}
