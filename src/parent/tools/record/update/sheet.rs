//! A test file as lines that can be replaced one by one, while all others stay as they were typed.

use super::line::{Line, LineKind, words_of};
use itertools::Itertools;
use kernlit_parser::{
    FileKind, HeaderKey, Program, SectionKind, Source, Variant, parse, written_header,
};

#[derive(Clone)]
pub struct Sheet {
    /// All up to the header's first line of its own, and all from its last.
    before: String,
    after: String,
    /// The first has `[config]`, and each of the others has a struct or a case.
    pub blocks: Vec<Block>,
    line_end: &'static str,
    /// What stands before each line of the header.
    margin: &'static str,
}

/// A section, with the comments and the empty lines just above it.
#[derive(Clone, Default)]
pub struct Block {
    pub lines: Vec<Line>,
}

/// What a test names for its build, as it spells that.
#[derive(Default)]
pub struct ProgramPaths {
    pub sources: Vec<String>,
    pub folders: Vec<String>,
}

impl Sheet {
    pub fn read(source: &Source) -> Self {
        let (text, header) = (source.text(), written_header(source, FileKind::Source));
        let (start, end) = (header.span.start as usize, header.span.end as usize);
        let without_margin = |typed: &str| match header.has_margin {
            true => clc::lines(typed).map(strip_margin).join("\n"),
            false => clc::lines(typed).join("\n"),
        };
        let mut written = header.lines.iter().peekable();
        let (mut lines, mut number) = (Vec::new(), source.line(start));
        while number <= source.line(end) {
            let own = written.next_if(|line| source.line(line.span.start as usize) == number);
            let last = own.map_or(number, |line| source.line(line.span.end as usize));
            let from = start.max(source.line_span(number).start as usize);
            let typed = &text[from..end.min(source.line_span(last).end as usize).max(from)];
            lines.push(Line::read(without_margin(typed), own));
            number = last + 1;
        }
        // What shares a line with one of the header's marks is mostly nothing.
        let is_empty = |line: Option<&Line>| line.is_some_and(|line| line.kind == LineKind::Empty);
        if is_empty(lines.first()) {
            lines.remove(0);
        }
        let mut after_start = end;
        if is_empty(lines.last()) {
            lines.pop();
            after_start = source.line_span(source.line(end)).start as usize;
        }
        Sheet {
            before: text[..start].into(),
            after: text[after_start.max(start)..].into(),
            blocks: blocks_of(lines),
            line_end: ["\r\n", "\r"]
                .into_iter()
                .find(|end| text.contains(end))
                .unwrap_or("\n"),
            margin: if header.has_margin { " * " } else { "" },
        }
    }

    pub fn of_text(text: &str) -> Self {
        Sheet::read(&Source::new(text.into()))
    }

    pub fn text(&self) -> String {
        let lines = self.blocks.iter().flat_map(|block| &block.lines);
        let typed = lines
            .flat_map(|line| line.text.split('\n'))
            .map(|typed| match typed {
                "" => self.margin.trim_end().into(),
                _ => format!("{}{typed}", self.margin),
            });
        let mut all = [self.before.clone()]
            .into_iter()
            .chain(typed)
            .chain([self.after.clone()]);
        all.join(self.line_end)
    }

    /// Whether the two have the same text outside their headers.
    pub fn has_code_of(&self, other: &Sheet) -> bool {
        let code = |sheet: &Sheet| words_of(&[&*sheet.before, &sheet.after].concat());
        code(self) == code(other)
    }

    pub fn config(&self) -> &Block {
        &self.blocks[0]
    }

    pub fn cases(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.is_case())
    }

    /// The kernel that one of its cases launches.
    pub fn kernel_of(&self, case: &Block) -> String {
        let own = case.value(HeaderKey::KernelName);
        let name = own.or_else(|| self.config().value(HeaderKey::KernelName));
        name.unwrap_or_default().trim_matches('"').into()
    }

    /// That of each case.
    pub fn kernels(&self) -> Vec<String> {
        self.cases().map(|case| self.kernel_of(case)).collect()
    }

    /// It has none if the test does not parse.
    pub fn program_paths(&self) -> ProgramPaths {
        let parsed = parse(&Source::new(self.text()), FileKind::Source).into_iter();
        let mut paths = ProgramPaths::default();
        for Variant { config, .. } in parsed.flat_map(|file| file.variants) {
            if let Program::SourceFile(file) = config.program {
                paths.sources.push(file.value);
            }
            paths
                .sources
                .extend(config.sources.into_iter().map(|source| source.path.value));
            paths
                .folders
                .extend(config.include_dirs.into_iter().map(|folder| folder.value));
        }
        paths
    }

    /// Gives it the program that the lines of `config` name.
    pub fn set_program(&mut self, config: &Block) {
        let lines = &mut self.blocks[0].lines;
        let section = lines
            .iter()
            .position(|line| matches!(line.kind, LineKind::Section(_)));
        lines.retain(|line| !line.names_program());
        let at = section.map_or(lines.len(), |at| at + 1);
        lines.splice(
            at..at,
            config
                .lines
                .iter()
                .filter(|line| line.names_program())
                .cloned(),
        );
    }
}

fn strip_margin(typed: &str) -> &str {
    let rest = typed.trim_start().strip_prefix('*');
    rest.map_or(typed, |rest| rest.strip_prefix(' ').unwrap_or(rest))
}

fn blocks_of(lines: Vec<Line>) -> Vec<Block> {
    let (mut blocks, mut current) = (Vec::new(), Block::default());
    for line in lines {
        if matches!(
            line.kind,
            LineKind::Section(SectionKind::Test | SectionKind::Struct)
        ) {
            let mut start = current.lines.len();
            for kind in [LineKind::Comment, LineKind::Empty] {
                start -= current.lines[..start]
                    .iter()
                    .rev()
                    .take_while(|line| line.kind == kind)
                    .count();
            }
            let lines = current.lines.split_off(start);
            blocks.push(std::mem::replace(&mut current, Block { lines }));
        }
        current.lines.push(line);
    }
    blocks.push(current);
    blocks
}

impl Block {
    pub fn sections(&self) -> impl Iterator<Item = &Line> {
        self.lines
            .iter()
            .filter(|line| matches!(line.kind, LineKind::Section(_)))
    }

    pub fn is_case(&self) -> bool {
        self.sections()
            .any(|line| line.kind == LineKind::Section(SectionKind::Test))
    }

    pub fn entry(&self, key: HeaderKey) -> Option<&Line> {
        self.lines.iter().find(|line| line.is(key))
    }

    pub fn value(&self, key: HeaderKey) -> Option<String> {
        self.entry(key).map(|line| line.words.join(" "))
    }

    /// The lines that say anything.
    pub fn statements(&self) -> impl Iterator<Item = &Line> {
        self.lines
            .iter()
            .filter(|line| line.kind != LineKind::Empty)
    }

    /// Whether an entry has `name` beyond its first word.
    pub fn uses(&self, name: &str) -> bool {
        let entries = self
            .lines
            .iter()
            .filter(|line| matches!(line.kind, LineKind::Entry(_)));
        let words = entries
            .filter(|line| !line.is(HeaderKey::Structs))
            .flat_map(|line| {
                let has_target = line.target().is_some();
                line.words.iter().skip(has_target.into())
            });
        let mut names =
            words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && c != '_'));
        names.any(|own| own == name)
    }
}
