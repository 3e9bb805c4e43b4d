//! What optimized code assumes about the class hierarchy, call sites and the bodies that it inlines, and finding the
//! code that a change breaks.
//!
//! Whoever makes a change publishes it first, and then looks for dependent code under the registry's lock. Installation
//! checks and registers its assumptions under the same lock. So either the change finds the code, or the check finds
//! the change. Broken code stays registered until its frames are dealt with, so that a second change waits for that
//! too. Bodies change only at a safepoint, and rarely, so there is no table for them: each piece of code lists its own.

use runtime::debugging;

use hashbrown::HashMap;
use model::{Class, Link, field_offset};
use runtime::{Handle, Thread, sync};

use crate::code::Optimized;
use crate::hierarchy::Claim;
use crate::{JIT, installation};

/// A call site that has broken code this often is no longer taken for a constant.
const CALL_SITE_CHANGE_LIMIT: u32 = 10;

#[derive(Clone, Copy)]
pub(crate) enum Assumption<'s> {
    Hierarchy(&'s Class, Claim),
    /// The handles are the compiler thread's.
    CallSiteTarget {
        site: Handle<'s>,
        target: Handle<'s>,
    },
}

#[derive(Default)]
pub(crate) struct Registry {
    by_class: HashMap<Link<Class>, Vec<(Claim, Link<Optimized>)>>,
    /// By identity hash. Two sites that share one only cause needless invalidations.
    by_call_site: HashMap<i32, CallSiteDependents>,
}

#[derive(Default)]
struct CallSiteDependents {
    code: Vec<Link<Optimized>>,
    changes: u32,
}

pub(crate) fn call_site_target_offset() -> u32 {
    field_offset!("java/lang/invoke/CallSite", "target")
}

pub(crate) fn call_site_is_restless(t: &Thread, site: Handle) -> bool {
    let hash = sync::identity_hash(t, t.raw(site));
    JIT.dependents.lock().by_call_site.get(&hash).is_some_and(|dependents| dependents.changes >= CALL_SITE_CHANGE_LIMIT)
}

/// If all `assumptions` still hold, registers `code` as depending on them and publishes it.
pub(crate) fn publish_if_valid(t: &Thread, assumptions: &[Assumption], code: &Optimized) -> bool {
    let sites = assumptions.iter().filter_map(|assumption| match *assumption {
        Assumption::CallSiteTarget { site, .. } => Some(sync::identity_hash(t, t.raw(site))),
        Assumption::Hierarchy(..) => None,
    });
    let sites: Vec<i32> = sites.collect();

    let mut registry = JIT.dependents.lock();
    let holds = |assumption: &Assumption| match *assumption {
        Assumption::Hierarchy(root, claim) => claim.holds_under(root, t.no_unloading()),
        Assumption::CallSiteTarget { site, target } => {
            t.get_ref(site, call_site_target_offset()).is_some_and(|current| current.is_same(target))
        }
    };
    if !assumptions.iter().all(holds) || is_overtaken(code) {
        return false;
    }
    for &assumption in assumptions {
        if let Assumption::Hierarchy(root, claim) = assumption {
            registry.by_class.entry(link(root)).or_default().push((claim, code.link()));
        }
        if let Assumption::Hierarchy(class, Claim::HasMaskKey(key)) = assumption {
            code.mask_keys.lock().push((link(class), key));
        }
    }
    for hash in sites {
        registry.by_call_site.entry(hash).or_default().code.push(code.link());
    }
    installation::publish(code);
    true
}

/// The code whose claims `class` does not meet.
pub(crate) fn broken_by_class(class: &Class) -> Vec<Link<Optimized>> {
    let mut broken = Vec::new();
    let mut registry = JIT.dependents.lock();
    for supertype in class.ancestry().chain(class.all_interfaces()) {
        if let Some(dependents) = registry.by_class.get_mut(&link(supertype)) {
            dependents.retain(|(_, code)| !code.state().is_dead());
            broken.extend(dependents.iter().filter(|(claim, _)| !claim.admits(class)).map(|(_, code)| code));
        }
    }
    broken
}

/// The code that took a call site's earlier target for a constant. The new target has been stored.
pub(crate) fn broken_by_call_site(t: &Thread, site: Handle) -> Vec<Link<Optimized>> {
    let hash = sync::identity_hash(t, t.raw(site));
    JIT.dependents.lock().by_call_site.get_mut(&hash).map_or_else(Vec::new, |dependents| {
        dependents.code.retain(|code| !code.state().is_dead());
        dependents.changes += u32::from(!dependents.code.is_empty());
        dependents.code.clone()
    })
}

pub(crate) fn forget(is_freed: impl Fn(&Optimized) -> bool) {
    let Registry { by_class, by_call_site } = &mut *JIT.dependents.lock();
    by_class.retain(|_, dependents| {
        dependents.retain(|(_, code)| !is_freed(code));
        !dependents.is_empty()
    });
    by_call_site.retain(|_, dependents| {
        dependents.code.retain(|code| !is_freed(code));
        !dependents.code.is_empty() || dependents.changes > 0
    });
}

/// Whether an agent has changed, during the compilation, what would have had the code discarded.
fn is_overtaken(code: &Optimized) -> bool {
    code.state().bodies().any(|body| body.is_obsolete() || debugging::points::has_points(body))
        || code.state().reports_exceptions != debugging::reports_exceptions()
}

/// For what a compilation knows, which its code needs and is freed with.
pub(crate) fn link<T>(known: &T) -> Link<T> {
    // SAFETY: claims are followed only by their compilation, and for code that has not been freed.
    unsafe { Link::new(known) }
}
