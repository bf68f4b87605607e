//! The lists of cases that come with the tool.

use super::list::{self, GroupedCase};
use super::mix::{self, Mix};

pub struct Suite {
    pub name: &'static str,
    text: &'static str,
    /// What its groups were drawn from. Without them, fresh cases are drawn near the listed ones.
    pub mixes: &'static [Mix],
    /// Fresh cases for each group, unless the user says otherwise.
    pub per_group: usize,
}

macro_rules! listed {
    ($name:literal) => {
        Suite {
            name: $name,
            text: include_str!(concat!("../../../../bench/cases-", $name, ".txt")),
            mixes: &[],
            per_group: 5,
        }
    };
}

pub const GPU: Suite = listed!("gpu");
pub const CPU: Suite = Suite { per_group: 4, ..listed!("cpu") };
pub const CHECK: Suite = listed!("check");

/// A group's name alone means the group in the first of these that has one.
pub const SUITES: [Suite; 9] = [
    GPU,
    CPU,
    listed!("twins"),
    listed!("large"),
    listed!("extensions"),
    CHECK,
    Suite { mixes: &mix::WIDE, per_group: 30, ..listed!("wide") },
    Suite { mixes: &mix::EXTENSIONS, per_group: 10, ..listed!("wide-extensions") },
    listed!("spectra"),
];

impl Suite {
    pub fn entries(&self) -> Vec<GroupedCase> {
        list::parse(self.text).expect("the built-in suites are valid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Case;

    #[test]
    fn every_draw_is_a_valid_case_of_a_listed_group() {
        for suite in SUITES.iter().filter(|suite| !suite.mixes.is_empty()) {
            let names: Vec<&str> = suite.mixes.iter().map(|mix| mix.group).collect();
            assert_eq!(names, list::groups(&suite.entries()));
            for GroupedCase { case, .. } in suite.mixes.iter().flat_map(|mix| mix.draw(200, "a")) {
                assert_eq!(case.to_string().parse::<Case>().unwrap(), case);
            }
        }
    }
}
