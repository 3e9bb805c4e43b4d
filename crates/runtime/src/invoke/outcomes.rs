//! Remembers how each dynamic site and constant resolved. The first outcome, good or bad, holds for all threads.

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::gc::Root;
use crate::{Class, Handle, JResult, Method, Thread, resolve};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// Each `invokedynamic` instruction links on its own, even where several share a constant.
    Instruction {
        method: u16,
        bci: u32,
    },
    Constant(u16),
}

/// A constant's value, or a call's target and appendix.
#[derive(Clone, Copy)]
pub(super) struct Resolved {
    pub method: Option<&'static Method>,
    pub object: Root,
    pub is_null: bool,
}

/// `Err` holds a `LinkageError`.
type Outcome = Result<Resolved, Root>;

#[derive(Default)]
pub(super) struct Outcomes(Mutex<HashMap<Key, Outcome>>);

impl Outcomes {
    pub fn peek(&self, key: Key) -> Option<Resolved> {
        self.0.lock().get(&key)?.ok()
    }

    pub fn get_or_resolve(
        &self,
        t: &mut Thread,
        class: &Class,
        key: Key,
        attempt: impl FnOnce(&mut Thread) -> JResult<(Option<&'static Method>, Option<Handle>)>,
    ) -> JResult<Resolved> {
        let known = self.0.lock().get(&key).copied();
        t.scope(|t| {
            let outcome = match known.ok_or(()).map_err(|()| attempt(t)) {
                Ok(outcome) => outcome,
                Err(Ok((method, object))) => {
                    method.inspect(|method| class.depend_on(t, method.class));
                    self.settle(
                        key,
                        Ok(Resolved { method, object: class.new_constant(t, object)?, is_null: object.is_none() }),
                    )
                    .0
                }
                Err(Err(thrown)) => {
                    let error = t.catch_if(thrown, "java/lang/LinkageError")?;
                    match self.settle(key, Err(class.new_root(t, Some(error)))) {
                        (_, true) => return Err(t.throw_object(error)),
                        (earlier, false) => earlier,
                    }
                }
            };
            outcome.map_err(|error| resolve::throw_again(t, error))
        })
    }

    /// The outcome that holds, and whether it is the proposed one.
    fn settle(&self, key: Key, proposed: Outcome) -> (Outcome, bool) {
        let mut table = self.0.lock();
        if let Some(&earlier) = table.get(&key) {
            proposed.map_or_else(|error| error, |resolved| resolved.object).release();
            return (earlier, false);
        }
        table.insert(key, proposed);
        (proposed, true)
    }
}
