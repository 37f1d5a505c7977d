//! What a test is called.
//!
//! An id is printed from its parts and never read back from its text, because a case's name may
//! hold anything, even text that looks like a matrix value or a swept size.

use std::fmt;
use std::sync::Arc;

/// Names one test. It prints as `FILE::CASE [NAME=VALUE] [local=SIZE]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestId {
    /// The test file's path, counted from the project's root.
    pub file: Arc<str>,
    /// The case's name. A build test has none, and neither has a file that cannot be parsed.
    pub case: Option<Arc<str>>,
    /// The value of each `matrix` name, in the order of the header.
    pub matrix: Arc<[MatrixValue]>,
    /// The local size, such as `16x4` or `NULL`, if this is one result of a sweep.
    pub swept_size: Option<String>,
}

/// The value that one `matrix` name has in a test.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MatrixValue {
    pub name: String,
    pub value: String,
}

impl TestId {
    /// The text before the size in the id of a swept size.
    pub const BEFORE_SIZE: &str = " [local=";

    pub fn of_file(file: &str) -> Self {
        TestId {
            file: file.into(),
            case: None,
            matrix: Arc::default(),
            swept_size: None,
        }
    }

    pub fn with_case(&self, name: &str) -> Self {
        TestId {
            case: Some(name.into()),
            ..self.clone()
        }
    }

    pub fn with_matrix(&self, matrix: impl IntoIterator<Item = MatrixValue>) -> Self {
        TestId {
            matrix: matrix.into_iter().collect(),
            ..self.clone()
        }
    }

    pub fn at_size(&self, size: &str) -> Self {
        TestId {
            swept_size: Some(size.into()),
            ..self.clone()
        }
    }

    /// The id of the case that this swept size belongs to. Any other id stays as it is.
    pub fn without_size(&self) -> Self {
        TestId {
            swept_size: None,
            ..self.clone()
        }
    }

    /// What follows the case's name: the matrix values and the swept size, each after a space.
    pub fn labels(&self) -> String {
        let mut labels = String::new();
        for MatrixValue { name, value } in self.matrix.iter() {
            labels += &format!(" [{name}={value}]");
        }
        if let Some(size) = &self.swept_size {
            labels += &size_label(size);
        }
        labels
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(case) = &self.case {
            write!(f, "::{case}")?;
        }
        f.write_str(&self.labels())
    }
}

/// What a swept size adds to its case's id.
pub(crate) fn size_label(size: &str) -> String {
    [TestId::BEFORE_SIZE, size, "]"].concat()
}

/// Tells the results of one device apart, also those that were read from a report.
///
/// The printed id is not enough for that, because the case `x` at size 3 prints like a case that is
/// named `x [local=3]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ResultKey<'a> {
    pub case_id: &'a str,
    pub swept_size: Option<&'a str>,
}
