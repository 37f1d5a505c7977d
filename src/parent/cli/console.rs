//! Prints the commands' output, and drops its colour codes where they do not belong.
//!
//! Printing never panics, stops a run or holds it up: a thread of its own does the writing, since a
//! reader may stall for ever. A closed pipe is no error, because its reader has seen enough. Any
//! other failure to print is kept for the end.

use crate::parent::client::StopFlag;
use crate::parent::error::Error;
use kernlit_reports::{Status, terminal, text};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{LazyLock, OnceLock};

type Output = Box<dyn FnOnce() + Send>;

static QUEUE: LazyLock<Sender<Output>> = LazyLock::new(|| {
    let (queue, outputs) = mpsc::channel::<Output>();
    std::thread::spawn(move || outputs.into_iter().for_each(|write| write()));
    queue
});

static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Whether standard output is left to a report.
static IS_ASIDE: AtomicBool = AtomicBool::new(false);
static HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| {
    let choice = match is_aside() {
        true => anstream::AutoStream::choice(&io::stderr()),
        false => anstream::AutoStream::choice(&io::stdout()),
    };
    choice != anstream::ColorChoice::Never
});

/// Sends all that is printed to standard error. It must be called before anything is.
pub fn step_aside() {
    IS_ASIDE.store(true, Ordering::Relaxed);
}

pub fn is_aside() -> bool {
    IS_ASIDE.load(Ordering::Relaxed)
}

/// Has the console's thread call `write`, after all that was printed before.
pub fn in_turn(write: impl FnOnce() + Send + 'static) {
    // The thread never ends.
    let _ = QUEUE.send(Box::new(write));
}

/// Prints `text` to standard output, unless a report has that.
pub fn print(text: &str) {
    let text = text.to_owned();
    in_turn(move || print_at_once(&text));
}

/// Like [`print`], for code that runs [`in_turn`].
pub fn print_at_once(text: &str) {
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
    if is_aside() {
        return io::stderr().write_all(text.as_bytes());
    }
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// Waits until all that was printed is written. It is false if `stop` ended that wait.
pub fn flush(stop: &StopFlag) -> bool {
    let (sender, reached) = mpsc::channel();
    in_turn(move || sender.send(()).unwrap_or_default());
    stop.wait_for(&reached).is_some()
}

/// Why some of what was printed could not be written, if that happened.
pub fn failure() -> Option<Error> {
    let error = FIRST_FAILURE.get()?;
    let message = format!("cannot write to standard output: {error}");
    Some(Error::usage(message))
}

/// Prints an error to standard error.
pub fn error(message: &str) {
    let label = terminal::paint(Status::Fail, "error:");
    let message = text::with_short_lines(message);
    print_aside(format!("{label} {}\n", text::block(&message)));
}

/// Prints a warning to standard error.
pub fn warning(message: &str) {
    print_aside(terminal::warning(message));
}

/// Prints `text` to standard error. If that fails, there is nowhere left to say so.
pub fn print_aside(text: String) {
    in_turn(move || drop(write!(anstream::stderr(), "{text}")));
}
