//! Resolves a dynamic site or constant once. The first outcome, good or bad, holds for all threads.

use model::dynamic::{Key, Linkage};
use model::{ClassVersion, Method};

use crate::classes::resolve;
use crate::thread::Scope;
use crate::{Handle, JResult, Thread};

/// A constant's value, or a call's target and appendix.
pub(super) type Attempt<'s> = JResult<(Option<&'s Method>, Option<Handle<'s>>)>;

pub(super) fn peek(from: &ClassVersion, key: Key) -> Option<Linkage<'_>> {
    from.outcomes.get(key)?.ok()
}

pub(super) fn get_or_resolve<'a, 'outer>(
    t: &'outer mut Thread,
    from: &'a ClassVersion,
    key: Key,
    attempt: impl for<'inner> FnOnce(&mut Scope<'inner, 'outer>) -> Attempt<'inner>,
) -> JResult<Linkage<'a>> {
    t.scope(|t| {
        if from.outcomes.get(key).is_none() {
            let attempted = attempt(t);
            settle(t, from, key, attempted)?;
        }
        from.outcomes.get(key).expect("just settled").map_err(|error| resolve::throw_again(t, error))
    })
}

/// Throws only if the attempt failed and no other outcome came first.
fn settle(t: &mut Thread, from: &ClassVersion, key: Key, attempted: Attempt) -> JResult<()> {
    let (root, proposed) = match attempted {
        Ok((method, object)) => {
            method.inspect(|method| t.make_dependent(from, method.class()));
            let root = t.new_constant_of(from, object)?;
            (root, Ok(Linkage { method, object: root.cell(), is_null: object.is_none() }))
        }
        Err(thrown) => {
            let error = t.catch_if(thrown, "java/lang/LinkageError")?;
            let root = t.new_root_of(from, Some(error));
            (root, Err(root.cell()))
        }
    };
    // SAFETY: the version has been made to keep the method's.
    if unsafe { from.outcomes.settle(key, proposed) }.is_some() {
        root.release();
    } else if proposed.is_err() {
        let error = root.get(t).expect("an error");
        return Err(t.throw_object(error));
    }
    Ok(())
}
