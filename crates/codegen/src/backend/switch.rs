//! Switches: jump tables where the keys are dense, and comparisons in the order of the profile elsewhere.

use asm::Assemble;
use optimizer::ir::{Cond, Node, SwitchId};

use super::Machine;
use super::emitter::Emitter;
use super::mir::{Block, Rep, Role};
use super::select::Selector;
use super::selection::Opd;

/// Fewer ranges are compared one by one, which CPUs predict better than a jump through a table.
const MIN_TABLE_RANGES: usize = 8;
const MOST_EQUALITIES: usize = 4;
const MAX_ENTRIES_PER_RANGE: i64 = 8;
/// A key with this share of the frequency is tested before the others.
const DOMINANT: f32 = 0.55;

/// Adjacent keys with one target. Together, a switch's ranges cover every possible key.
#[derive(Clone, Copy)]
struct Range {
    first: i64,
    last: i64,
    target: Block,
    frequency: f32,
}

#[derive(Clone, Copy)]
struct Registers {
    key: Opd,
    scratch: Opd,
}

impl<C: Machine> Selector<'_, C> {
    pub(super) fn select_switch(&mut self, node: Node, cases: SwitchId) {
        let key = self.graph.input(node, 0);
        let (keys, block) = (self.graph.range(key), self.target(self.block));
        let (key, scratch) = (self.zero_extended_input(key, Role::Use), self.temp(Rep::Int64));
        self.effect(move |e| {
            let ranges = e.ranges(block, cases, keys);
            e.dispatch(&ranges, Registers { key, scratch }, true);
        });
    }
}

impl<C: Machine> Emitter<'_, C> {
    fn ranges(&self, block: Block, cases: SwitchId, (least, greatest): (i64, i64)) -> Vec<Range> {
        let targets = self.selection.function.successors(block);
        let mut indexed: Vec<(i64, i64, usize)> = Vec::new();
        let mut add = |first: i64, last: i64, target: usize| match indexed.last_mut() {
            _ if first > last => {}
            Some(previous) if previous.2 == target => previous.1 = last,
            _ => indexed.push((first, last, target)),
        };
        let mut next = least;
        for &(key, target) in &self.selection.scheduled.graph.switches[cases] {
            let key = i64::from(key);
            if (least..=greatest).contains(&key) {
                add(next, key - 1, targets.len() - 1);
                add(key, key, target as usize);
                next = key + 1;
            }
        }
        add(next, greatest, targets.len() - 1);

        let mut shares = vec![0.0; targets.len()];
        indexed.iter().for_each(|range| shares[range.2] += 1.0);
        let range = |(first, last, index): (i64, i64, usize)| Range {
            first,
            last,
            target: targets[index],
            frequency: self.frequency(targets[index]) / shares[index],
        };
        indexed.into_iter().map(range).collect()
    }

    /// The key is known to lie in `ranges`. Unless `is_last`, more code of this block follows.
    fn dispatch(&mut self, ranges: &[Range], registers: Registers, is_last: bool) {
        let key = registers.key;
        match *ranges {
            [only] if is_last => return self.jump(only.target),
            [only] => return self.asm.jmp(self.label(only.target)),
            _ => {}
        }
        // A few keys that stand alone are tested for one by one, the most frequent first.
        let widest = *ranges.iter().max_by_key(|range| range.last - range.first).expect("a range");
        let mut apart: Vec<&Range> = ranges.iter().filter(|range| range.target != widest.target).collect();
        let are_scattered = ranges.len() >= 2 * apart.len() && apart.iter().all(|range| range.first == range.last);
        if are_scattered && apart.len() <= MOST_EQUALITIES {
            apart.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
            for range in apart {
                C::branch_on_key(self, key, Cond::Eq, range.first as i32, self.label(range.target));
            }
            return self.dispatch(&[widest], registers, is_last);
        }
        let total: f32 = ranges.iter().map(|range| range.frequency).sum();
        let is_dominant = |range: &Range| range.first == range.last && range.frequency > DOMINANT * total;
        if let Some(index) = ranges.iter().position(is_dominant).filter(|_| ranges.len() > 2) {
            C::branch_on_key(self, key, Cond::Eq, ranges[index].first as i32, self.label(ranges[index].target));
            // Its key cannot occur any more, so a neighbour may cover it.
            let mut rest = ranges.to_vec();
            let tested = rest.remove(index);
            if index > 0 {
                rest[index - 1].last = tested.last
            } else {
                rest[0].first = tested.first
            }
            rest.dedup_by(|next, previous| {
                let same = next.target == previous.target;
                if same {
                    (previous.last, previous.frequency) = (next.last, previous.frequency + next.frequency);
                }
                same
            });
            return self.dispatch(&rest, registers, is_last);
        }
        if self.dispatch_by_table(ranges, registers) {
            return;
        }

        // Half the weight goes to each side. Every range weighs something, so that the depth stays logarithmic.
        let floor = total / ranges.len() as f32 * 0.1 + f32::MIN_POSITIVE;
        let mut left_over = (total + floor * ranges.len() as f32) / 2.0;
        let lighter = ranges.iter().take_while(|range| {
            left_over -= range.frequency + floor;
            left_over > -(range.frequency + floor) / 2.0
        });
        let (below, above) = ranges.split_at(lighter.count().clamp(1, ranges.len() - 1));
        let pivot = above[0].first as i32;
        if let [only] = below {
            C::branch_on_key(self, key, Cond::Lt, pivot, self.label(only.target));
        } else if let [only] = above {
            C::branch_on_key(self, key, Cond::Ge, pivot, self.label(only.target));
            return self.dispatch(below, registers, is_last);
        } else {
            let upper_half = self.asm.new_label();
            C::branch_on_key(self, key, Cond::Ge, pivot, upper_half);
            self.dispatch(below, registers, false);
            self.asm.bind(upper_half);
        }
        self.dispatch(above, registers, is_last);
    }

    fn dispatch_by_table(&mut self, ranges: &[Range], Registers { key, scratch }: Registers) -> bool {
        if ranges.len() < MIN_TABLE_RANGES {
            return false;
        }
        let limit = MAX_ENTRIES_PER_RANGE * ranges.len() as i64;
        let (below, above) = (ranges[0], ranges[ranges.len() - 1]);
        let covers_all = above.last - below.first < limit;
        let inner = if covers_all { ranges } else { &ranges[1..ranges.len() - 1] };
        let (first, last) = (inner[0].first, inner[inner.len() - 1].last);
        if last - first >= limit {
            return false;
        }
        if !covers_all && below.target != above.target {
            C::branch_on_key(self, key, Cond::Lt, first as i32, self.label(below.target));
        }
        let entries =
            inner.iter().flat_map(|range| (range.first..=range.last).map(|_| self.label(range.target))).collect();
        let table = self.jump_table(entries);
        let bound = (!covers_all).then(|| ((last - first) as u32, self.label(above.target)));
        C::jump_by_table(self, key, scratch, first as i32, bound, table);
        true
    }
}
