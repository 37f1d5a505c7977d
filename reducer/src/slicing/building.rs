//! Divides a tree into pieces, and finds what each of them needs and gives.

use super::{List, Listed, Mention, Piece, PieceId, Removal, Slicer, Symbol};
use crate::Roots;
use crate::edits::lists;
use crate::effects::{Effect, Effects};
use clc::TokenKind;
use clc::tree::{Declared, Expr, ExprKind, Function, Stmt, StmtKind, Tokens, Unit, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};

struct Builder<'a> {
    unit: &'a Unit,
    effects: &'a Effects<'a>,
    slicer: Slicer,
    names: FxHashMap<&'a str, Symbol>,
    /// The kernels' pointers whose memory nothing looks at afterwards.
    scratch: Vec<VariableId>,
    /// The functions whose parameters can go, by their names.
    definitions: FxHashMap<&'a str, &'a Function>,
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Setting {
    parent: Option<PieceId>,
    function: Option<PieceId>,
    /// What a `break` or a label belongs to.
    broken: Option<PieceId>,
    /// What a `continue` belongs to.
    continued: Option<PieceId>,
}

fn symbol(id: VariableId) -> Symbol {
    Symbol(id.0)
}

impl Slicer {
    pub fn new(unit: &Unit, effects: &Effects, roots: &Roots) -> Self {
        let definitions = unit.functions.iter().filter(|own| own.body.is_some());
        let mut builder = Builder {
            unit,
            effects,
            slicer: Slicer {
                owners: vec![None; unit.tokens.len()],
                providers: vec![Vec::new(); unit.variables.len()],
                ..Default::default()
            },
            names: FxHashMap::default(),
            scratch: Vec::new(),
            definitions: (definitions.clone().filter(|own| !own.is_overloadable))
                .map(|own| (&*own.name, own))
                .collect(),
        };
        builder.add_roots(roots);
        for declaration in &unit.declarations {
            builder.statement(declaration, Setting::default(), Removal::Plain);
        }
        for function in definitions {
            builder.function(function, function.is_kernel && roots.entries.is_empty());
        }
        for prototype in unit.functions.iter().filter(|own| own.body.is_none()) {
            if let Some(piece) = builder.slicer.owners[prototype.at] {
                builder.provide_name(prototype.at, piece);
                builder.parameters(prototype, piece);
            }
        }
        builder.add_mentions();
        builder.slicer
    }
}

impl<'a> Builder<'a> {
    fn add_roots(&mut self, roots: &'a Roots) {
        let kernels = roots.entries.iter().map(|entry| &entry.name);
        for name in kernels.chain(&roots.types) {
            let symbol = self.name(name);
            self.slicer.named.push(symbol);
        }
        for entry in &roots.entries {
            let function = self.definitions.get(entry.name.as_str());
            for &id in function.iter().flat_map(|own| &own.signature.parameters) {
                let name = &self.unit.variable(id).name;
                if !entry.outputs.iter().any(|output| **output == **name) {
                    self.scratch.push(id);
                } else if roots.needs_output {
                    self.slicer.outputs.push(symbol(id));
                }
            }
        }
    }

    fn name(&mut self, name: &'a str) -> Symbol {
        *self.names.entry(name).or_insert_with(|| {
            self.slicer.providers.push(Vec::new());
            Symbol(self.slicer.providers.len() - 1)
        })
    }

    fn piece(
        &mut self,
        tokens: Tokens,
        parent: Option<PieceId>,
        gate: Option<PieceId>,
        removal: Removal,
    ) -> PieceId {
        let id = self.slicer.pieces.len();
        self.slicer.owners[tokens.clone()].fill(Some(id));
        if let Some(gate) = gate {
            self.slicer.pieces[gate].gated.push(id);
        }
        self.slicer.pieces.push(Piece {
            tokens,
            parent,
            gate,
            is_needed: false,
            removal,
            mentions: Vec::new(),
            gated: Vec::new(),
        });
        id
    }

    fn provide(&mut self, symbol: Symbol, piece: PieceId) {
        self.slicer.providers[symbol.0].push(piece);
    }

    fn provide_name(&mut self, token: usize, piece: PieceId) -> Symbol {
        let symbol = self.name(&self.unit.tokens[token].text);
        self.provide(symbol, piece);
        symbol
    }

    fn declare_name(&mut self, token: usize, piece: PieceId) {
        let symbol = self.provide_name(token, piece);
        self.slicer.declarations.push(Mention { token, symbol });
    }

    fn function(&mut self, function: &'a Function, is_needed: bool) {
        let piece = self.piece(function.tokens.clone(), None, None, Removal::Plain);
        self.slicer.pieces[piece].is_needed = is_needed;
        self.declare_name(function.at, piece);
        self.parameters(function, piece);
        let setting = Setting {
            parent: Some(piece),
            function: Some(piece),
            ..Default::default()
        };
        for statement in function.body.iter().flat_map(Stmt::as_statements) {
            self.statement(statement, setting, Removal::Plain);
        }
    }

    /// Those of a definition or a prototype.
    fn parameters(&mut self, function: &Function, piece: PieceId) {
        let items = lists::items_in(self.unit, &function.signature.tokens);
        self.follow_parameters(&function.name, items, piece);
    }

    /// Makes each of the `items` a piece that stays as long as its parameter of that function does.
    fn follow_parameters(
        &mut self,
        function: &str,
        items: Vec<Tokens>,
        parent: PieceId,
    ) -> Vec<PieceId> {
        let definition = self.definitions.get(function).copied();
        let parameters = definition.map_or(&[][..], |own| &own.signature.parameters);
        if parameters.len() != items.len() {
            return Vec::new();
        }
        let mut list = Vec::new();
        for (tokens, &id) in items.into_iter().zip(parameters) {
            let piece = self.piece(tokens, Some(parent), Some(parent), Removal::Listed);
            self.provide(symbol(id), piece);
            let symbol = symbol(id);
            list.push(Listed { piece, symbol });
        }
        let pieces = list.iter().map(|item| item.piece).collect();
        let function = definition.map(|own| self.name(&own.name));
        self.slicer.lists.push(List {
            function,
            items: list,
        });
        pieces
    }

    fn statement(&mut self, statement: &'a Stmt, setting: Setting, removal: Removal) {
        let mut tokens = statement.first_attribute..statement.tokens.end;
        let is_alternative = tokens.start > 0 && self.unit.tokens[tokens.start - 1].is("else");
        tokens.start -= usize::from(is_alternative);
        let gate = match statement.kind {
            StmtKind::Break => setting.broken,
            StmtKind::Continue => setting.continued,
            StmtKind::Labelled { .. } => setting.broken.or(setting.function),
            StmtKind::Pragma => setting.parent,
            _ => setting.function,
        };
        let removal = if is_alternative {
            Removal::Plain
        } else {
            removal
        };
        let piece = self.piece(tokens, setting.parent, gate, removal);
        let mut inner = Setting {
            parent: Some(piece),
            ..setting
        };
        let mut inner_removal = Removal::LeavesSemicolon;
        match &statement.kind {
            StmtKind::Declaration(all) => return self.declaration(statement, all, inner),
            StmtKind::Loop(_) => (inner.broken, inner.continued) = (Some(piece), Some(piece)),
            StmtKind::Switch { .. } => inner.broken = Some(piece),
            StmtKind::Block(_) => inner_removal = Removal::Plain,
            StmtKind::Expression(_) | StmtKind::If { .. } | StmtKind::Empty => {}
            _ => self.slicer.pieces[piece].is_needed = true,
        }
        let (expressions, statements) = statement.parts();
        for expr in expressions {
            self.add_effects(expr, piece);
            self.add_calls(expr, piece);
        }
        for statement in statements {
            self.statement(statement, inner, inner_removal);
        }
    }

    /// `setting` has the declaration's own piece for its parent.
    fn declaration(&mut self, statement: &Stmt, all: &'a [Declared], setting: Setting) {
        let (unit, Some(whole)) = (self.unit, setting.parent) else {
            return;
        };
        let tags = unit.records.iter().filter(|own| own.fields.is_some());
        let types = (unit.typedefs.iter().map(|own| own.at)).chain(tags.filter_map(|own| own.tag));
        let is_enum = unit.tokens[statement.tokens.clone()]
            .iter()
            .any(|token| token.is("enum"));
        let is_of_enum = |at: &usize| {
            unit.tokens[*at].kind == TokenKind::Word
                && ["enum", "{", ","]
                    .iter()
                    .any(|sign| unit.tokens[at - 1].is(sign))
        };
        let enumerators = statement
            .tokens
            .clone()
            .skip(1)
            .filter(|at| is_enum && is_of_enum(at));
        for token in types.filter(|at| statement.tokens.contains(at)) {
            self.declare_name(token, whole);
        }
        for token in enumerators {
            self.provide_name(token, whole);
        }
        let mut list = Vec::new();
        for (declared, tokens) in all.iter().zip(lists::declarators(unit, all)) {
            let piece = self.piece(tokens, setting.parent, setting.function, Removal::Listed);
            let (token, symbol) = (
                unit.variable(declared.variable).at,
                symbol(declared.variable),
            );
            self.provide(symbol, piece);
            self.slicer.declarations.push(Mention { token, symbol });
            for value in &declared.values {
                self.add_effects(value, piece);
                self.add_calls(value, piece);
            }
            list.push(Listed { piece, symbol });
        }
        self.slicer.lists.push(List {
            function: None,
            items: list,
        });
    }

    fn add_effects(&mut self, expr: &Expr, piece: PieceId) {
        for effect in self.effects.all(expr) {
            match effect {
                Effect::Sets(id) if !self.unit.variable(id).is_program_variable() => {
                    self.provide(symbol(id), piece);
                }
                Effect::StoresThrough(id) if self.scratch.contains(&id) => {
                    self.provide(symbol(id), piece);
                }
                _ => self.slicer.pieces[piece].is_needed = true,
            }
        }
    }

    fn add_calls(&mut self, expr: &Expr, piece: PieceId) {
        let mut owners = Vec::new();
        if let ExprKind::Call { site, arguments } = &expr.kind {
            let items = arguments.iter().map(|own| own.tokens.clone()).collect();
            owners = self.follow_parameters(&self.unit.calls[*site].name, items, piece);
        }
        for (index, operand) in expr.operands().into_iter().enumerate() {
            self.add_calls(operand, owners.get(index).copied().unwrap_or(piece));
        }
    }

    fn add_mentions(&mut self) {
        let unit = self.unit;
        let outer = unit.declarations.iter().flat_map(Stmt::expressions);
        let mut resolved = FxHashMap::default();
        for expr in unit.expressions().chain(outer) {
            if let ExprKind::Variable(id) = expr.kind {
                resolved.insert(expr.at, id);
            }
        }
        let mut namesakes: FxHashMap<&str, Vec<VariableId>> = FxHashMap::default();
        for (index, variable) in unit.variables.iter().enumerate() {
            if !variable.name.is_empty() {
                resolved.insert(variable.at, VariableId(index));
                namesakes
                    .entry(&variable.name)
                    .or_default()
                    .push(VariableId(index));
            }
        }
        let fields = unit
            .records
            .iter()
            .flat_map(|own| own.fields.iter().flatten());
        let fields = FxHashSet::from_iter(fields.map(|field| field.at));
        for (token, word) in unit.tokens.iter().enumerate() {
            let is_member = token > 0 && matches!(&*unit.tokens[token - 1].text, "." | "->");
            if word.kind != TokenKind::Word || is_member || fields.contains(&token) {
                continue;
            }
            if let Some(&id) = resolved.get(&token) {
                self.mention(token, symbol(id));
                continue;
            }
            // The tree leaves out what stands in a `sizeof` or in an array's length.
            for &id in namesakes.get(&*word.text).into_iter().flatten() {
                self.mention(token, symbol(id));
            }
            if let Some(&name) = self.names.get(&*word.text) {
                self.mention(token, name);
            }
        }
    }

    fn mention(&mut self, token: usize, symbol: Symbol) {
        if let Some(owner) = self.slicer.owners[token] {
            let index = self.slicer.mentions.len();
            self.slicer.pieces[owner].mentions.push(index);
            self.slicer.mentions.push(Mention { token, symbol });
        }
    }
}
