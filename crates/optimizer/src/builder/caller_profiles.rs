//! Calls whose receivers differ from one caller to the next.
//!
//! A method's profile mixes all its callers, and those of its early days. So optimized code samples the receivers of such
//! a call wherever it is inlined, and is compiled again with what it has found.

use layout::thread::countdown_offset;

use super::invoke::Exits;
use super::{Builder, Invocation, Step};
use crate::interface::{CallerProfile, Leaf, Sampling, TypeProfile};
use crate::ir::*;

/// A call that is rarer than this, per entry to the root method, is not worth the code that samples it.
const LEAST_FREQUENCY: f32 = 0.25;
/// A call whose profile has room for all its classes needs only tests, which count for little outside loops.
const LEAST_TESTED_FREQUENCY: f32 = 4.0;
/// Light sampling asks for this frequency, and for twice as much after each call that it has taken.
const LEAST_LIGHT_FREQUENCY: f32 = 0.7;

impl Builder<'_> {
    /// Stands for the current instruction, and for the chain of calls from the root to it.
    fn place_under_callers(&self) -> u64 {
        self.scopes.iter().map(|scope| (scope.method, scope.bci)).fold(0, |hash: u64, (method, bci)| {
            (hash ^ (u64::from(method.0) << 16 | u64::from(bci))).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
        })
    }

    /// A failure says nothing about other callers, so it is held against the root's own call.
    fn caller_speculation(&self) -> Speculation {
        Speculation { method: self.scopes[0].method, bci: self.scopes[0].bci as u16, reason: Reason::CallerClass }
    }

    pub(super) fn caller_profile(&self) -> CallerProfile {
        if self.env.example().is_some() || self.env.has_failed(self.caller_speculation()) {
            return CallerProfile::None;
        }
        self.env.caller_profile(self.place_under_callers())
    }

    /// Deoptimizes once the samples are worth a new compilation.
    pub(super) fn sample_receiver(&mut self, receiver: Node, profile: &TypeProfile, sampling: Sampling) -> Step {
        let scarcity = 2f32.powi(self.sampled_calls);
        let least_frequency = match sampling {
            Sampling::Light if profile.others == 0 => LEAST_TESTED_FREQUENCY * scarcity,
            Sampling::Light => LEAST_LIGHT_FREQUENCY * scarcity,
            Sampling::Thorough => LEAST_FREQUENCY,
        };
        if self.path.frequency < least_frequency {
            return Ok(());
        }
        self.sampled_calls += 1;
        let (place, leaf) = (self.place_under_callers(), Leaf::SampleReceiver(sampling));
        self.sample_now_and_then(countdown_offset(place), leaf, Reason::CallersSampled, |builder| {
            [builder.graph.long(place as i64), builder.hub_of(receiver)]
        })
    }

    /// Speculates that the receiver has the one class that it has had under these callers.
    pub(super) fn invoke_as_sampled(
        &mut self,
        mut direct: Invocation,
        class: layout::ClassId,
        exits: &mut Exits,
    ) -> Step {
        let receiver = direct.arguments[0];
        let test = self.class_test(receiver, class);
        self.guard_for(test, self.caller_speculation())?;
        self.sampled_receivers.insert(self.graph.uncast(receiver));
        direct.arguments[0] = self.cast_to(receiver, Stamp::exactly(class));
        self.invoke_direct(direct, exits)
    }

    /// Whether the object's class is known only because of who has called.
    pub(super) fn is_particular_to_caller(&self, object: Node) -> bool {
        self.example_of(object).is_some() || self.sampled_receivers.contains(&self.graph.uncast(object))
    }
}
