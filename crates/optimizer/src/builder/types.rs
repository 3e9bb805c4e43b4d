//! Casts and `instanceof`.

use layout::ClassId;

use super::{Builder, Path, Step, finished};
use crate::emit::Test;
use crate::interface::TypeProfile;
use crate::ir::*;

impl Builder<'_> {
    /// Whether an object with this stamp can have this hub.
    pub(super) fn fits(&self, stamp: ObjectStamp, hub: ClassId) -> bool {
        stamp.class.is_none_or(|class| if stamp.exact { class == hub } else { self.env.is_subtype(hub, class) })
    }

    /// Whether an object that is cast to not null has this very hub.
    pub fn class_test(&mut self, object: Node, class: ClassId) -> Test {
        Test(Cond::Eq, self.hub_of(object), self.graph.hub(class))
    }

    /// Guards the hub of an object that is cast to not null, and gives the object cast to it.
    pub fn guard_class(&mut self, object: Node, class: ClassId, reason: Reason) -> Step<Node> {
        let test = self.class_test(object, class);
        self.guard(test, reason)?;
        Ok(self.cast_to(object, Stamp::exactly(class)))
    }

    /// An object that has been tested to have `stamp`, cast to all that is known of it.
    pub fn cast_to(&mut self, object: Node, stamp: Stamp) -> Node {
        let object = self.witness(object);
        self.cast_here(object, stamp)
    }

    /// The current instruction's profile, without the classes that `object` cannot have here.
    pub(super) fn profile_of(&self, object: Node) -> Option<TypeProfile> {
        let (method, bci) = self.place();
        let mut profile = self.env.type_profile(method, bci)?;
        let stamp = self.known(object).object();
        profile.classes.retain(|&mut (class, _)| self.fits(stamp, class));
        Some(profile)
    }

    /// Speculates on what the profile has seen, if that is no null, and perhaps only one class.
    fn follow_profile(&mut self, object: Node) -> Step {
        let Some(profile) = self.profile_of(object).filter(|profile| !profile.classes.is_empty()) else {
            return Ok(());
        };
        if !profile.null_seen && self.may_speculate(Reason::NullProfile) {
            self.guard(Test::is_null(object).negated(), Reason::NullProfile)?;
        }
        if let Some(class) = profile.only_class()
            && self.known(object).object().non_null
            && self.may_speculate(Reason::TypeProfile)
        {
            let object = self.cast_non_null(object);
            self.guard_class(object, class, Reason::TypeProfile)?;
        }
        Ok(())
    }

    /// The class that a type check names; `None` if it is unresolved, and the object has been guarded to be null.
    fn checked_class(&mut self, object: Node, index: u16) -> Step<Option<ClassId>> {
        let class = self.env.class_at(self.scope().method, index);
        if class.is_none() {
            self.guard(Test::is_null(object), Reason::Unresolved)?;
        }
        Ok(class)
    }

    pub(super) fn parse_check_cast(&mut self, index: u16) -> Step<Node> {
        let object = self.peek(1);
        let result = match self.checked_class(object, index)? {
            Some(class) => self.check_cast(object, class)?,
            None => Node::NULL,
        };
        self.pop(1);
        Ok(result)
    }

    /// Speculates on the two classes that a cast to an interface has seen. Comparing hubs beats a hash lookup.
    fn guard_two_classes(&mut self, object: Node, interface: ClassId) -> Step<Option<Node>> {
        let profile = self.profile_of(object).unwrap_or_default();
        let [(first, _), (second, _)] = profile.classes[..] else { return Ok(None) };
        let is_safe = profile.others == 0
            && self.cx.is_interface(interface)
            && [first, second].into_iter().all(|class| self.env.is_subtype(class, interface))
            && self.known(object).object().non_null
            && self.may_speculate(Reason::TypeProfile);
        if !is_safe {
            return Ok(None);
        }
        let object = self.cast_non_null(object);
        let (hub, first, second) = (self.hub_of(object), self.graph.hub(first), self.graph.hub(second));
        let unless_first = self.select(Test(Cond::Eq, hub, first), second, hub);
        self.guard(Test(Cond::Eq, unless_first, second), Reason::TypeProfile).map(Some)
    }

    fn check_cast(&mut self, object: Node, class: ClassId) -> Step<Node> {
        if self.cx.is_instance(self.known(object).object(), class) == Some(true) {
            return Ok(self.witness(object));
        }
        self.follow_profile(object)?;
        let stamp = Stamp::Object(self.cx.instance_of(class));
        if let Some(guard) = self.guard_two_classes(object, class)? {
            self.learn(object, stamp, guard);
            return Ok(self.cast_to(object, stamp));
        }
        let check = |builder: &mut Self| {
            let object = builder.cast_non_null(object);
            let (test, hub) = (builder.instance_test(object, class), builder.graph.hub(class));
            builder.check(test, Reason::ClassCast, RuntimeCall::NewClassCastException, &[object, hub])?;
            Ok(Node::NONE)
        };
        match self.decide(Test::is_null(object)) {
            Some(true) => return Ok(Node::NULL),
            Some(false) => check(self).map(drop)?,
            None => {
                self.choose(Test::is_null(object), 0.1, |_| Ok(Node::NONE), check)?;
                let anchor = self.effect(Op::Anchor, &[]);
                self.learn(object, stamp, anchor);
            }
        }
        Ok(self.cast_to(object, stamp))
    }

    pub(super) fn parse_instance_of(&mut self, index: u16) -> Step {
        let (object, mut exits) = (self.peek(1), Vec::new());
        match self.checked_class(object, index)? {
            Some(class) => finished(self.instance_of(object, class, &mut exits))?,
            None => exits.push((self.suspend(), Node::ZERO)),
        }
        self.finish_with(1, exits)
    }

    fn instance_of(&mut self, object: Node, class: ClassId, exits: &mut Vec<(Path, Node)>) -> Step {
        let mut result = Node::ZERO;
        let is_instance = self.cx.is_instance(self.known(object).object(), class);
        if is_instance != Some(false) {
            if is_instance.is_none() {
                self.follow_profile(object)?;
            }
            self.exit_if(Test::is_null(object), 0.1, Node::ZERO, exits)?;
            let object = self.cast_non_null(object);
            let test = self.instance_test(object, class);
            result = self.truth(test);
        }
        exits.push((self.suspend(), result));
        Ok(())
    }
}
