//! Proves an allocation right by running it on symbols: which values does each register and slot hold?
//!
//! It checks every operand against its constraint and its contents, and every value of every frame state. Where the
//! collector may run, it checks that the reference map names only references, and forgets those that the map omits.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{Allocation, IN_MEMORY, Place};
use crate::abi::{SLOT_SIZE, STACK_ARGUMENTS_OFFSET};
use crate::backend::mir::{
    Block, Constraint, Function, InstKind, RegisterFile, Rep, Role, Site, SiteKind, VReg, bit, members,
};

/// After a phi, one place can hold several values.
type Names = SmallVec<[VReg; 4]>;

#[derive(Clone, Default)]
struct Contents(HashMap<Place, Names>);

impl Contents {
    fn holds(&self, place: Place, vreg: VReg) -> bool {
        self.0.get(&place).is_some_and(|names| names.contains(&vreg))
    }

    fn forget(&mut self, stale: impl Fn(VReg) -> bool) {
        self.0.retain(|_, names| {
            names.retain(|name| !stale(*name));
            !names.is_empty()
        });
    }

    /// Keeps what `other` agrees with, and says whether anything was lost.
    fn intersect(&mut self, other: &Contents) -> bool {
        let mut changed = false;
        self.0.retain(|&place, names| {
            let before = names.len();
            names.retain(|name| other.holds(place, *name));
            changed |= names.len() != before;
            !names.is_empty()
        });
        changed
    }
}

struct Checker<'a> {
    function: &'a Function,
    registers: &'a RegisterFile,
    allocation: &'a Allocation,
}

pub fn check(function: &Function, registers: &RegisterFile, allocation: &Allocation) -> Result<(), String> {
    let checker = Checker { function, registers, allocation };
    let mut entries: SecondaryMap<Block, Option<Contents>> = SecondaryMap::new();
    let mut stale: SecondaryMap<Block, bool> = SecondaryMap::new();
    let first = Block::from_u32(0);
    (entries[first], stale[first]) = (Some(Contents::default()), true);
    // Contents only shrink from one round to the next, so a fault that shows in any round is real.
    while let Some(start) = function.blocks.keys().position(|block| stale[block]) {
        for block in function.blocks.keys().skip(start) {
            if !std::mem::take(&mut stale[block]) {
                continue;
            }
            let mut contents = entries[block].clone().unwrap_or_default();
            checker.block(block, &mut contents).map_err(|fault| format!("in {block}: {fault}"))?;
            for &successor in function.successors(block) {
                let arriving = checker.through_phis(block, successor, &contents);
                stale[successor] |= match &mut entries[successor] {
                    Some(known) => known.intersect(&arriving),
                    unknown => unknown.replace(arriving).is_none(),
                };
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn through_phis(&self, from: Block, to: Block, contents: &Contents) -> Contents {
        let (phis, arguments) = (self.function.phis(to), self.function.arguments(from));
        let rename = |names: &Names| {
            let kept = names.iter().filter(|name| !phis.contains(name));
            let gained = phis.iter().zip(arguments).filter(|(_, argument)| names.contains(argument)).map(|pair| pair.0);
            kept.chain(gained).copied().collect()
        };
        Contents(contents.0.iter().map(|(&place, names)| (place, rename(names))).collect())
    }

    fn block(&self, block: Block, contents: &mut Contents) -> Result<(), String> {
        let insts = self.function.blocks[block].insts;
        let mut edits =
            &self.allocation.edits[self.allocation.edits.partition_point(|edit| edit.before < insts.start)..];
        for index in insts.range() {
            while let Some(edit) = edits.first().filter(|edit| edit.before == index as u32) {
                let names = match edit.from {
                    Place::Constant if self.function.is_constant(edit.vreg) => smallvec![edit.vreg],
                    from if contents.holds(from, edit.vreg) => contents.0[&from].clone(),
                    _ => return Err(format!("{edit:?} copies from a place that lacks the value")),
                };
                contents.0.insert(edit.to, names);
                edits = &edits[1..];
            }
            if !self.allocation.dead[index] {
                self.inst(index, contents).map_err(|fault| format!("instruction {index}: {fault}"))?;
            } else if self.function.insts[index].kind != InstKind::Pure {
                return Err(format!("instruction {index} has an effect but was dropped"));
            }
        }
        Ok(())
    }

    /// Where an operand is, if that suits its constraint.
    fn place(&self, index: usize, clobbers: u64) -> Result<Place, String> {
        let (operand, reg) = (self.function.operands[index], self.allocation.regs[index]);
        let class = self.registers.by_class[self.function.rep(operand.vreg).class() as usize] & !clobbers;
        Ok(match operand.constraint {
            Constraint::Stack(slot) if operand.role.is_use() => Place::Outgoing(slot),
            Constraint::Stack(slot) => Place::Slot(STACK_ARGUMENTS_OFFSET + SLOT_SIZE * i32::from(slot)),
            Constraint::RegisterOrMemory if reg == IN_MEMORY && self.function.is_constant(operand.vreg) => {
                Place::Constant
            }
            Constraint::RegisterOrMemory if reg == IN_MEMORY => Place::Slot(self.allocation.slots[operand.vreg]),
            Constraint::Fixed(wanted) if reg == wanted && clobbers & bit(reg) != 0 => Place::Reg(reg),
            Constraint::Register | Constraint::RegisterOrMemory if reg != IN_MEMORY && class & bit(reg) != 0 => {
                Place::Reg(reg)
            }
            Constraint::Restricted if reg != IN_MEMORY && class & self.registers.restricted & bit(reg) != 0 => {
                Place::Reg(reg)
            }
            _ => return Err(format!("register {reg} does not suit {operand:?}")),
        })
    }

    fn inst(&self, index: usize, contents: &mut Contents) -> Result<(), String> {
        let inst = &self.function.insts[index];
        let mut operands = SmallVec::<[_; 8]>::new();
        for index in inst.operands.range() {
            operands.push((self.function.operands[index], self.place(index, inst.clobbers)?));
        }
        let read = |role: Role, contents: &Contents| {
            let lacks = |(operand, place): &&(crate::backend::mir::Operand, Place)| {
                operand.role == role && *place != Place::Constant && !contents.holds(*place, operand.vreg)
            };
            operands
                .iter()
                .find(lacks)
                .map_or(Ok(()), |(operand, place)| Err(format!("{place:?} lacks {}", operand.vreg)))
        };
        let site = inst.site.map(|site| (site, self.function.sites[site].kind));

        for (position, (operand, place)) in operands.iter().enumerate().filter(|(_, pair)| !pair.0.role.is_use()) {
            if operands[..position].iter().any(|(other, same)| same == place && !other.role.is_use()) {
                return Err(format!("{place:?} is written twice"));
            }
            if operand.role == Role::Temp {
                contents.0.remove(place);
            }
        }
        read(Role::Use, contents)?;
        if let Some((site, SiteKind::Exits)) = site {
            self.state(site, contents)?;
        }
        for (_, place) in operands.iter().filter(|(operand, _)| operand.role.is_def()) {
            contents.0.remove(place);
        }
        members(inst.clobbers).for_each(|reg| drop(contents.0.remove(&Place::Reg(reg))));
        if inst.kind == InstKind::Call {
            contents.0.retain(|place, _| !matches!(place, Place::Outgoing(_)));
        }
        if let Some((site, SiteKind::Resumes)) = site {
            self.collect(site, contents)?;
        }
        read(Role::LateUse, contents)?;
        if let Some((site, SiteKind::Resumes)) = site {
            self.state(site, contents)?;
        }
        for (operand, place) in operands.iter().filter(|(operand, _)| operand.role.is_def()) {
            contents.forget(|name| name == operand.vreg);
            contents.0.insert(*place, smallvec![operand.vreg]);
        }
        Ok(())
    }

    fn state(&self, site: Site, contents: &Contents) -> Result<(), String> {
        for vreg in self.function.state_values(self.function.sites[site].state) {
            let held = self.allocation.held_at(site).iter().find(|held| held.vreg == vreg);
            let place = match held {
                Some(held) if !self.allocation.always_stored(vreg) => Place::Reg(held.reg),
                _ => Place::Slot(self.allocation.slots[vreg]),
            };
            if !contents.holds(place, vreg) {
                return Err(format!("{place:?} lacks {vreg} of the frame state"));
            }
        }
        Ok(())
    }

    fn collect(&self, site: Site, contents: &mut Contents) -> Result<(), String> {
        let has_reference = |names: &Names| names.iter().any(|&name| self.function.rep(name) == Rep::Reference);
        let mut map = Vec::new();
        self.allocation.references_at(self.function, site, |place| map.push(place));
        for (index, place) in map.iter().enumerate() {
            if !contents.0.get(place).is_some_and(has_reference) || map[..index].contains(place) {
                return Err(format!("the reference map repeats {place:?}, or it holds no reference"));
            }
        }
        contents.0.retain(|place, names| !has_reference(names) || map.contains(place));
        Ok(())
    }
}
