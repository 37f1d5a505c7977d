//! `kernlit completions` and `kernlit man`.

use super::{Cli, Exit, console};
use crate::parent::error::Error;
use clap::CommandFactory;
use clap_mangen::Man;
use std::io::{self, Write};

pub fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "kernlit", &mut script);
    console::print(&String::from_utf8_lossy(&script));
    Exit::Success
}

/// One page for all commands.
pub fn man_page() -> Result<Exit, Error> {
    let render = || -> io::Result<Vec<u8>> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        let (mut page, top) = (Vec::new(), Man::new(command.clone()));
        top.render_title(&mut page)?;
        top.render_name_section(&mut page)?;
        top.render_synopsis_section(&mut page)?;
        for subcommand in command.get_subcommands() {
            writeln!(
                page,
                ".SH \"KERNLIT {}\"\n{}",
                subcommand.get_name().to_uppercase(),
                subcommand.get_about().unwrap_or_default()
            )?;
            let (mut part, man) = (Vec::new(), Man::new(subcommand.clone()));
            man.render_synopsis_section(&mut part)?;
            man.render_options_section(&mut part)?;
            page.extend(
                String::from_utf8_lossy(&part)
                    .replace("\n.SH ", "\n.SS ")
                    .bytes(),
            );
        }
        writeln!(
            page,
            ".SH \"EXIT STATUS\"\n{}",
            command.get_after_help().unwrap_or_default()
        )?;
        Ok(page)
    };
    console::print(&String::from_utf8_lossy(&render().map_err(Error::usage)?));
    Ok(Exit::Success)
}
