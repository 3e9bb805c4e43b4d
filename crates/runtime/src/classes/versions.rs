//! Frees the later versions of classes that have been replaced, once nothing uses them.
//!
//! Each has a *token*, an object that owns the version's constants. The heap keeps a version by referring to that:
//! stack traces and suspended frames do. Before each collection, all other uses are turned into one more root. The full
//! collection that finds a token dead frees its version.

use std::collections::HashSet;

use model::{Arena, Class, ClassVersion, Link, RootCell, later};

use super::CLASSES;
use crate::thread::Stopped;
use crate::tier::optimizing_tier;
use crate::{Handle, Root, Thread, code, frames};

pub(super) struct Reservation {
    class: layout::ClassId,
    arena: Link<Arena>,
    /// `None` until it is installed, which may never happen.
    version: Option<Link<ClassVersion>>,
    /// It owns itself, and so keeps nothing alive.
    token: Root,
    /// Has the token while the version is in use. It does not keep the class loaded.
    in_use: Root,
}

/// Makes the arena of a new version, and the cell of its token. They last at least as long as the handle.
pub(super) fn reserve<'s>(t: &Thread<'s>, class: &Class, token: Handle<'s>) -> (&'s Arena, RootCell) {
    let (arena, root) = (Arena::new(true), Root::new(t, Some(token)));
    // SAFETY: a root's cell is never freed, and the link is dropped with the arena.
    let (token, link) = unsafe { (root.owned_by(Some(root.cell())), Link::new(arena)) };
    let in_use = t.new_root_of(class, None);
    CLASSES.versions.lock().push(Reservation { arena: link, version: None, token, in_use, class: class.id() });
    (arena, token.cell())
}

pub(super) fn note_installed(version: &ClassVersion) {
    let mut all = CLASSES.versions.lock();
    let reservation = all.iter_mut().rfind(|each| std::ptr::eq(&*each.arena, version.arena())).expect("a reservation");
    // SAFETY: the link is dropped with the version.
    reservation.version = Some(unsafe { Link::new(version) });
}

pub(super) fn keep_those_in_use(stopped: &Stopped) {
    let (t, all) = (stopped.caller, CLASSES.versions.lock());
    let installed = || all.iter().filter_map(|each| Some((each, each.version?)));
    let is_free_to_go = |version: &ClassVersion| {
        !version.is_latest() && !version.later.as_ref().is_some_and(|later| later.is_borrowed())
    };
    let used = if installed().any(|(_, version)| is_free_to_go(&version)) {
        versions_of_code(stopped)
    } else {
        HashSet::new()
    };
    for (reservation, version) in installed() {
        let is_used = !is_free_to_go(&version) || used.contains(&std::ptr::from_ref(&*version));
        let token = reservation.token.cell();
        // SAFETY: the root holds the token until a collection has found that dead, and then the reservation is gone.
        reservation.in_use.set(t, unsafe { Handle::of_root(token) }.filter(|_| is_used));
    }
}

/// Those that have a frame on a stack, optimized code, or a place in the optimizer's queue.
fn versions_of_code(stopped: &Stopped) -> HashSet<*const ClassVersion> {
    let on_stacks = stopped.threads.iter().flat_map(|thread| frames::on_stack(thread)).map(|frame| frame.code.body());
    let optimized = code::all(stopped.caller.no_unloading()).filter_map(|code| code.as_optimized());
    let bodies = on_stacks.chain(optimized.flat_map(|code| code.bodies()));
    let mut versions: HashSet<_> = bodies.map(|body| std::ptr::from_ref(body.version())).collect();
    optimizing_tier().visit_queued_bodies(&mut |body| _ = versions.insert(std::ptr::from_ref(body.version())));
    versions
}

/// After a full collection, which has yet to free its dead classes.
pub(super) fn free_dead() {
    let is_unloaded = |reservation: &Reservation| {
        // SAFETY: a reservation goes no later than its class.
        unsafe { Class::at(reservation.class) }.is_unloaded()
    };
    let mut all = CLASSES.versions.lock();
    for dead in all.extract_if(.., |each| each.token.cell().is_null() || is_unloaded(each)) {
        // The collection has released the roots of an unloaded class.
        if !is_unloaded(&dead) {
            dead.in_use.release();
        }
        // SAFETY: nothing uses it, or its class is going.
        unsafe {
            match dead.version {
                Some(version) => later::free(version),
                None => Arena::free(&raw const *dead.arena),
            }
        }
    }
}
