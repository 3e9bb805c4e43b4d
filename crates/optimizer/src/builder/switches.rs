//! Builds a switch from the cases that its key can have, and leaves out the targets that its profile has never seen.

use classfile::bytecode::Switch;

use super::control::MATURE_COUNT;
use super::{Builder, Path, Step, Stop, finished};
use crate::emit::Test;
use crate::ir::*;

/// Where one or more cases lead, and how often they did.
#[derive(Clone, Copy)]
struct Target {
    bci: u32,
    count: u64,
}

/// The successors of a switch.
struct Ways {
    /// First the targets by their bytecode indexes, and last the default. `None` deoptimizes.
    ways: Vec<Option<Target>>,
    /// How many come first.
    ordinary: usize,
    default_bci: u32,
    total: u64,
}

impl Ways {
    /// `targets` are sorted, and include the default.
    fn new(targets: &[Target], default_bci: u32, prunes: bool) -> Self {
        let is_kept = |target: &Target| target.count > 0 || !prunes;
        let kept = || targets.iter().copied().filter(is_kept);
        let default = kept().find(|target| target.bci == default_bci);
        let mut ways: Vec<_> = kept().filter(|target| target.bci != default_bci).map(Some).collect();
        let ordinary = ways.len();
        // Without a default, its way deoptimizes for all that were left out.
        if default.is_some() && !targets.iter().all(is_kept) {
            ways.push(None);
        }
        ways.push(default);
        Self { ways, ordinary, default_bci, total: targets.iter().map(|target| target.count).sum() }
    }

    /// The number of the way for a case with this target, unless that is the default's.
    fn own_way(&self, bci: u32) -> Option<u32> {
        let found = self.ways[..self.ordinary].binary_search_by_key(&Some(bci), |way| way.map(|target| target.bci));
        let way = found.unwrap_or(self.ordinary);
        (bci != self.default_bci && way != self.ways.len() - 1).then_some(way as u32)
    }

    fn probability(&self, way: Option<Target>) -> f32 {
        let all = self.total as f32 + 0.1 * self.ways.len() as f32;
        way.map_or(0.0, |target| (target.count as f32 + 0.1) / all)
    }
}

/// Sorts the targets, and makes one of those that are the same.
fn merged(mut targets: Vec<Target>) -> Vec<Target> {
    targets.sort_unstable_by_key(|target| target.bci);
    let sum = |same: &[Target]| Target { bci: same[0].bci, count: same.iter().map(|target| target.count).sum() };
    targets.chunk_by(|a, b| a.bci == b.bci).map(sum).collect()
}

impl Builder<'_> {
    pub(super) fn parse_switch(&mut self, switch: Switch) -> Step {
        let (key, (method, bci)) = (self.peek(1), self.place());
        let (min, max) = self.known(key).range(Kind::Int);
        let counts = self.env.switch_profile(method, bci).unwrap_or_default();
        let target =
            |number: usize, bci: u32| Target { bci, count: counts.get(number).map_or(0, |&count| count.into()) };
        let all_cases = switch.cases().enumerate().map(|(number, (key, bci))| (key, target(number, bci)));
        let cases: Vec<(i32, Target)> = all_cases.filter(|&(key, _)| (min..=max).contains(&key.into())).collect();
        if min == max || cases.is_empty() {
            self.pop(1);
            return self.goto(cases.first().map_or(switch.default, |(_, target)| target.bci));
        }

        let default = target(switch.cases().len(), switch.default);
        let targets = merged(cases.iter().map(|&(_, target)| target).chain([default]).collect());
        let total = targets.iter().map(|target| target.count).sum();
        self.calibrate(total);
        let prunes = total >= MATURE_COUNT * targets.len() as u64 && self.may_speculate(Reason::Unreached);
        let ways = Ways::new(&targets, switch.default, prunes);
        let table = cases.iter().filter_map(|&(key, target)| Some((key, ways.own_way(target.bci)?))).collect();
        for (path, way) in self.fork_by_table(key, table, &ways).into_iter().zip(ways.ways) {
            let Some(path) = path else { continue };
            self.resume(path);
            finished(self.take_way(way))?;
        }
        Err(Stop::Ended)
    }

    /// Ends the current path, and gives one for each way that is possible.
    fn fork_by_table(&mut self, key: Node, table: SwitchCases, ways: &Ways) -> Vec<Option<Path>> {
        match table[..] {
            [] => vec![Some(self.suspend())],
            [(only, _)] => {
                let only = self.graph.int(only);
                self.split(Test(Cond::Eq, key, only), ways.probability(ways.ways[0])).into()
            }
            _ => {
                let table = self.graph.switches.push(table);
                let path = self.suspend();
                self.graph.set_end(path.block, Op::Switch(table), &[key]);
                ways.ways.iter().map(|&way| Some(self.fork(&path, ways.probability(way)))).collect()
            }
        }
    }

    fn take_way(&mut self, way: Option<Target>) -> Step {
        let Some(target) = way else { return self.deoptimize(Reason::Unreached) };
        self.pop(1);
        self.goto(target.bci)
    }
}
