//! `ClassFileLoadHook`: each agent gets the file as the one before has left it.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::CString;

use jni::c_memory;
use jni::callback::Passed::{self, Object, Word};
use runtime::events::ClassFileEdit;
use runtime::{Mirrored, Thread};

use super::send;
use crate::capability::Capability;
use crate::environment::{self, Environment};
use crate::event_type::EventType;
use crate::memory;
use crate::phase::Phase;

pub(super) fn run(t: &mut Thread, edit: &ClassFileEdit) {
    let hears_now = |env: &&Environment| {
        env.phase() >= Phase::Start
            || env.has(Capability::EarlyClassHookEvents) && env.has(Capability::AllClassHookEvents)
    };
    let (repeatable, once): (Vec<_>, Vec<_>) =
        environment::all().into_iter().filter(hears_now).partition(|env| env.state.read().retransforms == Some(true));
    let mut bytes = Cow::Borrowed(edit.original);
    for env in once.into_iter().filter(|_| !edit.is_retransformation) {
        bytes = ask(t, env, edit, &bytes).map_or(bytes, Cow::Owned);
    }
    let mut untransformed = None;
    for env in repeatable {
        if let Some(new) = ask(t, env, edit, &bytes) {
            let old = std::mem::replace(&mut bytes, Cow::Owned(new));
            untransformed.get_or_insert(old);
        }
    }
    edit.untransformed.set(untransformed.map(Box::from));
    if let Cow::Owned(bytes) = bytes {
        edit.replacement.set(Some(bytes));
    }
}

fn ask(t: &mut Thread, env: &Environment, edit: &ClassFileEdit, bytes: &[u8]) -> Option<Vec<u8>> {
    let name = edit.name.and_then(|name| CString::new(name.0).ok());
    let (new_length, new_bytes) = (Cell::new(0i32), Cell::new(std::ptr::null_mut::<u8>()));
    let arguments = [
        Passed::Environment,
        Object(edit.redefined.map(Mirrored::mirror)),
        Object(t.loader_object(edit.loader)),
        Word(name.as_ref().map_or(0, |name| name.as_ptr().expose_provenance())),
        Object(edit.protection_domain),
        Word(bytes.len()),
        Word(bytes.as_ptr().expose_provenance()),
        Word(new_length.as_ptr().expose_provenance()),
        Word(new_bytes.as_ptr().expose_provenance()),
    ];
    send::to(t, env, EventType::ClassFileLoadHook, &arguments);
    let block = Some(new_bytes.get()).filter(|block| !block.is_null())?;
    // SAFETY: the agent has allocated that many bytes, and handed them over.
    unsafe {
        let new = c_memory::borrowed(block, new_length.get()).to_vec();
        memory::free(block);
        Some(new)
    }
}
