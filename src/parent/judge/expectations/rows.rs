//! The lines of baselines and lists, also as a spreadsheet saves them.
//!
//! A spreadsheet may quote a cell, choose another separator, and pad short rows with empty cells.

/// What may stand between cells, with the usual one first.
pub(super) const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Whether `line` is neither a comment nor a row of empty cells.
pub(super) fn is_entry(line: &str) -> bool {
    let line = line.trim();
    let is_filling = |c: char| c == '"' || c.is_whitespace() || SEPARATORS.contains(&c);
    !line.starts_with('#') && !line.starts_with("\"#") && !line.chars().all(is_filling)
}

/// The cells of `line`, without the empty ones at its end.
///
/// Quotes count only in a line that starts with one. In any other, they belong to a test's name.
pub(super) fn cells(line: &str, separator: char) -> Vec<String> {
    let mut cells = if line.starts_with('"') {
        csv_cells(line, separator)
    } else {
        line.split(separator).map(String::from).collect()
    };
    while cells.last().is_some_and(|cell| cell.trim().is_empty()) {
        cells.pop();
    }
    cells
}

fn csv_cells(line: &str, separator: char) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(separator as u8)
        .buffer_capacity(line.len() + 1)
        .from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    record.iter().map(String::from).collect()
}

/// One entry of a list.
#[derive(Debug, PartialEq)]
pub(super) struct ListLine {
    pub text: String,
    /// Counted from 1.
    pub number: usize,
}

/// The entries of a list of skips or flakes, without a spreadsheet's quotes and padding.
pub(super) fn list_lines(list: &str) -> Vec<ListLine> {
    let padding = SEPARATORS.into_iter().find(|&it| is_padded(list, it));
    let mut entries = Vec::new();
    for (line, number) in list.lines().map(str::trim).zip(1..) {
        if !is_entry(line) {
            continue;
        }
        let line = padding.map_or(line, |separator| line.trim_end_matches(separator));
        let is_quoted = line.starts_with('"') && line.ends_with('"');
        let text = if is_quoted {
            let separator = padding.unwrap_or(',');
            cells(line, separator).join(&separator.to_string())
        } else {
            line.into()
        };
        let text = text.trim().into();
        entries.push(ListLine { text, number });
    }
    entries
}

/// Whether every row has been filled up to the length of the longest. Otherwise, a separator at the
/// end of a line is a part of its pattern.
fn is_padded(list: &str, separator: char) -> bool {
    let rows = || list.lines().map(str::trim).filter(|row| !row.is_empty());
    // Bare rows that all end in a separator could as well be patterns.
    let has_telling_row = rows().any(|row| row.starts_with('"') || !row.ends_with(separator));
    let has_padded_row = rows().any(|row| row.ends_with(separator));
    if !has_telling_row || !has_padded_row {
        return false;
    }
    let mut lengths = rows().map(|row| csv_cells(row, separator).len());
    let first = lengths.next();
    lengths.all(|length| Some(length) == first)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(list: &str) -> Vec<String> {
        list_lines(list).into_iter().map(|line| line.text).collect()
    }

    #[test]
    fn a_spreadsheet_s_quotes_and_padding_are_no_part_of_a_pattern() {
        assert_eq!(texts("\"# a, b\"\n\"x, \"\"y\"\"\"\n\"\"\n"), ["x, \"y\""]);
        assert_eq!(texts("# a, b\nslow,\n,\nx, y\n"), ["slow", "x, y"]);
        assert_eq!(texts("\"x, y\",\nslow,\n"), ["x, y", "slow"]);
        assert_eq!(texts("\"# a\";\"b\"\n\"slow\";\n;\n"), ["slow"]);
    }

    #[test]
    fn a_pattern_s_own_commas_and_quotes_stay() {
        assert_eq!(texts("::1D,\n"), ["::1D,"]);
        assert_eq!(texts("::1D,\nslow\n"), ["::1D,", "slow"]);
        assert_eq!(texts("say \"a\"\n\"a\" said"), ["say \"a\"", "\"a\" said"]);
    }
}
