//! Decides whose lines name the program, once the user may have pointed a test at own files.

use super::line::Line;
use super::sheet::{Block, Sheet};
use kernlit_parser::HeaderKey;

/// Whether a word of a header names a copy that kernlit has stored.
pub type IsCopy<'a> = &'a dyn Fn(&str) -> bool;

fn names_code(line: &Line) -> bool {
    line.names_program() && !names_folders(line)
}

fn names_folders(line: &Line) -> bool {
    line.is(HeaderKey::IncludeDirs)
}

/// If the user has replaced the source by hand, this gives the lines with which a merge keeps that
/// choice. The stored headers are still renewed, unless the user has replaced those too.
pub fn keeping_users_source(
    base: &Sheet,
    edited: &Sheet,
    new: &Sheet,
    is_copy: IsCopy,
) -> Option<Block> {
    let lines = |sheet: &Sheet, is_wanted: fn(&Line) -> bool| {
        Vec::from_iter(
            sheet
                .config()
                .lines
                .iter()
                .filter(|line| is_wanted(line))
                .cloned(),
        )
    };
    let is_replaced = |is_wanted: fn(&Line) -> bool| {
        let [recorded, own] = [base, edited].map(|sheet| {
            Vec::from_iter(
                lines(sheet, is_wanted)
                    .into_iter()
                    .flat_map(|line| line.words),
            )
        });
        // An update that was cut short may have named other copies than the base has.
        own != recorded
            && !own
                .iter()
                .any(|path| recorded.contains(path) || is_copy(path))
    };
    let folders_from = if is_replaced(names_folders) {
        base
    } else {
        new
    };
    is_replaced(names_code).then(|| Block {
        lines: [lines(base, names_code), lines(folders_from, names_folders)].concat(),
    })
}
