//! What optimized code assumes about the class hierarchy and call sites, and finding the code that a change breaks.
//!
//! Whoever makes a change publishes it first, and then looks for dependent code under `REGISTRY`'s lock. Installation
//! checks and registers its assumptions under the same lock. So either the change finds the code, or the check finds the
//! change. Broken code stays registered until its frames are dealt with, so that a second change waits for that too.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::code::Optimized;
use super::hierarchy::Claim;
use super::invalidation::invalidate;
use crate::{Class, Handle, Thread, field_offset, sync};

/// A call site that has broken code this often is no longer taken for a constant.
const CALL_SITE_CHANGE_LIMIT: u32 = 10;

#[derive(Clone, Copy)]
pub(super) enum Assumption {
    Hierarchy(&'static Class, Claim),
    /// The handles are the compiler thread's.
    CallSiteTarget {
        site: Handle,
        target: Handle,
    },
}

#[derive(Default)]
struct Registry {
    by_class: HashMap<&'static Class, Vec<(Claim, &'static Optimized)>>,
    /// By identity hash. Two sites that share one only cause needless invalidations.
    by_call_site: HashMap<i32, CallSiteDependents>,
}

#[derive(Default)]
struct CallSiteDependents {
    code: Vec<&'static Optimized>,
    changes: u32,
}

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

pub(super) fn call_site_target_offset() -> u32 {
    field_offset!("java/lang/invoke/CallSite", "target")
}

pub(super) fn call_site_is_restless(t: &mut Thread, site: Handle) -> bool {
    let hash = sync::identity_hash(t, site);
    REGISTRY.lock().by_call_site.get(&hash).is_some_and(|dependents| dependents.changes >= CALL_SITE_CHANGE_LIMIT)
}

/// If all `assumptions` still hold, registers `code` as depending on them and publishes it.
pub(super) fn publish_if_valid(t: &mut Thread, assumptions: &[Assumption], code: &'static Optimized) -> bool {
    let sites = assumptions.iter().filter_map(|assumption| match *assumption {
        Assumption::CallSiteTarget { site, .. } => Some(sync::identity_hash(t, site)),
        Assumption::Hierarchy(..) => None,
    });
    let sites: Vec<i32> = sites.collect();

    let mut registry = REGISTRY.lock();
    let holds = |assumption: &Assumption| match *assumption {
        Assumption::Hierarchy(root, claim) => claim.holds_under(root),
        Assumption::CallSiteTarget { site, target } => {
            t.get_ref(site, call_site_target_offset()).is_some_and(|current| current.is_same(target))
        }
    };
    if !assumptions.iter().all(holds) {
        return false;
    }
    for &assumption in assumptions {
        if let Assumption::Hierarchy(root, claim) = assumption {
            registry.by_class.entry(root).or_default().push((claim, code));
        }
        if let Assumption::Hierarchy(class, Claim::HasMaskKey(key)) = assumption {
            code.mask_keys.lock().push((class, key));
        }
    }
    for hash in sites {
        registry.by_call_site.entry(hash).or_default().code.push(code);
    }
    code.publish();
    true
}

/// Invalidates the code that a new class proves wrong. The class has joined the hierarchy, and has no instance yet.
pub fn class_loaded(t: &mut Thread, class: &'static Class) {
    if class.is_instantiable() {
        class_changed(t, class, format_args!("{class} was linked"));
    }
}

/// Invalidates the code whose claims `class` does not meet.
pub fn class_changed(t: &mut Thread, class: &'static Class, reason: std::fmt::Arguments) {
    let mut broken = Vec::new();
    let mut registry = REGISTRY.lock();
    for supertype in class.ancestry().chain(class.all_interfaces()) {
        if let Some(dependents) = registry.by_class.get_mut(supertype) {
            dependents.retain(|(_, code)| !code.is_dead());
            broken.extend(dependents.iter().filter(|(claim, _)| !claim.admits(class)).map(|(_, code)| code));
        }
    }
    drop(registry);
    invalidate(t, &broken, reason);
}

/// Invalidates the code that took a call site's earlier target for a constant. The new target has been stored.
pub fn call_site_changed(t: &mut Thread, site: Handle) {
    let hash = sync::identity_hash(t, site);
    let broken = REGISTRY.lock().by_call_site.get_mut(&hash).map_or_else(Vec::new, |dependents| {
        dependents.code.retain(|code| !code.is_dead());
        dependents.changes += u32::from(!dependents.code.is_empty());
        dependents.code.clone()
    });
    invalidate(t, &broken, format_args!("a call site changed"));
}

pub(super) fn forget(is_freed: impl Fn(&Optimized) -> bool) {
    let Registry { by_class, by_call_site } = &mut *REGISTRY.lock();
    by_class.retain(|_, dependents| {
        dependents.retain(|(_, code)| !is_freed(code));
        !dependents.is_empty()
    });
    by_call_site.retain(|_, dependents| {
        dependents.code.retain(|code| !is_freed(code));
        !dependents.code.is_empty() || dependents.changes > 0
    });
}
