//! Virtual and interface calls: made direct by types, the class hierarchy or the profile, or else looked up in the hub.

use layout::{ClassId, hub, secondary};
use smallvec::SmallVec;

use super::invoke::Exits;
use super::{Builder, Invocation, Signature, Step, Stop, finished, refusals};
use crate::emit::Test;
use crate::interface::{CallerProfile, Dispatch, TypeProfile};
use crate::ir::*;

/// A class gets a test of its own only if it has this share of the receivers that earlier tests leave over.
const LEAST_SHARE: f32 = 0.3;
/// Below this frequency, a call gets no more than one test.
const POLYMORPHIC_FREQUENCY: f32 = 0.02;
/// A call in a busy loop tests for each class of its receiver's type, if there are only so many and their methods are short.
const MOST_IN_FAMILY: usize = 6;
const FAMILY_FREQUENCY: f32 = 50.0;
const FAMILY_METHOD_BYTES: usize = 100;
const USUAL_KEYS: [&str; 2] = ["java/lang/Integer", "java/lang/Long"];
const KEY_FREQUENCY: f32 = 10.0;

impl Builder<'_> {
    pub(super) fn invoke_virtual(
        &mut self,
        invocation: Invocation,
        dispatch: Dispatch,
        receiver_check: Option<ClassId>,
        exits: &mut Exits,
    ) -> Step {
        let stamp = self.graph.stamp(invocation.arguments[0]).object();
        if let Some(class) = stamp.exact_class() {
            let Some(target) = self.target_for(class, invocation.method, receiver_check) else {
                return self.deoptimize(Reason::Unhandled);
            };
            return self.invoke_direct(Invocation { method: target, ..invocation }, exits);
        }
        if let Some(target) = self.unique_target(stamp, invocation.method, receiver_check) {
            return self.invoke_direct(Invocation { method: target, ..invocation }, exits);
        }
        let mut profile = self.likely_receivers(&invocation, receiver_check);
        let is_settled = profile.only_class().is_some() && self.may_speculate(Reason::TypeProfile);
        match (!is_settled).then(|| self.caller_profile()) {
            Some(CallerProfile::Wanted(sampling)) => {
                self.sample_receiver(invocation.arguments[0], &profile, sampling)?
            }
            Some(CallerProfile::Sampled(sampled)) => {
                let class = sampled.only_class().filter(|&class| self.fits(stamp, class));
                let method = class.and_then(|class| self.target_for(class, invocation.method, receiver_check));
                if let Some((class, method)) = class.zip(method) {
                    return self.invoke_as_sampled(Invocation { method, ..invocation }, class, exits);
                }
                // Samples may miss a class, so they replace only a profile that rules none out.
                if profile.others > 0 {
                    profile = TypeProfile { others: sampled.others.max(1), ..sampled };
                }
            }
            Some(CallerProfile::None) | None => {}
        }
        self.open_calls += u32::from(!is_settled);
        let is_covered = self.invoke_by_profile(&invocation, profile, receiver_check, exits)?;
        if !is_covered {
            self.invoke_on_usual_keys(&invocation, exits)?;
            let result = self.call_through_hub(invocation, dispatch, receiver_check)?;
            exits.push((self.suspend(), result));
        }
        Ok(())
    }

    /// What the call runs on an instance of `class`; `None` if it would throw.
    fn target_for(&self, class: ClassId, method: MethodId, receiver_check: Option<ClassId>) -> Option<MethodId> {
        let mut needed = receiver_check.into_iter().chain([self.env.method(method).holder]);
        if needed.all(|needed| self.env.is_subtype(class, needed)) { self.env.select(class, method) } else { None }
    }

    /// The one method that the classes which are loaded so far leave possible.
    fn unique_target(&self, stamp: ObjectStamp, method: MethodId, receiver_check: Option<ClassId>) -> Option<MethodId> {
        let holder = self.env.method(method).holder;
        let class = stamp.class.filter(|&class| self.env.is_subtype(class, holder)).unwrap_or(holder);
        // A class's methods have been verified to get the right receiver; an interface's have not.
        if self.cx.is_interface(class) || receiver_check.is_some_and(|interface| !self.env.is_subtype(class, interface))
        {
            return None;
        }
        self.env.assume_unique_target(class, method)
    }

    /// The classes that the receiver has had. Without any, the only class that implements the interface stands in.
    fn likely_receivers(&self, invocation: &Invocation, receiver_check: Option<ClassId>) -> TypeProfile {
        let mut profile = self.profile_of(invocation.arguments[0]).unwrap_or_default();
        let declared = receiver_check.unwrap_or(self.env.method(invocation.method).holder);
        let is_empty = profile.classes.is_empty() && profile.others == 0;
        if is_empty && self.may_speculate(Reason::TypeProfile) && self.cx.is_interface(declared) {
            profile.classes.extend(self.env.assume_unique_class(declared).map(|class| (class, 1)));
        }
        profile
    }

    /// Adds the classes that the profile had no room for, if they are worth a test each. Says whether they are.
    fn complete_family(&self, profile: &mut TypeProfile, method: MethodId, receiver_check: Option<ClassId>) -> bool {
        if (profile.others as f32) < profile.total() / 10.0 || self.path.frequency < FAMILY_FREQUENCY {
            return false;
        }
        let mut family =
            self.env.few_subclasses(receiver_check.unwrap_or(self.env.method(method).holder), MOST_IN_FAMILY);
        let is_short = |&class: &ClassId| {
            let code = self.target_for(class, method, receiver_check).and_then(|target| self.env.method(target).code);
            code.is_some_and(|code| code.bytecode.len() <= FAMILY_METHOD_BYTES)
        };
        let are_short = family.iter().all(is_short);
        family.retain(|&class| are_short && profile.classes.iter().all(|seen| seen.0 != class));
        let Some(each) = profile.others.checked_div(family.len() as u32) else { return false };
        profile.classes.extend(family.into_iter().map(|class| (class, each)));
        // Classes that are loaded later must still be called.
        profile.others = 1;
        true
    }

    /// Tests for the frequent classes, and calls their methods directly. Says whether a guard has ruled out all others;
    /// if not, the current path is theirs.
    fn invoke_by_profile(
        &mut self,
        invocation: &Invocation,
        mut profile: TypeProfile,
        receiver_check: Option<ClassId>,
        exits: &mut Exits,
    ) -> Step<bool> {
        let receiver = invocation.arguments[0];
        let is_family = self.complete_family(&mut profile, invocation.method, receiver_check);
        let with_target = |&(class, count): &(ClassId, u32)| {
            Some((class, count as f32, self.target_for(class, invocation.method, receiver_check)?))
        };
        let targets: SmallVec<[(ClassId, f32, MethodId); 4]> = profile.classes.iter().filter_map(with_target).collect();
        let has_all_targets = profile.others == 0 && targets.len() == profile.classes.len();
        let may_guard = has_all_targets && self.may_speculate(Reason::TypeProfile);
        let is_bimorphic = may_guard && targets.len() == 2;
        let is_cold = self.path.frequency < POLYMORPHIC_FREQUENCY;
        let mut remaining = profile.total();
        for (index, &(class, count, target)) in targets.iter().enumerate() {
            let mut direct = Invocation { method: target, ..invocation.clone() };
            if may_guard && index + 1 == targets.len() {
                direct.arguments[0] = self.guard_class(receiver, class, Reason::TypeProfile)?;
                self.invoke_direct(direct, exits)?;
                return Ok(true);
            }
            let share = count / remaining.max(1.0);
            let is_frequent = is_family || !is_cold && share >= LEAST_SHARE;
            if !is_frequent || !is_bimorphic && !self.is_worth_a_test(target, share) {
                break;
            }
            remaining -= count;
            self.invoke_if_instance(direct, class, share, exits)?;
        }
        Ok(false)
    }

    /// Makes the direct call if the receiver has this class. The current path is then that of the others.
    fn invoke_if_instance(&mut self, mut direct: Invocation, class: ClassId, share: f32, exits: &mut Exits) -> Step {
        let test = self.class_test(direct.arguments[0], class);
        let [matched, other] = self.split(test, share.min(0.999));
        if let Some(matched) = matched {
            self.resume(matched);
            direct.arguments[0] = self.cast_to(direct.arguments[0], Stamp::exactly(class));
            finished(self.invoke_direct(direct, exits))?;
        }
        self.resume(other.ok_or(Stop::Ended)?);
        Ok(())
    }

    /// The classes that are worth a test here, whatever the profile says, where keys are hashed or compared.
    pub(super) fn usual_keys(&self) -> SmallVec<[ClassId; 2]> {
        let names = if self.path.frequency >= KEY_FREQUENCY { &USUAL_KEYS[..] } else { &[] };
        names.iter().filter_map(|name| self.env.boot_class(name)).collect()
    }

    /// The profiles of `hashCode` and `equals` in the library's maps are full before `main` runs, so they say nothing of a
    /// program's keys. Boxed numbers are usual ones, and their methods take much less time than a call.
    fn invoke_on_usual_keys(&mut self, invocation: &Invocation, exits: &mut Exits) -> Step {
        let Signature { class, name, .. } = Signature::of(self.env, invocation.method);
        let is_about_key = class == b"java/lang/Object" && matches!(name, b"hashCode" | b"equals");
        if !is_about_key {
            return Ok(());
        }
        for class in self.usual_keys() {
            if let Some(method) = self.env.select(class, invocation.method) {
                self.invoke_if_instance(Invocation { method, ..invocation.clone() }, class, LEAST_SHARE, exits)?;
            }
        }
        Ok(())
    }

    fn call_through_hub(
        &mut self,
        mut invocation: Invocation,
        dispatch: Dispatch,
        receiver_check: Option<ClassId>,
    ) -> Step<Node> {
        let (receiver, holder) = (invocation.arguments[0], self.env.method(invocation.method).holder);
        if let Some(interface) = receiver_check.filter(|&interface| interface != holder) {
            self.check_receiver(receiver, interface)?;
        }
        let hub = self.hub_of(receiver);
        let cell = match dispatch {
            Dispatch::Virtual(index) => self.load_fixed(Access::U32, hub, hub::vtable_offset(index)),
            Dispatch::Interface(index) => {
                let interface = self.graph.hub(holder);
                let is_known = self.cx.is_instance(self.graph.stamp(receiver).object(), holder) == Some(true);
                let methods = self.interface_methods(hub, interface, is_known)?;
                self.load_fixed(Access::U32, methods, 4 * index)
            }
            Dispatch::Direct => unreachable!("a direct call needs no dispatch"),
        };
        self.call_because(invocation.method, refusals::MANY_RECEIVERS, |builder| {
            if let Some(result) = builder.call_lending(&invocation, Some(cell))? {
                return Ok(result);
            }
            invocation.arguments.push(cell);
            builder.emit_call(&invocation, CallTarget::Cell, &invocation.arguments)
        })
    }

    /// The table of the cells of an interface's methods in the class of `hub`.
    pub(super) fn interface_methods(&mut self, hub: Node, interface: Node, is_known: bool) -> Step<Node> {
        let (table, offset) = self.secondary_entry(hub, interface);
        let found = self.value(Op::Load(Mem::immutable(Access::U32, 0)), Kind::Long, &[table, offset]);
        let anchor =
            if is_known { Node::NONE } else { self.guard(Test(Cond::Eq, found, interface), Reason::Unhandled)? };
        let methods = Op::Load(Mem::immutable(Access::U32, secondary::METHODS_OFFSET));
        let methods = self.value(methods, Kind::Long, &[table, offset]);
        Ok(self.cast(methods, anchor, Stamp::Any))
    }
}
