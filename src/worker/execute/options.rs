//! The compiler's options. The compiler runs in the test's folder, so `-I .` needs no quotes.

use super::outcome::Stop;
use crate::common::sys::FolderAlias;
use kernlit_parser::{Config, Version};
use regex::{Captures, Regex};
use std::path::Path;
use std::sync::LazyLock;

#[derive(Default)]
pub struct BuildOptions {
    pub text: String,
    aliases: Vec<FolderAlias>,
}

impl BuildOptions {
    /// For a binary or SPIR-V, which have no use for a language version or an include path.
    pub fn as_written(config: &Config) -> Self {
        BuildOptions {
            text: config.build_options.clone(),
            aliases: Vec::new(),
        }
    }

    /// `home` is the user's directory, and `program_folder` is where the source lies, if not beside the test.
    pub fn for_source(
        config: &Config,
        language: Version,
        home: &Path,
        program_folder: Option<&Path>,
    ) -> Result<Self, Stop> {
        let mut options = BuildOptions::default();
        let mut words = vec!["-I .".to_owned()];
        words.extend(program_folder.map(|folder| options.include(folder)));
        for folder in &config.include_dirs {
            if !Path::new(&folder.value).is_dir() {
                return Err(Stop::mistake(
                    folder.span,
                    format!(
                        "there is no folder `{}`, counted from the test's own",
                        folder.value
                    ),
                ));
            }
            words.push(options.include(Path::new(&folder.value)));
        }
        if language > Version(10) && stated_language(config).is_none() {
            words.push(format!("-cl-std=CL{language}"));
        }
        static INCLUDE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(^|\s)-I\s*(?:"([^"]*)"|'([^']*)'|(\S+))"#).unwrap());
        let from_home = |found: &Captures| {
            let folder = found
                .iter()
                .skip(2)
                .flatten()
                .next()
                .map_or("", |it| it.as_str());
            format!("{}{}", &found[1], options.include(&home.join(folder)))
        };
        words.push(match config.build_options.contains("-I") {
            true => INCLUDE.replace_all(&config.build_options, from_home).into(),
            false => config.build_options.clone(),
        });
        options.text = words.join(" ").trim().into();
        Ok(options)
    }

    fn include(&mut self, folder: &Path) -> String {
        match folder
            .to_str()
            .filter(|text| !text.contains(|c: char| c.is_whitespace() || "\"'\\".contains(c)))
        {
            Some(plain) => format!("-I {plain}"),
            // Compilers pass over a folder that does not exist, too.
            None => FolderAlias::new(folder).map_or(String::new(), |alias| {
                let option = format!("-I {}", alias.name());
                self.aliases.push(alias);
                option
            }),
        }
    }
}

/// The version in the header's own `-cl-std`. One that is no plain version, such as C++, counts as 2.0.
pub fn stated_language(config: &Config) -> Option<Version> {
    let stated = config
        .build_options
        .split_whitespace()
        .filter_map(|word| word.strip_prefix("-cl-std="))
        .next_back()?;
    Some(
        stated
            .get(2..)
            .and_then(Version::parse)
            .unwrap_or(Version(20)),
    )
}
