//! Asks a driver about its own macros.
//!
//! OpenCL cannot list them. So a small program turns each into a string, and its kernel copies the
//! strings into a buffer.

use std::collections::{HashMap, HashSet};

/// The room for an answer, apart from its arguments. A longer answer is taken for none.
const BYTES_FOR_EACH: usize = 1024;
/// How often an answer may repeat its arguments.
const COPIES_OF_ARGUMENTS: usize = 16;

/// What a driver makes of a name that the source has not defined.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Question {
    name: String,
    /// What follows the name, with its parentheses, if it is used like a function.
    arguments: String,
}

impl Question {
    pub(crate) fn new(name: &str, arguments: &str) -> Self {
        Question {
            name: name.into(),
            arguments: arguments.into(),
        }
    }

    /// The compiler refuses its own operators, such as `__has_builtin`, without their arguments.
    pub(crate) fn can_be_spelt(&self) -> bool {
        let is_operator = |start| self.name.starts_with(start);
        !["__has_", "__is_", "__building_module"]
            .into_iter()
            .any(is_operator)
            || !self.arguments.is_empty()
    }
}

/// What one driver has said under one set of build options.
#[derive(Default)]
pub struct Answers {
    given: HashMap<Question, Option<String>>,
    pub(crate) refused: HashSet<Question>,
}

impl Answers {
    /// The inner value is `None` if the driver has no such macro.
    pub(crate) fn get(&self, question: &Question) -> Option<Option<&str>> {
        self.given.get(question).map(Option::as_deref)
    }

    /// Notes that the driver cannot answer `question`, and says if that is new. `#` then does
    /// without the answer, and quotes the macro as it is written.
    pub fn refuse(&mut self, question: &Question) -> bool {
        self.refused.insert(question.clone())
    }

    /// Takes the answers from what the kernel of `questionnaire` wrote, and says if all were there.
    pub fn learn(&mut self, questionnaire: &Questionnaire, written: &[u8]) -> bool {
        let text = String::from_utf8_lossy(written);
        let (text, _) = text.split_once('\0').unwrap_or_default();
        let lines: Vec<&str> = text.split_terminator('\n').collect();
        if lines.len() != questionnaire.questions.len() {
            return false;
        }
        for (question, line) in questionnaire.questions.iter().zip(lines) {
            let spelling = line.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
            self.given
                .insert(question.clone(), spelling.map(String::from));
        }
        true
    }
}

/// A program that answers questions. It must be built with the options of the source that has them.
pub struct Questionnaire {
    questions: Vec<Question>,
}

impl Questionnaire {
    /// It takes one buffer of [`Questionnaire::bytes`], and runs as one work-item.
    pub const KERNEL: &str = "kernlit_answer";

    /// One that asks all of `questions`.
    pub fn new(questions: Vec<Question>) -> Self {
        Questionnaire { questions }
    }

    /// The size of the buffer that its kernel writes.
    pub fn bytes(&self) -> usize {
        let room = |asked: &Question| BYTES_FOR_EACH + COPIES_OF_ARGUMENTS * asked.arguments.len();
        self.questions.iter().map(room).sum()
    }

    /// The program's source.
    pub fn source(&self) -> String {
        // The parentheses keep a value with commas in one argument.
        let mut source = String::from(
            "#define KERNLIT_QUOTED(kernlit_text) #kernlit_text\n\
             #define KERNLIT_SPELLING(kernlit_text) KERNLIT_QUOTED((kernlit_text))\n\
             __constant char kernlit_answers[] =\n",
        );
        for question @ Question { name, arguments } in &self.questions {
            let answer = match question.can_be_spelt() {
                true => format!("KERNLIT_SPELLING({name}{arguments})"),
                false => "\"(1)\"".into(),
            };
            source += &format!("#ifdef {name}\n{answer}\n#endif\n\"\\n\"\n");
        }
        let (kernel, bytes) = (Self::KERNEL, self.bytes());
        source
            + &format!(
                ";\n__kernel void {kernel}(__global char *kernlit_out) {{\n\
                 for (int kernlit_at = 0; kernlit_at < {bytes}; kernlit_at++) {{\n\
                 kernlit_out[kernlit_at] = kernlit_answers[kernlit_at];\n\
                 if (kernlit_at + 1 == sizeof kernlit_answers) break;\n\
                 }}\n}}\n"
            )
    }
}
