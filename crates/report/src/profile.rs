//! What `--profile` has sampled: a tree of calls, and the lines that the program was at.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::time::Duration;

use jzon::{JsonValue, array, object};

use crate::Location;

/// Beyond this, a new stack counts for the part of it that is known, so a long run takes bounded memory.
const MOST_CALLS: usize = 500_000;
/// The page leaves out calls with a smaller share of the samples than one in this many.
const SMALLEST_SHARE: u64 = 20_000;
const HOT_LINES: usize = 20;

/// How a frame's code ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Baseline,
    Optimized,
    Inlined,
    Native,
    /// No method, but work of the VM.
    Vm,
}

const TIERS: [&str; 5] = ["baseline", "optimized", "inlined", "native", "vm"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameName(u32);

/// A method, as reached by one chain of calls.
#[derive(Clone)]
struct Call {
    /// It comes earlier in the list.
    caller: Option<u32>,
    name: FrameName,
    /// With those of its callees.
    samples: [u64; TIERS.len()],
    own_samples: u64,
}

#[derive(Clone, Default)]
pub struct Profile {
    pub interval: Duration,
    names: Vec<String>,
    by_text: HashMap<String, FrameName>,
    calls: Vec<Call>,
    by_caller: HashMap<(Option<u32>, FrameName), u32>,
    /// The samples at each line of the application, with those in the libraries that it calls there.
    lines: BTreeMap<Location, u64>,
}

impl Profile {
    pub fn new(interval: Duration) -> Self {
        Self { interval, ..Self::default() }
    }

    pub fn name(&mut self, text: &str) -> FrameName {
        self.by_text.get(text).copied().unwrap_or_else(|| {
            let name = FrameName(self.names.len() as u32);
            self.names.push(text.to_owned());
            self.by_text.insert(text.to_owned(), name);
            name
        })
    }

    /// The stack starts with its oldest frame.
    pub fn add(&mut self, stack: &[(FrameName, Tier)], line: Option<Location>, samples: u64) {
        let mut caller = None;
        for &(name, tier) in stack {
            let Some(call) = self.call_of(caller, name) else { break };
            self.calls[call as usize].samples[tier as usize] += samples;
            caller = Some(call);
        }
        caller.into_iter().for_each(|newest| self.calls[newest as usize].own_samples += samples);
        line.into_iter().for_each(|line| *self.lines.entry(line).or_default() += samples);
    }

    fn call_of(&mut self, caller: Option<u32>, name: FrameName) -> Option<u32> {
        self.by_caller.get(&(caller, name)).copied().or_else(|| {
            let call = (self.calls.len() < MOST_CALLS || caller.is_none()).then_some(self.calls.len() as u32)?;
            self.calls.push(Call { caller, name, samples: [0; _], own_samples: 0 });
            self.by_caller.insert((caller, name), call);
            Some(call)
        })
    }

    pub fn samples(&self) -> u64 {
        self.calls.iter().map(|call| call.own_samples).sum()
    }

    pub(crate) fn samples_at(&self, line: &Location) -> u64 {
        self.lines.get(line).copied().unwrap_or_default()
    }

    /// The hottest first.
    pub fn hot_lines(&self) -> Vec<(&Location, u64)> {
        let mut lines: Vec<_> = self.lines.iter().map(|(line, &samples)| (line, samples)).collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.1));
        lines.truncate(HOT_LINES);
        lines
    }

    /// One line for each stack, such as `a.B.main;a.B.run 12`, which is what other flame graph tools read.
    pub fn collapsed(&self) -> String {
        let is_separator = |letter: char| letter == ';' || letter.is_control();
        let names: Vec<_> = self.names.iter().map(|name| name.replace(is_separator, "_")).collect();
        let mut text = String::new();
        for call in self.calls.iter().filter(|call| call.own_samples != 0) {
            let chain = std::iter::successors(Some(call), |call| Some(&self.calls[call.caller? as usize]));
            let mut stack: Vec<_> = chain.map(|call| names[call.name.0 as usize].as_str()).collect();
            stack.reverse();
            _ = writeln!(text, "{} {}", stack.join(";"), call.own_samples);
        }
        text
    }

    pub(crate) fn to_json(&self) -> JsonValue {
        let total = self.samples();
        let (mut calls, mut new_indexes) = (Vec::new(), Vec::with_capacity(self.calls.len()));
        // A call has no more samples than its caller, so the caller of one that is kept is kept.
        for call in &self.calls {
            new_indexes.push(calls.len());
            if call.samples.iter().sum::<u64>() > total / SMALLEST_SHARE {
                let caller = call.caller.map(|caller| new_indexes[caller as usize]);
                calls.push(array![caller, call.name.0, &call.samples[..]]);
            }
        }
        let line = |(at, samples): (&Location, u64)| {
            object! { file: at.file.as_str(), line: at.line, method: at.method.as_str(), samples: samples }
        };
        object! {
            interval: self.interval.as_secs_f64() * 1e3,
            samples: total,
            tiers: &TIERS[..],
            names: self.names.clone(),
            calls: calls,
            lines: self.hot_lines().into_iter().map(line).collect::<Vec<_>>(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacks_merge_and_names_cannot_break_a_line() {
        let mut profile = Profile::default();
        let [main, rare, odd] = ["A.main", "A.rare", "A.x;y\n"].map(|name| (profile.name(name), Tier::Baseline));
        profile.add(&[main, rare], None, 1);
        profile.add(&[main, odd], None, 60_000);
        profile.add(&[main, (odd.0, Tier::Inlined)], None, 2);
        profile.add(&[main], None, 7);
        assert_eq!(profile.collapsed(), "A.main 7\nA.main;A.rare 1\nA.main;A.x_y_ 60002\n");
        assert_eq!(profile.to_json()["calls"].dump(), "[[null,0,[60010,0,0,0,0]],[0,2,[60000,0,2,0,0]]]");
    }
}
