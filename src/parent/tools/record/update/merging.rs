//! Merges a whole test, and decides which of its cases stay.

use super::cases::{CaseText, origins, successors};
use super::changes::{Changes, Reason};
use super::line::LineKind;
use super::program_lines::{IsCopy, keeping_users_source};
use super::section;
use super::sheet::{Block, Sheet};
use kernlit_parser::HeaderKey;
use std::collections::BTreeSet;

/// Whether the user has done more to a test than to bless it.
pub fn is_edited(base: &Sheet, edited: &Sheet) -> bool {
    let mut pairs = base.blocks.iter().zip(&edited.blocks);
    !base.has_code_of(edited)
        || base.blocks.len() != edited.blocks.len()
        || pairs.any(|(base, edited)| section::is_edited(base, edited))
}

pub struct Merging<'a> {
    /// The test's name in the summary.
    pub file: &'a str,
    pub base: &'a Sheet,
    pub edited: &'a Sheet,
    pub new: &'a Sheet,
    /// Whether the new test has only a copy of its source.
    pub is_frozen: bool,
    pub is_copy: IsCopy<'a>,
    /// A case of one of these is gone if the new test lacks it. Others may only be unrecorded.
    pub settled_kernels: &'a BTreeSet<String>,
}

pub struct Merged {
    pub sheet: Sheet,
    /// The base for the next time.
    pub base: Sheet,
    /// Whether the user has pointed it at a source by hand.
    pub has_users_source: bool,
}

/// A section of the result, and the index of the new case that it stands for.
struct Placed {
    block: Block,
    new: Option<usize>,
}

impl Merging<'_> {
    pub fn merge(&self, changes: &mut Changes) -> Merged {
        let (mut sheet, mut next_base) = (self.edited.clone(), self.new.clone());
        let users_source = keeping_users_source(self.base, self.edited, self.new, self.is_copy);
        let users_source = users_source.filter(|_| self.is_frozen);
        if let Some(lines) = &users_source {
            next_base.set_program(lines);
        }
        let remarks = changes.remark_count();
        let cases = self.merged_cases(&mut next_base, changes);
        let is_used = |name: &str| cases.iter().any(|case| case.uses(name));
        let config = section::merge(
            &self.base_config(&is_used),
            self.edited.config(),
            next_base.config(),
        );
        if config.has_former_line {
            changes.note(Reason::HasFormerLine, self.file.into());
        }
        sheet.blocks = [vec![config.block], self.merged_structs(&is_used), cases].concat();
        let devices = [self.base, self.new].map(|sheet| sheet.config().statements().next());
        if let [Some(old), Some(new)] = devices
            && old.kind == LineKind::Comment
            && !old.is_like(new)
        {
            changes.note(Reason::HasOtherDevice, self.file.into());
        }
        if changes.remark_count() == remarks && sheet.text() != self.edited.text() {
            changes.note(Reason::HasOtherLines, self.file.into());
        }
        Merged {
            sheet,
            base: next_base,
            has_users_source: users_source.is_some(),
        }
    }

    /// Without the types that some case still uses and the recording lacks, so that those stay.
    fn base_config(&self, is_used: &dyn Fn(&str) -> bool) -> Block {
        let recorded = self.new.config().entry(HeaderKey::Structs);
        let stays =
            |name: &String| is_used(name) && recorded.is_none_or(|line| !line.words.contains(name));
        let mut config = self.base.config().clone();
        for line in config
            .lines
            .iter_mut()
            .filter(|line| line.is(HeaderKey::Structs))
        {
            line.words.retain(|name| !stays(name));
        }
        config
    }

    fn merged_structs(&self, is_used: &dyn Fn(&str) -> bool) -> Vec<Block> {
        let name_of = |block: &Block| {
            let last = block.sections().next().and_then(|line| line.words.last());
            last.map_or(String::new(), |word| word.trim_end_matches(']').into())
        };
        let [base, mut edited, new] = [self.base, self.edited, self.new].map(|sheet| {
            Vec::from_iter(
                sheet.blocks[1..]
                    .iter()
                    .filter(|block| !block.is_case())
                    .cloned(),
            )
        });
        let is_among =
            |block: &Block, all: &[Block]| all.iter().any(|other| name_of(other) == name_of(block));
        edited.retain(|block| is_used(&name_of(block)) || !is_among(block, &base));
        let added = Vec::from_iter(
            new.into_iter()
                .filter(|block| is_used(&name_of(block)) && !is_among(block, &edited)),
        );
        [edited, added].concat()
    }

    fn merged_cases(&self, next_base: &mut Sheet, changes: &mut Changes) -> Vec<Block> {
        let [base, edited, new] = [self.base, self.edited, self.new].map(CaseText::all_of);
        let bases = origins(&edited, &base);
        let successors = successors(&base, &new);
        let mut placed = Vec::new();
        for (case, earlier) in edited.iter().zip(bases.iter().copied()) {
            let successor = match earlier {
                Some(earlier) => successors[earlier],
                // An update that was cut short may have written it already.
                None => new.iter().position(|later| case.is_copy_of(later)),
            };
            let block = match earlier {
                Some(earlier) => {
                    let later = successor.map(|at| &new[at]);
                    self.merged_case(&base[earlier], case, later, changes)
                }
                None => Some(case.block.clone()),
            };
            placed.extend(block.map(|block| Placed {
                block,
                new: successor,
            }));
        }
        for (at, (case, successor)) in base.iter().zip(&successors).enumerate() {
            match successor {
                None if !self.settled_kernels.contains(&case.kernel) => {
                    next_base.blocks.push(case.block.clone())
                }
                Some(later) if !bases.contains(&Some(at)) => {
                    changes.note(Reason::StaysDeleted, self.id_of(&new[*later]))
                }
                _ => {}
            }
        }
        for (at, case) in new.iter().enumerate() {
            if !successors.contains(&Some(at)) && placed.iter().all(|own| own.new != Some(at)) {
                let previous = placed
                    .iter()
                    .rposition(|own| own.new.is_some_and(|new| new < at));
                let (block, new) = (case.block.clone(), Some(at));
                placed.insert(
                    previous.map_or(0, |previous| previous + 1),
                    Placed { block, new },
                );
                changes.added_cases += 1;
            }
        }
        placed.into_iter().map(|own| own.block).collect()
    }

    /// `None` if the case goes.
    fn merged_case(
        &self,
        base: &CaseText,
        edited: &CaseText,
        new: Option<&CaseText>,
        changes: &mut Changes,
    ) -> Option<Block> {
        let id = self.id_of(edited);
        let reason = match new {
            _ if edited.has_own_inputs(base, new) => Reason::HasOwnInputs,
            None if !self.settled_kernels.contains(&base.kernel) => Reason::NotRecorded,
            None if section::is_edited(base.block, edited.block) => Reason::GoneButEdited,
            None => {
                changes.removed_cases += 1;
                changes.note(Reason::Removed, id);
                return None;
            }
            Some(new) => {
                let merged = section::merge(base.block, edited.block, new.block);
                if merged.has_former_line {
                    changes.note(Reason::HasFormerLine, id.clone());
                }
                changes.compare_parameters(&new.kernel, base.block, new.block);
                match base.starts_like(new) || base.has_values_of(new) {
                    true => changes.compare_outputs(id, edited.block, &merged.block),
                    false => changes.note(Reason::HasOtherInputs, id),
                }
                return Some(merged.block);
            }
        };
        changes.note(reason, id);
        Some(edited.block.clone())
    }

    fn id_of(&self, case: &CaseText) -> String {
        format!("{}::{}", self.file, case.name())
    }
}
