//! Prints a preprocessed program again, with code put before, after or in place of its nodes.

use crate::tree::{CallSite, Function, Stmt, StmtKind, Tokens, Unit};
use std::collections::{BTreeMap, HashMap};

/// Gathers changes to a program's tokens. What is put around a node later lies within what was put
/// around it earlier, so visit a node before its parts. A change to an operand of `_Generic` is
/// sure to take effect only if the driver builds [`Unit::confirmation`].
pub struct Printer<'a> {
    unit: &'a Unit,
    /// By the index of their token. They hold wherever it is printed.
    patches: BTreeMap<usize, Patch>,
}

#[derive(Default)]
struct Patch {
    before: String,
    instead: Option<String>,
    after: String,
}

/// Code in place of a range of tokens, for one call of [`Printer::spliced`].
#[derive(Clone)]
pub struct Splice {
    pub tokens: Tokens,
    pub code: String,
}

impl<'a> Printer<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let patches = BTreeMap::new();
        Printer { unit, patches }
    }

    pub fn insert_before(&mut self, node: &Tokens, code: &str) {
        append(&mut self.patch(node.start).before, code, false);
    }

    pub fn insert_after(&mut self, node: &Tokens, code: &str) {
        let after = &mut self.patch(node.end - 1).after;
        let earlier = std::mem::replace(after, code.into());
        append(after, &earlier, false);
    }

    pub fn replace(&mut self, node: &Tokens, code: &str) {
        for at in node.clone() {
            self.patch(at).instead = Some(if at == node.start { code } else { "" }.into());
        }
    }

    /// Takes a node away, with all that was put into it.
    pub fn remove(&mut self, node: &Tokens) {
        for at in node.clone() {
            self.patches.remove(&at);
        }
        self.replace(node, "");
    }

    /// Has the statements of `code` run whenever `statement` is about to, and adds the braces that
    /// this needs. In a block they go after its brace, and after a label its colon. A pragma gets
    /// none. Nothing can come between a loop and its `#pragma unroll`, which the tree leaves out.
    pub fn run_before(&mut self, statement: &Stmt, code: &str) {
        let node = statement.first_attribute..statement.tokens.end;
        let before = self.unit.tokens[..node.start].last();
        let before = before.map_or("", |token| &token.text);
        match &statement.kind {
            StmtKind::Pragma => {}
            StmtKind::Labelled { then, .. } => self.run_before(then, code),
            // Some pragmas must be the first thing in their block.
            StmtKind::Block(all) => {
                let first = all
                    .iter()
                    .find(|inner| !matches!(inner.kind, StmtKind::Pragma));
                let at = first.map_or(node.end - 1, |first| first.first_attribute);
                self.insert_before(&(at..node.end), code);
            }
            StmtKind::Declaration(_) => self.insert_before(&node, code),
            _ if matches!(before, ")" | "else" | "do" | ":") && !node.is_empty() => {
                self.insert_before(&node, &format!("{{ {code}"));
                self.insert_after(&node, "}");
            }
            _ => self.insert_before(&node, code),
        }
    }

    /// Gives each function that the program defines one more parameter, and each call of one the
    /// `argument`. Where the program overloads a built-in, a call gets it only if it fits one of the
    /// program's own overloads. A call that is misjudged lacks its function, and so does not build.
    pub fn thread_parameter(&mut self, declaration: &str, argument: &str) {
        self.thread_parameter_through(|_| true, declaration, argument);
    }

    /// The same for only those definitions that are `wanted`, and for their prototypes and calls.
    pub fn thread_parameter_through(
        &mut self,
        wanted: impl Fn(&Function) -> bool,
        declaration: &str,
        argument: &str,
    ) {
        let unit = self.unit;
        let mut defined: HashMap<&str, Vec<&Function>> = HashMap::new();
        let definitions = unit.functions.iter().filter(|own| own.body.is_some());
        for function in definitions.filter(|own| wanted(own)) {
            defined.entry(&function.name).or_default().push(function);
        }
        for function in &unit.functions {
            if defined.contains_key(&*function.name) {
                self.add_parameter(function, declaration);
            }
        }
        for call in &unit.calls {
            let mut overloads = defined.get(&*call.name).into_iter().flatten();
            if overloads.any(|own| !own.is_overloadable || unit.may_take(own, call, true)) {
                self.add_argument(call, argument);
            }
        }
    }

    /// Takes away all of [`Unit::promises`].
    pub fn drop_promises(&mut self) {
        for &at in &self.unit.promises {
            // A function that is too large to be inlined must have a definition of its own.
            let is_inline = self.unit.tokens[at].text.contains("inline");
            self.replace(&(at..at + 1), if is_inline { "" } else { "unused" });
        }
    }

    /// Gives a definition or a prototype one more parameter at its end.
    pub fn add_parameter(&mut self, function: &Function, declaration: &str) {
        let list = &function.signature.tokens;
        let is_first = function.signature.parameters.is_empty();
        if is_first {
            self.replace(&(list.start + 1..list.end - 1), "");
        }
        self.add_to_list(list.end - 1, is_first, declaration);
    }

    /// Gives a call one more argument at its end.
    pub fn add_argument(&mut self, call: &CallSite, code: &str) {
        self.add_to_list(call.close, call.arguments.is_empty(), code);
    }

    fn add_to_list(&mut self, close: usize, was_empty: bool, code: &str) {
        let added = &mut self.patch(close).before;
        if !was_empty || !added.is_empty() {
            *added += ", ";
        }
        *added += code;
    }

    fn patch(&mut self, token: usize) -> &mut Patch {
        self.patches.entry(token).or_default()
    }

    /// The whole program with its changes. Build it with the program's own options.
    pub fn program(&self) -> String {
        let (mut text, mut start) = (self.preamble(), 0);
        for line in self.unit.tokens.chunk_by(|_, next| !next.starts_line) {
            text += &self.text(start..start + line.len());
            text.push('\n');
            start += line.len();
        }
        text
    }

    /// What must go before any printed program, which [`Printer::program`] includes.
    pub fn preamble(&self) -> String {
        // Warnings are turned off in the source, since one driver keeps `-w` for all later builds.
        let mut text = String::from("#pragma clang diagnostic ignored \"-Weverything\"\n");
        // The macros of the build options have been expanded already.
        for name in &self.unit.option_macros {
            if !name.starts_with("__opencl_c_") {
                text += &format!("#undef {name}\n");
            }
        }
        text
    }

    /// One node with its changes.
    pub fn text(&self, node: Tokens) -> String {
        self.spliced(node, Vec::new())
    }

    /// The same with `splices`, which lie within `node` and do not overlap. They hide all other
    /// changes to their tokens.
    pub fn spliced(&self, node: Tokens, mut splices: Vec<Splice>) -> String {
        splices.sort_by_key(|splice| splice.tokens.start);
        let mut splices = splices.into_iter().peekable();
        let mut text = String::new();
        let mut at = node.start;
        while at < node.end {
            let token = &self.unit.tokens[at];
            if let Some(splice) = splices.next_if(|splice| splice.tokens.start == at) {
                append(&mut text, &splice.code, token.follows_space);
                at = splice.tokens.end;
                continue;
            }
            if let Some(patch) = self.patches.get(&at) {
                let own = patch.instead.as_deref().unwrap_or(&token.text);
                append(&mut text, &patch.before, token.follows_space);
                append(&mut text, own, token.follows_space);
                append(&mut text, &patch.after, false);
            } else {
                append(&mut text, &token.text, token.follows_space);
            }
            at += 1;
        }
        text
    }
}

impl Unit {
    /// A program that builds only if each `_Generic` chooses an operand that the tree has. Build it
    /// with the program's own options. It is `None` if the tree leaves out no operand.
    pub fn confirmation(&self) -> Option<String> {
        let (plain, mut printer) = (Printer::new(self), Printer::new(self));
        for guess in self.guesses.iter().rev() {
            let truths = guess.arms.iter().map(|arm| Splice {
                tokens: arm.clone(),
                code: u8::from(guess.kept.contains(arm)).to_string(),
            });
            let is_right = plain.spliced(guess.tokens.clone(), truths.collect());
            let place = self.tokens[guess.tokens.start].used;
            let (file, line) = (&self.files[place.file as usize].name, place.line);
            let words = format!("kernlit mistakes the choice of the `_Generic` at {file}:{line}");
            // Unlike a comma, an outer `_Generic` keeps an lvalue or a constant as it is.
            let check =
                format!("sizeof(struct {{ _Static_assert({is_right}, {words:?}); int a; }})");
            printer.insert_before(&guess.tokens, &format!("_Generic({check}, default:"));
            printer.insert_after(&guess.tokens, ")");
        }
        (!self.guesses.is_empty()).then(|| printer.program())
    }
}

/// A space also goes between any two pieces that could otherwise be read as one token.
fn append(text: &mut String, piece: &str, wants_space: bool) {
    let (Some(last), Some(first)) = (text.chars().next_back(), piece.chars().next()) else {
        *text += piece;
        return;
    };
    let is_bracket = |c: char| "()[]{},;".contains(c);
    let is_in_word = |c: char| c.is_alphanumeric() || "_$\"'".contains(c);
    let could_join = match (last, first) {
        _ if is_bracket(last) || is_bracket(first) => false,
        ('e' | 'E' | 'p' | 'P', '+' | '-') | ('0'..='9', '.') => true,
        _ => is_in_word(last) == is_in_word(first),
    };
    if wants_space || could_join {
        text.push(' ');
    }
    *text += piece;
}
