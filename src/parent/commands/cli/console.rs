//! Prints, with colour only where it belongs. A closed pipe is no error.

use crate::parent::error::Error;
use kernlit_reports::{Status, terminal, text};
use std::io::{self, Write};
use std::sync::OnceLock;

static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

pub fn print(text: &str) {
    static HAS_COLOUR: OnceLock<bool> = OnceLock::new();
    let has_colour = *HAS_COLOUR.get_or_init(|| {
        anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    });
    // Stripped first, so that a line is one write.
    let text = if has_colour {
        text.into()
    } else {
        anstream::adapter::strip_str(text).to_string()
    };
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        FIRST_FAILURE.get_or_init(|| error);
    }
}

/// Says whether all that was printed arrived.
pub fn finish() -> Result<(), Error> {
    FIRST_FAILURE.get().map_or(Ok(()), |error| {
        Err(Error::usage(format!(
            "cannot write to standard output: {error}"
        )))
    })
}

pub fn error(message: &str) {
    let _ = writeln!(
        anstream::stderr(),
        "{} {}",
        terminal::paint(Status::Fail, "error:"),
        text::block(message)
    );
}

pub fn warning(message: &str) {
    let _ = write!(anstream::stderr(), "{}", terminal::warning(message));
}
