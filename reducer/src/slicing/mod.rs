//! Works out which code an edit leaves unused, without parsing the edited program.
//!
//! A program is a tree of *pieces*, each of which could be cut out by itself: functions,
//! statements, declarators, parameters and arguments. A piece is *live* if the world outside needs
//! it, if it declares or sets something that a live piece mentions, or if it holds a live piece.

mod building;

use crate::edit::{Cut, Cuts, Run, contains};
use clc::tree::Tokens;

/// A variable, or the name of a function, a type or an enumerator.
#[derive(Clone, Copy, PartialEq)]
struct Symbol(usize);

type PieceId = usize;

struct Piece {
    tokens: Tokens,
    parent: Option<PieceId>,
    /// It can be live only if this one is, as a `break` is only in a live loop.
    gate: Option<PieceId>,
    /// Whether it is needed whatever is mentioned.
    is_needed: bool,
    removal: Removal,
    /// Those of its own tokens, as indices into all mentions.
    mentions: Vec<usize>,
    /// The pieces whose gate it is.
    gated: Vec<PieceId>,
}

/// What must be done to take a piece out.
#[derive(Clone, Copy, PartialEq)]
enum Removal {
    Plain,
    /// It is a statement that another governs, so an empty one takes its place.
    LeavesSemicolon,
    /// It goes with a comma, as [`Slicer::lists`] say.
    Listed,
}

struct Mention {
    token: usize,
    symbol: Symbol,
}

/// Declarators, parameters or arguments, with commas between them.
struct List {
    /// The name of the function, unless they are declarators.
    function: Option<Symbol>,
    items: Vec<Listed>,
}

struct Listed {
    piece: PieceId,
    /// The variable or the parameter for whose sake it stays.
    symbol: Symbol,
}

#[derive(Default)]
pub struct Slicer {
    /// Each comes after its parent.
    pieces: Vec<Piece>,
    /// For each token, the innermost piece that holds it.
    owners: Vec<Option<PieceId>>,
    /// In the order of their tokens.
    mentions: Vec<Mention>,
    /// For each symbol, the pieces that declare or set it.
    providers: Vec<Vec<PieceId>>,
    /// The tokens that declare symbols.
    declarations: Vec<Mention>,
    lists: Vec<List>,
    /// What the test's header names.
    named: Vec<Symbol>,
    /// Unless it is empty, one of these must stay.
    outputs: Vec<Symbol>,
    /// For each piece, whether it stays with its parent, though it is of no use.
    is_pinned: Vec<bool>,
}

/// What is live once some cuts are made.
struct Liveness {
    pieces: Vec<bool>,
    symbols: Vec<bool>,
}

enum News {
    Needed(PieceId),
    Live(PieceId),
    Mentioned(Symbol),
}

impl Slicer {
    /// From now on, code that is unused already goes only if a cut removes it. A compiler may well
    /// fail on such code.
    pub fn pin_unused_code(&mut self) {
        if let Some(live) = self.liveness(&[]) {
            self.is_pinned = live.pieces.iter().map(|is_live| !is_live).collect();
        }
    }

    /// The cuts that remove what is unused after `cuts`. It is `None` if those leave a name without
    /// its declaration, or the kernels without an output.
    pub fn sweep_after(&self, cuts: &[Cut]) -> Option<Vec<Cut>> {
        let live = self.liveness(cuts)?;
        let is_live = |symbol: Symbol| live.symbols[symbol.0];
        let is_deleted = |token| {
            let mut holding = cuts.iter().filter(|cut| cut.range.contains(token));
            holding.any(|cut| cut.copies().next().is_none())
        };
        let mut declarations = self.declarations.iter();
        if declarations.any(|own| is_live(own.symbol) && is_deleted(&own.token))
            || !(self.outputs.is_empty() || self.outputs.iter().copied().any(is_live))
        {
            return None;
        }
        let mut swept = Vec::new();
        for (id, piece) in self.pieces.iter().enumerate() {
            if live.pieces[id] || piece.parent.is_some_and(|parent| !live.pieces[parent]) {
                continue;
            }
            let is_within =
                |cut: &Cut| cut.range != piece.tokens && contains(&cut.range, &piece.tokens);
            match piece.removal {
                _ if cuts.iter().any(is_within) => {}
                Removal::Plain => swept.push(Cut::away(piece.tokens.clone())),
                Removal::LeavesSemicolon if piece.tokens.len() > 1 => {
                    swept.push(Cut::to_text(piece.tokens.clone(), ";"));
                }
                Removal::LeavesSemicolon | Removal::Listed => {}
            }
        }
        for List {
            function,
            items: list,
        } in &self.lists
        {
            // A list in unused code stays whole, since a cut may copy from it.
            let is_in_use = |item: &Listed| match function {
                Some(function) => is_live(*function),
                None => self.pieces[item.piece]
                    .parent
                    .is_some_and(|whole| live.pieces[whole]),
            };
            let stays = |item: &Listed| match function {
                _ if !is_in_use(item) => true,
                Some(_) => is_live(item.symbol),
                None => live.pieces[item.piece],
            };
            let mut has_kept_any = false;
            for (index, item) in list.iter().enumerate() {
                let Tokens { start, end } = self.pieces[item.piece].tokens;
                match stays(item) {
                    true => has_kept_any = true,
                    false if has_kept_any => swept.push(Cut::away(start - 1..end)),
                    false => {
                        swept.push(Cut::away(start..end + usize::from(index + 1 < list.len())))
                    }
                }
            }
        }
        Some(swept)
    }

    fn liveness(&self, cuts: &[Cut]) -> Option<Liveness> {
        let (mut is_cut, mut is_deleted) = (
            vec![false; self.owners.len()],
            vec![false; self.pieces.len()],
        );
        let mut copied = Vec::new();
        let ordered = Cuts::new(cuts);
        for cut in cuts.iter().filter(|cut| !cut.range.is_empty()) {
            is_cut[cut.range.clone()].fill(true);
            if cut.copies().next().is_some() {
                copied.push((
                    self.piece_around(&cut.range),
                    ordered.runs(cut.range.clone())?,
                ));
                continue;
            }
            for &piece in self.owners[cut.range.clone()].iter().flatten() {
                is_deleted[piece] |= contains(&cut.range, &self.pieces[piece].tokens);
            }
        }
        let mut live = Liveness {
            pieces: vec![false; self.pieces.len()],
            symbols: vec![false; self.providers.len()],
        };
        let mut is_needed = vec![false; self.pieces.len()];
        let is_pinned = |id: PieceId| self.is_pinned.get(id) == Some(&true);
        let at_start =
            (0..self.pieces.len()).filter(|&id| self.pieces[id].is_needed || is_pinned(id));
        let mut news = Vec::from_iter(at_start.map(News::Needed));
        news.extend(self.named.iter().copied().map(News::Mentioned));
        while let Some(next) = news.pop() {
            match next {
                News::Mentioned(symbol) if !live.symbols[symbol.0] => {
                    live.symbols[symbol.0] = true;
                    news.extend(self.providers[symbol.0].iter().copied().map(News::Needed));
                }
                News::Needed(id) if !is_deleted[id] => {
                    is_needed[id] = true;
                    if self.pieces[id].gate.is_none_or(|gate| live.pieces[gate]) {
                        news.push(News::Live(id));
                    }
                }
                News::Live(id) if !live.pieces[id] => {
                    live.pieces[id] = true;
                    let piece = &self.pieces[id];
                    news.extend(piece.parent.map(News::Live));
                    let waiting = piece.gated.iter().filter(|inner| is_needed[**inner]);
                    news.extend(waiting.copied().map(News::Live));
                    let own = piece.mentions.iter().map(|index| &self.mentions[*index]);
                    let kept = own.filter(|mention| !is_cut[mention.token]);
                    let runs = copied.iter().filter(|(owner, _)| *owner == Some(id));
                    let gained = runs
                        .flat_map(|(_, runs)| runs)
                        .flat_map(|run| self.mentions_in(run));
                    news.extend(kept.chain(gained).map(|own| News::Mentioned(own.symbol)));
                }
                _ => {}
            }
        }
        Some(live)
    }

    fn piece_around(&self, range: &Tokens) -> Option<PieceId> {
        let mut outwards =
            std::iter::successors(self.owners[range.start], |id| self.pieces[*id].parent);
        outwards.find(|id| contains(&self.pieces[*id].tokens, range))
    }

    fn mentions_in(&self, run: &Run) -> &[Mention] {
        let Run::Old(range) = run else { return &[] };
        let before = |token| self.mentions.partition_point(|own| own.token < token);
        &self.mentions[before(range.start)..before(range.end)]
    }
}
