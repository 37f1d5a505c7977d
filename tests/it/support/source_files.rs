//! Reads the project's own source, to see which module uses which.

use super::REPOSITORY;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::Path;

/// The names from a crate's root down to a module or an item, joined by `/`.
pub type Place = String;

pub struct SourceFile {
    /// Such as `worker/launch` for `worker/launch/mod.rs`. It is empty for the crate's root.
    pub module: Place,
    pub is_folder: bool,
    /// All that it names by a path that starts with `crate` or `super`.
    pub uses: BTreeSet<Place>,
    /// Every identifier outside comments and strings.
    pub words: BTreeSet<String>,
    /// Its lines without its tests, and without those that are comments.
    pub code: String,
}

/// Whether `place` is `module` or lies within it.
pub fn is_within(place: &str, module: &str) -> bool {
    Path::new(place).starts_with(module)
}

/// Each file of the crate whose source is in `folder`.
pub fn source_files(folder: &str) -> Vec<SourceFile> {
    let root = Path::new(REPOSITORY).join(folder);
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            let text = std::fs::read_to_string(&path).unwrap();
            files.push(SourceFile::new(name, &text));
        }
    }
    files
}

impl SourceFile {
    /// `name` counts from the crate's `src`.
    pub fn new(name: &str, text: &str) -> Self {
        let mut module: Vec<String> = name.split(['/', '.']).map(String::from).collect();
        module.retain(|part| !["rs", "mod", "lib", "main"].contains(&part.as_str()));
        let is_test = module.iter().any(|part| part == "tests");
        let before_tests = text.split("\n#[cfg(test)]\nmod tests {").next().unwrap();
        let code = before_tests
            .lines()
            .filter(|line| !is_test && !line.trim().starts_with("//"));
        let mut file = SourceFile {
            module: module.join("/"),
            is_folder: name.ends_with("mod.rs"),
            uses: BTreeSet::new(),
            words: BTreeSet::new(),
            code: code.collect::<Vec<_>>().join("\n"),
        };
        file.scan(text.parse().unwrap(), &module);
        file
    }

    fn scan(&mut self, stream: TokenStream, module: &[String]) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let is_word = |at: usize, word| matches!(&tokens[at], TokenTree::Ident(it) if it == word);
        let is_colon =
            |at| matches!(tokens.get(at), Some(TokenTree::Punct(it)) if it.as_char() == ':');
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) if at >= 2 && is_word(at - 2, "mod") => {
                    let inner = [module, &[tokens[at - 1].to_string()]].concat();
                    self.scan(group.stream(), &inner);
                }
                TokenTree::Group(group) => self.scan(group.stream(), module),
                TokenTree::Ident(word) => {
                    let is_within_path = at >= 2 && is_colon(at - 1) && is_colon(at - 2);
                    if (word == "crate" || word == "super") && is_colon(at + 1) && !is_within_path {
                        self.follow(&tokens[at..], module.to_vec());
                    }
                    self.words.insert(word.to_string());
                }
                _ => {}
            }
        }
    }

    /// Notes where the path at the start of `tokens` leads from `place`. It may end in a `{...}`.
    fn follow(&mut self, tokens: &[TokenTree], mut place: Vec<String>) {
        let is_colon = |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == ':');
        let is_comma = |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == ',');
        for (at, token) in tokens.iter().enumerate().step_by(3) {
            match token {
                TokenTree::Ident(word) if word == "crate" => place.clear(),
                TokenTree::Ident(word) if word == "super" => drop(place.pop()),
                TokenTree::Ident(word) => place.push(word.to_string()),
                TokenTree::Group(list) if list.delimiter() == Delimiter::Brace => {
                    let items: Vec<TokenTree> = list.stream().into_iter().collect();
                    for item in items.split(is_comma).filter(|item| !item.is_empty()) {
                        self.follow(item, place.clone());
                    }
                    return;
                }
                _ => break,
            }
            if !tokens.get(at + 1).is_some_and(is_colon) {
                break;
            }
        }
        self.uses.insert(place.join("/"));
    }
}
