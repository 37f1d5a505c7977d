//! The lines in which a worker that crashes gives its stack, among all else on its standard error.

use regex::bytes::Regex;
use std::path::PathBuf;
use std::sync::LazyLock;

/// It starts each line. The offset, the symbol and the library follow, with tabs between them.
pub(super) const FRAME_MARK: &str = "\u{1e}kernlit frame ";

/// One call on the stack, as the system's loader knows it.
pub struct LoadedFrame {
    /// `None` for code that was made while the process ran.
    pub library: Option<PathBuf>,
    /// `None` unless the library exports the function.
    pub symbol: Option<String>,
    /// From the library's start.
    pub offset: u64,
}

/// Removes those lines from `printed`, and gives their frames from the innermost on.
pub fn take_stack(printed: &mut Vec<u8>) -> Vec<LoadedFrame> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?-u){FRAME_MARK}([0-9a-f]+)\t([^\t\n]*)\t(.*)\n")).unwrap()
    });
    if !printed.contains(&FRAME_MARK.as_bytes()[0]) {
        return Vec::new();
    }
    let mut frames = Vec::new();
    for line in LINE.captures_iter(printed) {
        let [offset, symbol, library] = line.extract().1.map(String::from_utf8_lossy);
        frames.push(LoadedFrame {
            library: (!library.is_empty()).then(|| PathBuf::from(&*library)),
            symbol: (!symbol.is_empty()).then(|| symbol.into()),
            offset: u64::from_str_radix(&offset, 16).unwrap_or_default(),
        });
    }
    *printed = LINE.replace_all(printed, b"").into_owned();
    frames
}
