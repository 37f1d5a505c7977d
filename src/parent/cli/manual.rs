//! `kernlit completions` and `kernlit man` print a shell's completion script and the man page.
//!
//! Both are made from the definition of the command line, so they cannot fall out of date.

use super::{Exit, console, definition};
use crate::parent::error::Error;
use clap::Command;
use clap_mangen::Man;
use std::io::{self, Write};

pub fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), "kernlit", &mut script);
    console::print(&String::from_utf8_lossy(&script));
    Exit::SUCCESS
}

/// Prints one page that covers all commands.
pub fn man_page() -> Result<Exit, Error> {
    let page = render_page().map_err(Error::usage)?;
    console::print(&String::from_utf8_lossy(&page));
    Ok(Exit::SUCCESS)
}

fn render_page() -> io::Result<Vec<u8>> {
    let mut command = definition().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let man = Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        render_subcommand(subcommand, &mut page)?;
    }
    let exit_codes = command.get_after_help().unwrap_or_default();
    writeln!(page, ".SH \"EXIT STATUS\"\n{exit_codes}")?;
    Ok(page)
}

/// Adds the section of one subcommand to `page`.
fn render_subcommand(subcommand: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let name = subcommand.get_name().to_uppercase();
    let about = subcommand.get_about().unwrap_or_default();
    writeln!(page, ".SH \"KERNLIT {name}\"\n{about}")?;

    let mut sections = Vec::new();
    let man = Man::new(subcommand.clone());
    man.render_synopsis_section(&mut sections)?;
    man.render_options_section(&mut sections)?;
    let examples = subcommand.get_after_help().unwrap_or_default().to_string();
    // Without filling, each line of an example stays a line. A bare `-` would become a hyphen.
    writeln!(sections, ".PP\n.nf\n{}\n.fi", examples.replace('-', "\\-"))?;
    // clap_mangen writes sections (`.SH`) for a page of their own. Here they are subsections.
    let subsections = String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ");
    page.write_all(subsections.as_bytes())
}
