//! Puts the compiler's options together.
//!
//! The compiler runs in the test's folder, and no path in the options has quotes, since drivers
//! disagree about those.

use crate::common::model::{DeviceFacts, Finding};
use crate::common::quirks::pocl;
use crate::common::sys::{FolderAlias, files};
use clc::options::Options;
use kernlit_parser::{Config, Version};
use std::path::Path;

#[derive(Default)]
pub struct BuildOptions {
    pub text: String,
    /// The other names that `text` uses for folders. They last as long as these values do.
    aliases: Vec<FolderAlias>,
}

impl BuildOptions {
    /// Options that give no folder another name of their own.
    pub fn plain(text: String) -> Self {
        let aliases = Vec::new();
        BuildOptions { text, aliases }
    }

    /// `language` is the version to ask for, if any. `home` is the user's directory.
    /// `source_folders` hold the sources that the test's own folder does not.
    pub fn for_source(
        config: &Config,
        facts: &DeviceFacts,
        language: Option<Version>,
        home: &Path,
        source_folders: &[&Path],
    ) -> Result<Self, Finding> {
        let mut options = BuildOptions::default();
        let mut words = vec!["-I .".to_owned()];
        words.extend(source_folders.iter().map(|folder| options.include(folder)));
        for folder in &config.include_dirs {
            let name = &folder.value;
            if !Path::new(name).is_dir() {
                let message = format!("there is no folder `{name}`, counted from the test's own");
                return Err(Finding::mistake(folder.span, message));
            }
            words.push(options.include(Path::new(name)));
        }
        // OpenCL C 1.0 has no option of its own.
        if let Some(language) = language.filter(|version| *version > Version(10)) {
            words.push(format!("-cl-std=CL{language}"));
            words.extend(pocl::option_to_keep_images(facts, language).map(String::from));
        }
        let written = Options::new(&config.build_options);
        words.push(written.with_folders_replaced(|folder| options.include(&home.join(folder))));
        options.text = words.join(" ").trim().into();
        Ok(options)
    }

    /// The option that adds `folder` to the include path.
    fn include(&mut self, folder: &Path) -> String {
        let path = folder.to_str().map(files::with_slashes);
        if let Some(path) = path.filter(|path| pocl::can_follow_include_option(path)) {
            return format!("-I {path}");
        }
        // Compilers pass over a folder that does not exist, too.
        let Ok(alias) = FolderAlias::new(folder) else {
            return String::new();
        };
        let option = format!("-I {}", alias.name());
        self.aliases.push(alias);
        option
    }
}
