//! Finds the names of the files that a source, or its build options, may include.
//!
//! It errs on the side of too many names, since a name of no file costs nothing.

use regex::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// A directive that reads a file, and the rest of its line.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?:#|%:)(?:[ \t]|/\*.*?\*/)*(?:include_next|include|import|embed)(?-u:\b)";
    Regex::new(&format!(r"(?:{start}|__has_include[ \t]*\()([^\r\n]*)")).unwrap()
});
/// A word with an extension, which a macro may turn into the name of an included file.
static FILE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[A-Za-z0-9_./-]+\.[A-Za-z]+").unwrap());

/// What one source includes.
#[derive(Debug, Default)]
pub struct Includes {
    pub names: BTreeSet<String>,
    /// Whether a macro gives a name, as in `#include KERNEL`. `names` then has only guesses at it.
    pub has_computed_name: bool,
}

impl Includes {
    pub fn in_source(source: &str) -> Self {
        let mut includes = Includes::default();
        // Compiling the pattern would cost a short run more than all else here.
        if !["include", "import", "embed"]
            .iter()
            .any(|it| source.contains(it))
        {
            return includes;
        }
        let joined = source.replace("\\\r\n", "").replace("\\\n", "");
        for found in DIRECTIVE.captures_iter(&joined) {
            match literal_name(found[1].trim_start()) {
                Some(name) => drop(includes.names.insert(name.into())),
                None => includes.has_computed_name = true,
            }
        }
        if includes.has_computed_name {
            for line in joined.lines().filter(|line| line.contains('#')) {
                includes.add_guesses(line);
            }
        }
        includes
    }

    /// Options name a file with `-include FILE`, or in a macro for an `#include` to use.
    pub fn add_options(&mut self, options: &str) {
        let mut words = options.split_whitespace();
        while words.any(|word| word == "-include") {
            let name = words.next().map(|name| name.trim_matches(['"', '\'']));
            self.names.extend(name.map(String::from));
        }
        if options.contains("-D") {
            self.add_guesses(options);
        }
    }

    fn add_guesses(&mut self, text: &str) {
        let names = FILE_NAME.find_iter(text).map(|it| it.as_str().to_owned());
        self.names.extend(names);
    }
}

/// The name in the `"NAME"` or `<NAME>` that `text` starts with.
fn literal_name(text: &str) -> Option<&str> {
    let (name, _rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => text.strip_prefix('<')?.split_once('>')?,
    };
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_include_is_found_however_it_is_written() {
        let source = "#include \"a b.h\"\n  #  include<b/c.h> // d.h\r\n#/**/include \\\n \"e\"\n\
                      #if __has_include(\"f.h\")\nint included;";
        let includes = Includes::in_source(source);
        assert_eq!(
            Vec::from_iter(includes.names),
            ["a b.h", "b/c.h", "e", "f.h"]
        );
        assert!(!includes.has_computed_name);
    }

    #[test]
    fn a_name_that_a_macro_gives_is_guessed() {
        let mut includes = Includes::in_source("#define A \"a.h\"\n#include A\n#include B");
        includes.add_options("-DB=\"sub/b.cl\" -include c");
        assert_eq!(Vec::from_iter(includes.names), ["a.h", "c", "sub/b.cl"]);
        assert!(includes.has_computed_name);
    }
}
