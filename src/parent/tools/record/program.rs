//! Writes a recorded program into the folder, and says how a header names it.

use super::store::{NewFile, Store};
use itertools::Itertools;
use kernlit_parser::{HeaderKey, HeaderWriter};
use kernlit_recorder::ledger::{Blob, Code, Program, Unit};
use kernlit_recorder::spool::Spool;
use std::io;

/// Sources that were compiled apart are now one, so a header that two of them include would define
/// everything twice. At the end, this moves no line.
const ONLY_ONCE: &[u8] = b"\n#pragma once\n";

#[derive(Default)]
pub struct StoredProgram {
    /// Its lines of `[config]`.
    pub config: HeaderWriter,
    /// Every file that it has, by its path from the folder.
    pub files: Vec<String>,
    /// The sources without what they include.
    pub text: String,
    pub options: String,
    /// What a user must know before moving the test to another machine.
    pub caveat: Option<&'static str>,
}

pub struct ProgramWriter<'a> {
    pub spool: &'a Spool,
}

impl ProgramWriter<'_> {
    pub fn write(&self, program: &Program, name: &str, store: &Store) -> io::Result<StoredProgram> {
        StoredProgram::write(program, name, self.spool, store)
    }
}

impl StoredProgram {
    /// `name` is for the files that have none of their own.
    pub fn write(program: &Program, name: &str, spool: &Spool, store: &Store) -> io::Result<Self> {
        let mut stored = StoredProgram::default();
        let mut add_file = |key: HeaderKey, extension: &str, blob: &Blob| -> io::Result<()> {
            let path = store.put_file(["sources/", name, extension], &spool.read(blob)?)?;
            stored.files.push(path);
            stored.config.paths(key, &stored.files);
            Ok(())
        };
        match &program.code {
            Code::Source(units) => stored = StoredProgram::of_sources(units, name, spool, store)?,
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
        stored.options.clone_from(&program.options);
        Ok(stored)
    }

    fn of_sources(units: &[Unit], name: &str, spool: &Spool, store: &Store) -> io::Result<Self> {
        let mut stored = StoredProgram::default();
        let mut sources = Vec::new();
        let mut included: Vec<(&str, Vec<u8>)> = Vec::new();
        for unit in units {
            let text = spool.read(&unit.text)?;
            stored.text += &String::from_utf8_lossy(&text);
            // With another extension than a test's, a search for tests passes over it.
            sources.push(store.put_file(["sources/", name, ".clc"], &text)?);
            for file in &unit.included {
                let mut text = spool.read(&file.text)?;
                text.extend(if units.len() > 1 { ONLY_ONCE } else { b"" });
                if included.iter().all(|(path, _)| *path != file.path) {
                    included.push((&file.path, text));
                }
            }
            if unit.may_reach_outside {
                stored.caveat = Some(
                    "a macro or an absolute path names a file that its program includes, and that \
                     file was not copied",
                );
            }
        }
        let key = match sources.len() {
            1 => HeaderKey::ProgramSourceFile,
            _ => HeaderKey::Sources,
        };
        stored.config.paths(key, &sources);
        stored.files = sources;
        if !included.is_empty() {
            stored.add_included(&included, units, name, store)?;
        }
        Ok(stored)
    }

    fn add_included(
        &mut self,
        included: &[(&str, Vec<u8>)],
        units: &[Unit],
        name: &str,
        store: &Store,
    ) -> io::Result<()> {
        let files_for = |name: &str| {
            let files = included.iter().map(|(path, bytes)| NewFile {
                path: format!("sources/{name}/{path}"),
                bytes,
            });
            Vec::from_iter(files)
        };
        let name = store.put(name, files_for)?;
        self.files
            .extend(files_for(&name).into_iter().map(|file| file.path));
        let folders = units.iter().flat_map(|unit| &unit.folders).unique();
        let folders = Vec::from_iter(folders.map(|folder| format!("sources/{name}/{folder}")));
        self.config.quoted_paths(HeaderKey::IncludeDirs, &folders);
        for folder in folders {
            // A folder may be on the way to a file, as in `../common.h`. Git keeps no empty one.
            if !store.place_of(&folder)?.is_dir() {
                self.files
                    .push(store.put_file([&folder, "", "/.keep"], b"")?);
            }
        }
        Ok(())
    }
}
