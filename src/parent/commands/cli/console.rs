//! Prints the commands' output, and drops its colour codes where they do not belong.
//!
//! Printing never panics or stops a run. A closed pipe is no error, because its reader has seen
//! enough. Any other failure to print is kept, and [`finish`] reports it at the end.

use crate::parent::error::Error;
use kernlit_reports::{Status, terminal, text};
use std::io::{self, Write};
use std::sync::{LazyLock, OnceLock};

static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

static HAS_COLOUR: LazyLock<bool> =
    LazyLock::new(|| anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never);

/// Prints `text` to standard output at once.
pub fn print(text: &str) {
    let written = if *HAS_COLOUR {
        write_and_flush(text)
    } else {
        // A stream that strips the codes as it goes would split one line into several writes.
        write_and_flush(&anstream::adapter::strip_str(text).to_string())
    };
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        FIRST_FAILURE.get_or_init(|| error);
    }
}

fn write_and_flush(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// Returns an error if something that was printed could not be written.
pub fn finish() -> Result<(), Error> {
    let Some(error) = FIRST_FAILURE.get() else {
        return Ok(());
    };
    let message = format!("cannot write to standard output: {error}");
    Err(Error::usage(message))
}

/// Prints an error to standard error. If that fails too, there is nowhere left to say so.
pub fn error(message: &str) {
    let label = terminal::paint(Status::Fail, "error:");
    let _ = writeln!(anstream::stderr(), "{label} {}", text::block(message));
}

/// Prints a warning to standard error.
pub fn warning(message: &str) {
    let _ = write!(anstream::stderr(), "{}", terminal::warning(message));
}
