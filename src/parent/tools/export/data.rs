//! Writes data: a little of it as values in `main.c`, and more as a file beside that.

use super::ExportedFile;
use super::c_text;
use super::writer::CWriter;
use kernlit_parser::{Layout, Scalar, Type};

const MOST_VALUES_IN_TEXT: usize = 256;
/// Data that repeats after no more elements than this is written only once.
const LONGEST_PERIOD: usize = 64;

impl CWriter<'_> {
    /// A `struct data` for these elements. `purpose` goes into the name of its file.
    pub fn data(&mut self, purpose: &str, ty: &Type, bytes: &[u8]) -> String {
        let mut periods = (1..=LONGEST_PERIOD).map(|elements| elements * ty.size());
        let repeats = |&period: &usize| {
            period * 4 <= bytes.len() && bytes[period..] == bytes[..bytes.len() - period]
        };
        let bytes = &bytes[..periods.find(repeats).unwrap_or(bytes.len())];
        let layout = Layout::new(ty);
        let mut scalar = layout.scalar(0);
        if layout.scalars().any(|other| other != scalar)
            || !layout.size.is_multiple_of(scalar.size())
        {
            scalar = Scalar::UChar;
        }
        if bytes.len() / scalar.size() <= MOST_VALUES_IN_TEXT {
            return values(scalar, bytes);
        }
        let known = self.files.iter().find(|file| file.bytes == bytes);
        let name = known.map(|file| file.name.to_string_lossy().into_owned());
        let name = name.unwrap_or_else(|| {
            // Some file systems ignore the case of letters.
            let stem = c_text::word(purpose).to_lowercase();
            let name = format!("{}.bin", self.new_name(&format!("data/{stem}")));
            self.files.push(ExportedFile {
                name: name.clone().into(),
                bytes: bytes.into(),
            });
            name
        });
        format!("IN_FILE({}, {})", c_text::string(&name), bytes.len())
    }

    /// The same for one byte for each component. It is `None` if there is none.
    pub fn marks(&mut self, purpose: &str, marks: &[u8]) -> Option<String> {
        let purpose = format!("{purpose} marks");
        (!marks.is_empty()).then(|| self.data(&purpose, &Type::of(Scalar::UChar), marks))
    }
}

fn values(scalar: Scalar, bytes: &[u8]) -> String {
    let layout = Layout::new(&Type::of(scalar));
    let count = bytes.len() / scalar.size();
    let all = Vec::from_iter((0..count).map(|index| layout.place(index).bits_in(bytes)));
    let literals: Option<Vec<_>> = all.iter().map(|&bits| literal(scalar, bits)).collect();
    let (ty, literals) = match literals {
        Some(literals) => (format!("cl_{}", scalar.name()), literals),
        None => (
            format!("uint{}_t", 8 * scalar.size()),
            all.iter().map(|bits| format!("{bits:#x}")).collect(),
        ),
    };
    let list = c_text::list(&literals);
    let space = if list.starts_with('\n') { "" } else { " " };
    format!("VALUES({ty},{space}{list})")
}

/// It is `None` unless C has a literal with just these bits.
fn literal(scalar: Scalar, bits: u64) -> Option<String> {
    let text = scalar.format(bits);
    match scalar {
        Scalar::Half => None,
        _ if scalar.is_float() && !scalar.real(bits).is_finite() => None,
        Scalar::Float => Some(text + "f"),
        Scalar::ULong => Some(text + "u"),
        Scalar::Long if bits == 1 << 63 => Some("INT64_MIN".into()),
        _ => Some(text),
    }
}
