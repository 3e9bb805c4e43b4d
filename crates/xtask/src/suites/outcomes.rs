//! What became of each test, as `ecosystem/suites/Results.java` writes it.

use std::collections::{BTreeMap, BTreeSet};

/// A class, and a test of it.
pub type Test = (String, String);

#[derive(Default)]
pub struct Outcomes(BTreeMap<Test, String>);

impl Outcomes {
    pub fn parse(text: &str) -> Self {
        let entry = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
            [class, test, outcome] => Some(((class.to_owned(), test.to_owned()), outcome.to_owned())),
            _ => None,
        };
        Self(text.lines().filter_map(entry).collect())
    }

    pub fn of(&self, test: &Test) -> &str {
        self.0.get(test).map_or("no result", String::as_str)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn successes(&self) -> usize {
        self.0.values().filter(|outcome| outcome.starts_with("SUCCESSFUL")).count()
    }

    /// The tests that ended otherwise in `other`, or that only one of the two has.
    pub fn differences(&self, other: &Self) -> BTreeSet<Test> {
        self.0.keys().chain(other.0.keys()).filter(|test| self.of(test) != other.of(test)).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Outcomes;

    #[test]
    fn changed_missing_and_extra_tests_all_differ() {
        let theirs =
            Outcomes::parse("A\nA\tsame\tSUCCESSFUL\nA\tchanged\tSUCCESSFUL\nA\tmissing\tSUCCESSFUL\nfinished\n");
        let ours = Outcomes::parse("A\nA\tsame\tSUCCESSFUL\nA\tchanged\tFAILED Error\nA\textra\tSUCCESSFUL\nA\tcut");
        let names: Vec<String> = ours.differences(&theirs).into_iter().map(|test| test.1).collect();
        assert_eq!(names, ["changed", "extra", "missing"]);
    }
}
