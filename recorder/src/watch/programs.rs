//! What each program was built from.
//!
//! That goes into the spool at the build, since an application may delete or rewrite its files
//! afterwards.

use super::{Driver, Recorder, includes, lock};
use crate::ledger::{Code, Entry, Program};
use crate::loss::Loss;
use crate::spool::{self, Spool};
use clc::options::Options;
use opencl_sys::cl_program;
use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

pub struct KnownProgram {
    /// The program, or why no test could have it.
    pub program: Result<Program, Loss>,
    pub digest: u64,
}

/// By the handle. A new program replaces the one that had its address.
#[derive(Default)]
pub struct Programs(Mutex<HashMap<usize, Arc<KnownProgram>>>);

impl KnownProgram {
    fn new(program: Result<Program, Loss>) -> Arc<Self> {
        let digest = spool::digest(&program.as_ref().map_err(Loss::noted));
        Arc::new(KnownProgram { program, digest })
    }
}

impl Programs {
    pub fn get(&self, handle: cl_program) -> Arc<KnownProgram> {
        let known = lock(&self.0).get(&(handle as usize)).cloned();
        known.unwrap_or_else(|| KnownProgram::new(Err(Loss::UnseenProgram)))
    }

    pub fn put(&self, handle: cl_program, known: Arc<KnownProgram>) {
        lock(&self.0).insert(handle as usize, known);
    }

    fn set(&self, handle: cl_program, saved: io::Result<Program>) {
        self.put(handle, KnownProgram::new(saved.map_err(Loss::of_program)));
    }

    fn program(&self, handle: cl_program) -> Result<Program, Loss> {
        self.get(handle).program.clone()
    }
}

impl Recorder {
    pub fn made_from_binary(&self, handle: cl_program, binary: &[u8]) {
        let program = self
            .origin_of(&Spool::name_for(binary))
            .and_then(|origin| match origin {
                Some(program) => Ok(program),
                None => Ok(Program {
                    code: Code::Binary(self.spool.store(binary)?),
                    options: String::new(),
                }),
            });
        self.programs.set(handle, program);
    }

    pub fn gave_binary(&self, handle: cl_program, binary: &[u8]) {
        if let Ok(program) = self.programs.program(handle)
            && !binary.is_empty()
        {
            let binary = Spool::name_for(binary);
            self.note(&Entry::Binary { binary, program });
        }
    }

    /// `headers` are those that `clCompileProgram` gets, each with its name.
    pub fn building(
        &self,
        driver: Driver,
        handle: cl_program,
        options: &str,
        headers: &[(String, cl_program)],
    ) {
        let (source, options) = (driver.source(handle), Options::new(options));
        let code = if !source.is_empty() {
            let text = |(name, header): &(String, _)| (name.clone(), driver.source(*header));
            let headers = Vec::from_iter(headers.iter().map(text));
            includes::unit(&self.spool, &source, &options, &headers)
                .map(|unit| Code::Source(vec![unit]))
        } else if let Some(spirv) = driver.spirv(handle) {
            self.spool.store(&spirv).map(Code::Spirv)
        } else {
            // It is from a binary, which is known already.
            return;
        };
        // They go on one line. Spaces between quotes may count, so none is dropped.
        let others = options.with_folders_replaced(|_| String::new());
        let options = others.trim().replace(char::is_whitespace, " ");
        self.programs
            .set(handle, code.map(|code| Program { code, options }));
    }

    /// What a link of `parts` will give.
    pub fn linking(&self, parts: &[cl_program], options: &str) -> Arc<KnownProgram> {
        let parts: Result<Vec<Program>, Loss> =
            parts.iter().map(|&it| self.programs.program(it)).collect();
        KnownProgram::new(parts.and_then(|parts| joined(parts, options)))
    }
}

/// One program that stands for all of `parts`. Its replay shows whether it does.
fn joined(mut parts: Vec<Program>, link_options: &str) -> Result<Program, Loss> {
    if parts.len() == 1 && !matches!(parts[0].code, Code::Source(_)) {
        return Ok(parts.remove(0));
    }
    let (mut units, mut options) = (Vec::new(), Vec::new());
    for part in &parts {
        let Code::Source(own) = &part.code else {
            return Err(Loss::LinkedWithoutSource);
        };
        units.extend_from_slice(own);
        if !options.contains(&part.options.as_str()) {
            options.push(&part.options);
        }
    }
    // Of the linker's options, those about mathematics are a compiler's too.
    let link_options = Options::new(link_options);
    options.extend(link_options.standard_flags());
    Ok(Program {
        code: Code::Source(units),
        options: options.join(" ").trim().into(),
    })
}
