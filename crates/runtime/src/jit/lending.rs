//! Keeps track of which methods are wanted in a lending variant, which takes and returns values without boxing them.

use std::sync::LazyLock;

use hashbrown::HashMap;
use optimizer::interface::Lending;
use parking_lot::Mutex;

use super::compiler::Task;
use super::history::History;
use super::queue;
use crate::exec::{self, Tier};
use crate::{Method, Thread};

/// A signature's key is one more than its index.
static SIGNATURES: Mutex<Vec<Lending>> = Mutex::new(Vec::new());
/// The key that virtual calls want, by name and descriptor.
static VIRTUAL: LazyLock<Mutex<HashMap<Vec<u8>, u32>>> = LazyLock::new(Mutex::default);

fn selector(method: &Method) -> Vec<u8> {
    [method.name.0, method.descriptor.0.0].concat()
}

pub(super) fn signature(key: u32) -> Lending {
    SIGNATURES.lock()[key as usize - 1].clone()
}

/// Asks for variants of what a call of `method` may reach, and gives the key that they will have.
/// The thread shows that no code is being freed meanwhile.
pub(super) fn request(_: &Thread, method: &'static Method, lending: &Lending, is_virtual: bool) -> u32 {
    let mut signatures = SIGNATURES.lock();
    let key = 1 + signatures.iter().position(|known| known == lending).unwrap_or_else(|| {
        signatures.push(lending.clone());
        signatures.len() - 1
    }) as u32;
    drop(signatures);
    if !is_virtual {
        History::of(method).tiering.lock().lending_key.get_or_insert(key);
        consider(method);
    } else if VIRTUAL.lock().try_insert(selector(method), key).is_ok() {
        let optimized =
            exec::all_code().filter(|code| matches!(code.tier, Tier::Optimized { .. })).map(|code| code.method);
        optimized
            .filter(|other| (other.name, other.descriptor.0) == (method.name, method.descriptor.0))
            .for_each(consider);
    }
    key
}

/// A variant follows the method's ordinary optimized code, which shows that it is hot and has a profile.
pub(super) fn consider(method: &'static Method) {
    let wanted = || {
        let wanted = VIRTUAL.lock();
        (!wanted.is_empty() && !method.is_static()).then(|| wanted.get(&selector(method)).copied())?
    };
    let mut tiering = History::of(method).tiering.lock();
    tiering.lending_key = tiering.lending_key.or_else(wanted);
    let is_missing = !tiering.is_lending_claimed && tiering.code_for(None).is_some();
    if let Some(key) = tiering.lending_key.filter(|_| is_missing) {
        tiering.is_lending_claimed = true;
        drop(tiering);
        queue::add(Task { method, entry: None, lending: Some(key) });
    }
}
