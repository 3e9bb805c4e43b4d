//! Keeps track of which methods are wanted in a lending variant, which takes and returns values without boxing them.

use hashbrown::HashMap;
use model::{Method, MethodBody};
use optimizer::interface::Lending;
use parking_lot::Mutex;
use runtime::Thread;
use runtime::code::CodeBlob;

use crate::JIT;
use crate::history::History;
use crate::task::Task;

#[derive(Default)]
pub(crate) struct Signatures {
    /// A signature's key is one more than its index.
    all: Mutex<Vec<Lending>>,
    /// The key that virtual calls want, by name and descriptor.
    of_virtual_calls: Mutex<HashMap<Vec<u8>, u32>>,
}

fn selector(method: &Method) -> Vec<u8> {
    [method.name().0, method.descriptor().0.0].concat()
}

pub(crate) fn signature(key: u32) -> Lending {
    JIT.lending.all.lock()[key as usize - 1].clone()
}

/// Asks for variants of what a call of `method` may reach, and gives the key that they will have.
pub(crate) fn request(t: &Thread, method: &Method, lending: &Lending, is_virtual: bool) -> u32 {
    let mut signatures = JIT.lending.all.lock();
    let key = 1 + signatures.iter().position(|known| known == lending).unwrap_or_else(|| {
        signatures.push(lending.clone());
        signatures.len() - 1
    }) as u32;
    drop(signatures);
    if !is_virtual {
        History::of(method.body()).tiering.lock().lending_key.get_or_insert(key);
        consider(method.body());
    } else if JIT.lending.of_virtual_calls.lock().try_insert(selector(method), key).is_ok() {
        let optimized = runtime::code::all(t.no_unloading()).filter(|code| code.as_optimized().is_some());
        let is_alike = |other: &Method| other.name() == method.name() && other.descriptor().0 == method.descriptor().0;
        optimized.filter(|code| is_alike(code.method())).map(CodeBlob::body).for_each(consider);
    }
    key
}

/// A variant follows the method's ordinary optimized code, which shows that it is hot and has a profile.
pub(crate) fn consider(body: &MethodBody) {
    let method = body.method();
    let wanted = || {
        let wanted = JIT.lending.of_virtual_calls.lock();
        (!wanted.is_empty() && !method.is_static()).then(|| wanted.get(&selector(method)).copied())?
    };
    let mut tiering = History::of(body).tiering.lock();
    tiering.lending_key = tiering.lending_key.or_else(wanted);
    let is_missing = !tiering.is_lending_claimed && tiering.code_for(None).is_some();
    if let Some(key) = tiering.lending_key.filter(|_| is_missing) {
        tiering.is_lending_claimed = true;
        drop(tiering);
        // SAFETY: the task goes into the queue.
        JIT.queue.add(unsafe { Task::of(body) }.lending(key));
    }
}
