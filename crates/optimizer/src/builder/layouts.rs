//! Tests for the layouts that an array of objects may have.

use layout::ClassId;
use layout::hub::flags;
use smallvec::SmallVec;

use super::expectation::Expectation;
use super::invoke::Exits;
use super::{Builder, Step, Stop};
use crate::emit::Test;
use crate::interface::TypeProfile;
use crate::ir::{Cond, Node, Op, Reason, Stamp};

/// How many special layouts one instruction tests for.
const MOST_LAYOUTS: usize = 3;
/// The share of a caller's accesses that are taken to be to ordinary arrays, where it has facades too. Those are short.
const DIRECT_SHARE: f32 = 0.2;

/// How an array keeps its elements.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    References,
    Special(ClassId),
    Unknown,
}

/// Makes an access, given the array that holds the elements. That may be a facade's storage.
type Access<'c, 'a> = &'c dyn Fn(&mut Builder<'a>, Node, Layout) -> Step<Node>;

impl<'a> Builder<'a> {
    fn is_special(&self, hub: ClassId) -> bool {
        self.env.class(hub).has(flags::SPECIAL_ARRAY)
    }

    pub fn may_be_special(&self, array: Node) -> bool {
        let stamp = self.known(array).object();
        if !self.cx.target.has_value_classes {
            return false;
        }
        let Some(class) = stamp.class else { return true };
        if stamp.exact {
            return self.is_special(class);
        }
        let Some(element) = self.env.class(class).element else { return true };
        element.class.is_some_and(|element| self.cx.may_be_value(self.cx.instance_of(element)))
    }

    /// The hubs that the array has had here. If its elements have one class and the profile has none, its usual hub.
    pub(super) fn likely_layouts(&self, array: Node) -> TypeProfile {
        let ((method, bci), stamp) = (self.place(), self.array_type(array));
        let mut profile = self.env.type_profile(method, bci).unwrap_or_default();
        profile.classes.retain(|&mut (hub, _)| self.fits(stamp, hub));
        let element = stamp.class.and_then(|class| self.env.class(class).element?.class);
        if let Some(element) = element.filter(|&element| self.cx.is_leaf(element)) {
            // What the profile has seen of other arrays says nothing of this one.
            profile.others = 0;
            if profile.classes.is_empty() {
                profile.classes.extend(self.env.array_of(element).map(|hub| (hub, 1)));
            }
        }
        profile
    }

    fn layout_of(&self, hub: ClassId) -> Layout {
        match self.env.class(hub) {
            info if info.has(flags::UNDECIDED) => Layout::Unknown,
            info if info.has(flags::SPECIAL_ARRAY) => Layout::Special(hub),
            _ => Layout::References,
        }
    }

    fn access_here(&mut self, array: Node, layout: Layout, exits: &mut Exits, access: Access<'_, 'a>) -> Step {
        let path = self.suspend();
        self.run_arm(Some(path), exits, |builder| access(builder, array, layout))
    }

    /// Makes the access where the array's hub, which is `found`, is `hub`. Parsing goes on where it is not.
    fn access_if(
        &mut self,
        [array, found]: [Node; 2],
        (hub, share): (ClassId, f32),
        exits: &mut Exits,
        access: Access<'_, 'a>,
    ) -> Step {
        let test = Test(Cond::Eq, found, self.graph.hub(hub));
        let [matched, other] = self.split(test, share);
        self.run_arm(matched, exits, |builder| {
            let array = builder.cast_to(array, Stamp::exactly(hub));
            access(builder, array, builder.layout_of(hub))
        })?;
        self.resume(other.ok_or(Stop::Ended)?);
        Ok(())
    }

    /// Runs `access` for each layout that the array may have.
    pub(super) fn by_layout(
        &mut self,
        array: Node,
        expectation: Option<&Expectation>,
        exits: &mut Exits,
        access: Access<'_, 'a>,
    ) -> Step {
        let exact = self.known(array).object().exact_class();
        let is_facade = exact.is_some_and(|hub| self.env.class(hub).has(flags::FACADE));
        if let Some(hub) = exact.filter(|_| !is_facade) {
            return self.access_here(array, self.layout_of(hub), exits, access);
        }
        if let Some(expectation) = expectation {
            return self.by_expected_layout(array, expectation, exits, access);
        }
        let profile = self.likely_layouts(array);
        let may_be_facade = is_facade
            || profile.classes.iter().any(|&(hub, _)| self.is_storage(hub))
            || profile.others > 0 && !self.may_speculate(Reason::ValueObject);
        if let Some(hub) = profile.only_class().filter(|_| !may_be_facade)
            && self.may_speculate(Reason::TypeProfile)
        {
            let array = self.guard_class(array, hub, Reason::TypeProfile)?;
            return self.access_here(array, self.layout_of(hub), exits, access);
        }
        let elements = if may_be_facade { self.storage_or_array(array)? } else { array };
        self.by_profiled_layout(elements, &profile, exits, access)
    }

    fn by_expected_layout(
        &mut self,
        array: Node,
        expected: &Expectation,
        exits: &mut Exits,
        access: Access<'_, 'a>,
    ) -> Step {
        let hub = if expected.may_be_undecided { self.present_hub(array) } else { self.hub_of(array) };
        if expected.stored.is_empty() {
            return self.by_one_of(array, &expected.direct, expected, exits, access);
        }
        for &direct in &expected.direct {
            self.access_if([array, hub], (direct, DIRECT_SHARE / expected.direct.len() as f32), exits, access)?;
        }
        let is_facade = self.has_flag(hub, flags::FACADE);
        let anchor = if expected.may_be_undecided {
            let [facade, other] = self.split(is_facade, 0.999);
            self.run_arm(other, exits, |builder| {
                // A place that has come to make arrays of pointers must not leave all their stores to the runtime.
                let is_undecided = builder.has_flag(hub, flags::UNDECIDED);
                builder.guard_for(is_undecided, expected.speculation)?;
                access(builder, array, Layout::Unknown)
            })?;
            self.resume(facade.ok_or(Stop::Ended)?);
            self.effect(Op::Anchor, &[])
        } else {
            self.guard_for(is_facade, expected.speculation)?
        };
        let storage = self.storage_of(array, anchor)?;
        self.by_one_of(storage, &expected.stored, expected, exits, access)
    }

    /// Speculates that the array has one of the hubs.
    fn by_one_of(
        &mut self,
        array: Node,
        hubs: &[ClassId],
        expected: &Expectation,
        exits: &mut Exits,
        access: Access<'_, 'a>,
    ) -> Step {
        let (found, (&last, others)) = (self.hub_of(array), hubs.split_last().expect("a hub"));
        others.iter().try_for_each(|&hub| self.access_if([array, found], (hub, 0.5), exits, access))?;
        let test = self.class_test(array, last);
        self.guard_for(test, expected.speculation)?;
        let array = self.cast_to(array, Stamp::exactly(last));
        self.access_here(array, self.layout_of(last), exits, access)
    }

    fn by_profiled_layout(
        &mut self,
        array: Node,
        profile: &TypeProfile,
        exits: &mut Exits,
        access: Access<'_, 'a>,
    ) -> Step {
        let (found, mut remaining) = (self.hub_of(array), profile.total());
        let special: SmallVec<[_; 4]> =
            profile.classes.iter().copied().filter(|seen| self.is_special(seen.0)).collect();
        for &(hub, count) in special.iter().take(MOST_LAYOUTS) {
            self.access_if(
                [array, found],
                (hub, (count as f32 / remaining.max(1.0)).clamp(0.01, 0.99)),
                exits,
                access,
            )?;
            remaining -= count as f32;
        }
        let is_plain = self.has_flag(found, flags::SPECIAL_ARRAY).negated();
        // Where some arrays are special, those that the profile had no room for may well be too.
        let has_tested_all = special.len() <= MOST_LAYOUTS && (special.is_empty() || profile.others == 0);
        if has_tested_all && self.may_speculate(Reason::ValueObject) {
            self.guard(is_plain, Reason::ValueObject)?;
        } else {
            let [plain, other] = self.split(is_plain, 0.95);
            self.run_arm(other, exits, |builder| {
                builder.watch_other_layouts()?;
                access(builder, array, Layout::Unknown)
            })?;
            self.resume(plain.ok_or(Stop::Ended)?);
        }
        self.access_here(array, Layout::References, exits, access)
    }
}
