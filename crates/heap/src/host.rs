//! What the collector asks of the runtime.

use layout::{ObjectAddress, Strength};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootSet {
    /// At least the roots that hold young objects.
    Young,
    /// All but the *dependent* roots, which count only while some other object is alive.
    Independent,
    All,
}

/// Says whether a reference holds its referent like any field: a soft one that is still wanted, or a final one that has
/// been enqueued already. The reference's header may not be readable, and the program may be running.
pub type ReferenceRule = Box<dyn Fn(ObjectAddress, Strength) -> bool + Send + Sync>;

/// Roots are full addresses, and may be zero.
///
/// # Safety
/// While a collection runs, no other thread may touch the heap, and every pointer to an object that will be used
/// afterwards must be offered for updating.
pub unsafe trait Host: Sync {
    fn visit_roots(&self, set: RootSet, visit: &mut dyn FnMut(*mut usize));

    /// The dependent roots whose owners are now known to be alive, and that have not been taken since the last
    /// visit of the independent ones.
    fn take_dependent_roots(&self, is_alive: &dyn Fn(ObjectAddress) -> bool) -> Vec<*mut usize>;

    /// Forgets the dependent roots that were never taken. Their objects may be gone.
    fn drop_dependent_roots(&self);

    /// Offers the roots that do not keep their objects alive. `visit` updates or clears each.
    /// Unless `full` is set, those that hold no young object may be left out.
    fn visit_weak_roots(&self, full: bool, visit: &mut dyn FnMut(*mut usize));

    fn reference_rule(&self) -> ReferenceRule;

    /// Receives a reference whose referent has become unreachable. Only a final reference still has it.
    fn enqueue(&self, reference: ObjectAddress, strength: Strength);

    /// Whether `id` names a hub. Only the verifier asks.
    fn is_class_id(&self, id: u32) -> bool;

    /// Names a class in the verifier's messages.
    fn describe_class(&self, id: u32) -> String;
}
