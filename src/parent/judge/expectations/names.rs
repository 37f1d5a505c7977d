//! The names under which a baseline or a list can mean a test.
//!
//! A test has its id. A test in one of piglit's folders also has the names that deqp-runner gives
//! it, so that lists which were written for piglit work as they are.

use kernlit_reports::{TestId, TestResult, text};

/// The folders that piglit's `cl` profile takes programs from, each with the group of its tests.
const PIGLIT_GROUPS: [(&str, &str); 13] = [
    ("tests/cl/program/build", "build"),
    ("tests/cl/program/build/fail", "build@fail"),
    ("tests/cl/program/execute", "execute"),
    ("tests/cl/program/execute/builtin/atomic", "execute"),
    ("tests/cl/program/execute/builtin/convert", "execute"),
    ("generated_tests/cl/builtin/common", "execute@builtin"),
    ("generated_tests/cl/builtin/int", "execute@builtin"),
    ("generated_tests/cl/builtin/math", "execute@builtin"),
    ("generated_tests/cl/builtin/misc", "execute@builtin"),
    ("generated_tests/cl/builtin/relational", "execute@builtin"),
    ("generated_tests/cl/store", "execute@store"),
    ("generated_tests/cl/vload", "execute@vload"),
    ("generated_tests/cl/vstore", "execute@vstore"),
];

/// What piglit prints for a `[test]` that has no `name`.
pub const UNNAMED_SUBTEST: &str = "(null)";

/// All the names of one test, each on one line.
pub(super) struct Names {
    pub id: String,
    /// The id of its case, if the test is one size of a sweep.
    pub case_id: Option<String>,
    /// The shorter ids that cover it in a list: its file, and its case without the last matrix
    /// values. A result does not tell its case's name from those values, so it has none.
    pub shorter_ids: Vec<String>,
    /// piglit's names for just this test.
    pub in_piglit: Vec<String>,
    /// piglit's name for the file, if the test is one of that file's subtests.
    pub piglit_file: Option<String>,
}

impl Names {
    pub fn of(id: &TestId) -> Self {
        let case_id = id
            .swept_size
            .as_ref()
            .map(|_| id.without_size().to_string());
        let mut names = Names::new(&id.file, &id.to_string(), case_id.as_deref());
        names.shorter_ids.push(on_one_line(&id.file));
        for count in 0..id.matrix.len() {
            let shorter = id.without_size().with_matrix(id.matrix[..count].to_vec());
            names.shorter_ids.push(on_one_line(&shorter.to_string()));
        }
        names
    }

    pub fn of_result(result: &TestResult) -> Self {
        let case_id = result.swept_size.as_ref().map(|_| result.case_id());
        Names::new(&result.file, &result.id, case_id)
    }

    fn new(file: &str, id: &str, case_id: Option<&str>) -> Self {
        let mut names = Names {
            id: on_one_line(id),
            case_id: case_id.map(on_one_line),
            shorter_ids: Vec::new(),
            in_piglit: Vec::new(),
            piglit_file: None,
        };
        let Some(test) = piglit_test(file) else {
            return names;
        };
        for id in [id].into_iter().chain(case_id) {
            let Some(subtest) = id.strip_prefix(file).and_then(|it| it.strip_prefix("::")) else {
                names.in_piglit.push(test);
                return names;
            };
            let name = on_one_line(subtest).replace(',', "-");
            names.in_piglit.push(format!("{test}@{name}"));
            if is_default_name(subtest) {
                names.in_piglit.push(format!("{test}@{UNNAMED_SUBTEST}"));
            }
        }
        names.piglit_file = Some(test);
        names
    }

    /// Its id, and then that of its case.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.case_id)
    }

    /// All names but that of the whole file, with the most particular first.
    pub fn own(&self) -> impl Iterator<Item = &String> {
        self.ids().chain(&self.in_piglit)
    }
}

/// A name as a line of a file can hold it.
pub(super) fn on_one_line(name: &str) -> String {
    text::line(name).trim().into()
}

/// What piglit calls the test in `file`: its folder's group and its stem, in lower case.
pub(super) fn piglit_test(file: &str) -> Option<String> {
    let (folder, name) = file.rsplit_once('/')?;
    let is_this_folder = |known: &str| {
        let above = folder.strip_suffix(known);
        above.is_some_and(|above| above.is_empty() || above.ends_with('/'))
    };
    let (_, group) = PIGLIT_GROUPS.iter().find(|entry| is_this_folder(entry.0))?;
    let (stem, _extension) = name.rsplit_once('.')?;
    let stem = on_one_line(stem).to_lowercase().replace(',', "-");
    Some(format!("program@{group}@{stem}"))
}

fn is_default_name(case: &str) -> bool {
    let number = case.strip_prefix("case ");
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_its_folder_s_group_and_its_stem_in_lower_case() {
        for (file, name) in [
            ("tests/cl/program/build/fail/A,b.cl", "build@fail@a-b"),
            ("../piglit/tests/cl/program/execute/x.cl", "execute@x"),
            ("tests/cl/program/execute/builtin/atomic/x.cl", "execute@x"),
            (
                "generated_tests/cl/builtin/int/f-1.0.cl",
                "execute@builtin@f-1.0",
            ),
            ("generated_tests/cl/store/s.program_test", "execute@store@s"),
        ] {
            assert_eq!(piglit_test(file), Some(format!("program@{name}")));
        }
        for file in [
            "x.cl",
            "tests/cl/store/x.cl",
            "my_tests/cl/program/build/x.cl",
        ] {
            assert_eq!(piglit_test(file), None);
        }
    }

    #[test]
    fn a_subtest_keeps_its_case_and_loses_its_commas() {
        let file = TestId::of_file("tests/cl/program/execute/X.cl");
        let names = Names::of(&file.with_case("2D, Wide"));
        assert_eq!(names.in_piglit, ["program@execute@x@2D- Wide"]);
        assert_eq!(names.piglit_file.unwrap(), "program@execute@x");
        let unnamed = Names::of(&file.with_case("case 1"));
        assert_eq!(unnamed.in_piglit[1], "program@execute@x@(null)");
        let build = Names::of(&file);
        assert_eq!(build.in_piglit, ["program@execute@x"]);
        assert_eq!(build.piglit_file, None);
    }
}
