//! Writes a recorded program into a folder, and says how a header names it.

use super::clearing::KEEP;
use super::recording::Recording;
use super::sources::{Folder, Makeup, Piece, SourceRoots, Twins};
use super::store::{NewFile, Store};
use crate::common::sys::files;
use kernlit_parser::{HeaderKey, HeaderWriter};
use kernlit_recorder::ledger::{Blob, Code, Program, Unit};
use kernlit_recorder::spool::Spool;
use std::collections::HashSet;
use std::io;
use std::path::Path;

/// Where the copies of sources lie within the folder.
pub const SOURCES: &str = "sources/";

#[derive(Default)]
pub struct StoredProgram {
    /// Its lines of `[config]`.
    pub config: HeaderWriter,
    /// Every file that is stored for it, by its path from the folder.
    pub files: Vec<String>,
    /// The sources without what they include.
    pub text: String,
    pub options: String,
    /// What a user must know before moving the test to another machine.
    pub caveat: Option<&'static str>,
    pub origin: Origin,
    pub twins: Vec<Twins>,
}

/// Where a test takes its code from.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Origin {
    /// It is a copy, which no change to the application reaches.
    #[default]
    Frozen,
    PartlyFrozen,
    Own,
}

pub struct ProgramWriter<'a> {
    pub spool: &'a Spool,
    pub roots: SourceRoots,
}

impl ProgramWriter<'_> {
    /// The bytes of each source, header and binary of the recording that can be read.
    pub fn texts_of(&self, recording: &Recording) -> HashSet<Vec<u8>> {
        let blobs = codes_of(recording).flat_map(|code| match code {
            Code::Spirv(blob) | Code::Binary(blob) => vec![blob],
            Code::Source(units) => {
                let headers = units.iter().flat_map(|unit| &unit.included);
                units
                    .iter()
                    .map(|unit| &unit.text)
                    .chain(headers.map(|file| &file.text))
                    .collect()
            }
        });
        blobs.flat_map(|blob| self.spool.read(blob)).collect()
    }

    /// `name` is for the files that have none of their own.
    pub fn write(&self, program: &Program, name: &str, store: &Store) -> io::Result<StoredProgram> {
        let mut stored = StoredProgram {
            options: program.options.clone(),
            ..Default::default()
        };
        let mut add_file = |key: HeaderKey, extension: &str, blob: &Blob| -> io::Result<()> {
            let path = store.put_file([SOURCES, name, extension], &self.spool.read(blob)?)?;
            stored.files.push(path);
            stored.config.paths(key, &stored.files);
            Ok(())
        };
        match &program.code {
            Code::Source(units) => {
                let makeup = Makeup::of(units, &program.options, self.spool, &self.roots)?;
                stored.note_sources(units, self.spool)?;
                stored.add_sources(makeup, name, store)?;
            }
            Code::Spirv(blob) => add_file(HeaderKey::ProgramIlFile, ".spv", blob)?,
            Code::Binary(blob) => {
                add_file(HeaderKey::ProgramBinaryFile, ".bin", blob)?;
                stored.caveat = Some(
                    "its program came as a binary, which only this driver takes; if the \
                     application has a cache, empty it or record with --refuse-binaries",
                );
            }
        }
        stored.config.build_options(&program.options);
        Ok(stored)
    }
}

impl StoredProgram {
    fn note_sources(&mut self, units: &[Unit], spool: &Spool) -> io::Result<()> {
        for unit in units {
            self.text += &String::from_utf8_lossy(&spool.read(&unit.text)?);
            if unit.may_reach_outside {
                self.caveat = Some(
                    "a macro or an absolute path names a file that its program includes, and that \
                     file was not copied",
                );
            }
        }
        Ok(())
    }

    fn add_sources(&mut self, makeup: Makeup, name: &str, store: &Store) -> io::Result<()> {
        let mut sources = Vec::new();
        for piece in &makeup.pieces {
            sources.push(match piece {
                Piece::Own(code) => match (way_to(&code.path, store), &code.string_name) {
                    (path, Some(string)) => format!("{path}::{string}"),
                    (path, None) => path,
                },
                Piece::Stored(text) => {
                    // With another extension than a test's, a search for tests passes over it.
                    let path = store.put_file([SOURCES, name, ".clc"], text)?;
                    self.files.push(path.clone());
                    path
                }
            });
        }
        let key = match makeup.pieces[..] {
            [Piece::Stored(_)] => HeaderKey::ProgramSourceFile,
            _ => HeaderKey::Sources,
        };
        self.config.paths(key, &sources);
        if !makeup.folders.is_empty() {
            self.add_included(&makeup, name, store)?;
        }
        self.origin = match (makeup.has_own_file, makeup.has_copied_code()) {
            (false, _) => Origin::Frozen,
            (true, true) => Origin::PartlyFrozen,
            (true, false) => Origin::Own,
        };
        self.twins = makeup.twins;
        Ok(())
    }

    fn add_included(&mut self, makeup: &Makeup, name: &str, store: &Store) -> io::Result<()> {
        let files_for = |name: &str| {
            let files = makeup.headers.iter().map(|header| NewFile {
                path: format!("{SOURCES}{name}/{}", header.path),
                bytes: &header.bytes,
            });
            Vec::from_iter(files)
        };
        let name = store.put(name, files_for)?;
        self.files
            .extend(files_for(&name).into_iter().map(|file| file.path));
        let mut folders = Vec::new();
        for folder in &makeup.folders {
            folders.push(match folder {
                Folder::Own(path) => way_to(path, store),
                Folder::Stored(path) => {
                    let folder = format!("{SOURCES}{name}/{path}");
                    // A folder may be on the way to a file, as in `../common.h`. Git keeps no
                    // empty one.
                    if !self
                        .files
                        .iter()
                        .any(|file| Path::new(file).starts_with(&folder))
                    {
                        self.files
                            .push(store.put_file([&format!("{folder}/"), "", KEEP], b"")?);
                    }
                    folder
                }
            });
        }
        self.config.quoted_paths(HeaderKey::IncludeDirs, &folders);
        Ok(())
    }
}

fn codes_of(recording: &Recording) -> impl Iterator<Item = &Code> {
    let firsts = recording
        .programs
        .iter()
        .filter_map(|launches| launches.first());
    firsts.map(|first| &first.launch.program.code)
}

/// The sources of all programs of the recording.
pub fn units_of(recording: &Recording) -> impl Iterator<Item = &Unit> {
    codes_of(recording).flat_map(|code| match code {
        Code::Source(units) => &units[..],
        Code::Spirv(_) | Code::Binary(_) => &[],
    })
}

/// How a test in `store` names the application's file or folder at `path`.
fn way_to(path: &Path, store: &Store) -> String {
    match files::name_from(&store.folder, path) {
        way if way.is_empty() => ".".into(),
        way => way,
    }
}
