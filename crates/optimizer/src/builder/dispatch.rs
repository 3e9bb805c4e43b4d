//! Virtual and interface calls: made direct by types, the class hierarchy or the profile, or else looked up in the hub.

use layout::{ClassId, hub, secondary};
use smallvec::SmallVec;

use super::invoke::Exits;
use super::{Builder, Invocation, Step, Stop, finished, refusals};
use crate::emit::Test;
use crate::interface::Dispatch;
use crate::ir::*;

/// A class gets a test of its own only if it has this share of the receivers that earlier tests leave over.
const LEAST_SHARE: f32 = 0.3;
/// Below this frequency, a call gets no more than one test.
const POLYMORPHIC_FREQUENCY: f32 = 0.02;

impl Builder<'_> {
    pub(super) fn invoke_virtual(
        &mut self,
        mut invocation: Invocation,
        dispatch: Dispatch,
        receiver_check: Option<ClassId>,
        exits: &mut Exits,
    ) -> Step {
        let (receiver, method) = (invocation.arguments[0], invocation.method);
        let stamp = self.graph.stamp(receiver).object();
        let holder = self.env.method(method).holder;
        let env = self.env;
        let select = |class: ClassId| {
            let is_receiver = receiver_check.into_iter().chain([holder]).all(|needed| env.is_subtype(class, needed));
            is_receiver.then(|| env.select(class, method))?
        };
        if let (Some(class), true) = (stamp.class, stamp.exact) {
            let Some(target) = select(class) else { return self.deoptimize(Reason::Unhandled) };
            return self.invoke_direct(Invocation { method: target, ..invocation }, exits);
        }

        // A class's methods have been verified to get the right receiver; an interface's have not.
        let known_class = stamp.class.filter(|&class| env.is_subtype(class, holder)).unwrap_or(holder);
        if !self.cx.is_interface(known_class)
            && receiver_check.is_none_or(|interface| env.is_subtype(known_class, interface))
            && let Some(target) = env.assume_unique_target(known_class, method)
        {
            return self.invoke_direct(Invocation { method: target, ..invocation }, exits);
        }

        let mut profile = self.profile_of(receiver).unwrap_or_default();
        if profile.classes.is_empty() && profile.others == 0 && self.may_speculate(Reason::TypeProfile) {
            let interface = receiver_check.unwrap_or(holder);
            let only = self.cx.is_interface(interface).then(|| env.assume_unique_class(interface)).flatten();
            profile.classes.extend(only.map(|class| (class, 1)));
        }
        let mut remaining = profile.classes.iter().map(|&(_, count)| count as f32).sum::<f32>() + profile.others as f32;
        let targets: SmallVec<[(ClassId, f32, MethodId); 4]> =
            profile.classes.iter().filter_map(|&(class, count)| Some((class, count as f32, select(class)?))).collect();
        let is_complete =
            profile.others == 0 && targets.len() == profile.classes.len() && self.may_speculate(Reason::TypeProfile);
        let is_cold = self.path.frequency < POLYMORPHIC_FREQUENCY;
        for (index, &(class, count, target)) in targets.iter().enumerate() {
            let mut direct = Invocation { method: target, ..invocation.clone() };
            if is_complete && index + 1 == targets.len() {
                direct.arguments[0] = self.guard_class(receiver, class, Reason::TypeProfile)?;
                return self.invoke_direct(direct, exits);
            }
            let share = count / remaining.max(1.0);
            if is_cold
                || share < LEAST_SHARE
                || !(is_complete && targets.len() == 2 || self.is_worth_a_test(target, share))
            {
                break;
            }
            remaining -= count;
            let test = self.class_test(receiver, class);
            let [matched, other] = self.split(test, share.min(0.999));
            if let Some(matched) = matched {
                self.resume(matched);
                direct.arguments[0] = self.cast_to(receiver, Stamp::exactly(class));
                finished(self.invoke_direct(direct, exits))?;
            }
            self.resume(other.ok_or(Stop::Ended)?);
        }

        if let Some(interface) = receiver_check.filter(|&interface| interface != holder) {
            self.check_receiver(receiver, interface)?;
        }
        let hub = self.hub_of(receiver);
        let cell = match dispatch {
            Dispatch::Virtual(index) => self.load_fixed(Access::U32, hub, hub::vtable_offset(index)),
            Dispatch::Interface(index) => {
                let interface = self.graph.hub(holder);
                let is_known = self.cx.is_instance(stamp, holder) == Some(true);
                let methods = self.interface_methods(hub, interface, is_known)?;
                self.load_fixed(Access::U32, methods, 4 * index)
            }
            Dispatch::Direct => unreachable!("a direct call needs no dispatch"),
        };
        let result = self.call_because(method, refusals::MANY_RECEIVERS, |builder| {
            if let Some(result) = builder.call_lending(&invocation, Some(cell))? {
                return Ok(result);
            }
            invocation.arguments.push(cell);
            builder.emit_call(&invocation, CallTarget::Cell, &invocation.arguments)
        })?;
        exits.push((self.suspend(), result));
        Ok(())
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
