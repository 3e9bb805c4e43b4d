//! The way from an agent into a JVMTI function: the checks that all share, and the thread's transition.

mod answer;
mod argument;
mod call;

use model::later::Loans;
use runtime::{Thread, thread};

pub(crate) use answer::{Answer, Out, Text, c_structures};
pub(crate) use argument::{Alive, AnyThread, Argument, Count, Group, Module, Suspended};
pub(crate) use call::Call;

use crate::capability::Capability;
use crate::environment::Environment;
use crate::error::{self, Error, Result};
use crate::phase::Phases;

/// Defines JVMTI functions.
///
/// `#[in_vm(LIVE, Suspend)]` says where the body runs, in which phases, and with which capability. It gets a
/// `&mut Thread` if it is `in_vm`, an `Option` of one if it is `in_vm_if_attached`, and nothing of use if it is
/// `anywhere`. Then come the [`Call`] and parameters of any [`Argument`] type. The body returns a `Result`. `-> T` adds
/// a last parameter that points at the place for the result, and `=> [T]` adds two, for a count and a new array.
macro_rules! functions {
    ($(
        #[$place:ident($phases:ident $(, $capability:ident)?)]
        fn $name:ident($t:pat_param, $call:pat_param $(, $parameter:ident: $type:ty)* $(,)?)
            $(-> $result:ty)? $(=> [$item:ty])? $body:block
    )*) => {$(
        #[allow(non_snake_case, unused_parens, unused_unsafe, unused_variables)]
        #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes, clippy::needless_lifetimes)]
        pub(crate) unsafe extern "C" fn $name<'s>(
            env: Option<&'static $crate::environment::Environment>,
            $($parameter: <$type as $crate::entry::Argument>::C,)*
            $(result: *mut <$result as $crate::entry::Answer>::C,)?
            $(count: *mut i32, items: *mut *mut <$item as $crate::entry::Answer>::C,)?
        ) -> i32 {
            #[allow(unused_imports)]
            use $crate::entry::{Argument, Call, Out};
            fn carry_out<'s>($t: $crate::entry::$place::Access<'_, 's>, $call: &Call, $($parameter: $type),*)
                -> $crate::error::Result<($($result)? $(Vec<$item>)?)> $body
            let capability = None$(.or(Some($crate::capability::Capability::$capability)))?;
            // SAFETY: an agent passes arguments of the declared types, and nothing of `'s` outlasts the call.
            let outcome = unsafe {
                $crate::entry::$place::run::<'s>(env, $crate::phase::$phases, capability, |t, call| {
                    $(let $parameter = <$type as Argument>::from_c(call, $parameter)?;)*
                    $(let result = Out::<$result>::from_c(call, result)?;)?
                    $(
                        let count = Out::<i32>::from_c(call, count)?;
                        let items = Out::<Vec<$item>>::from_c(call, items)?;
                    )?
                    carry_out(t, call, $($parameter),*)
                        $(.and_then(|answer: $result| result.set(answer)))?
                        $(.and_then(|answer: Vec<$item>| items.set_with_count(answer, count)))?
                })
            };
            $crate::trace::note(stringify!($name), format_args!("returned {outcome}"));
            outcome
        }
    )*};
}

pub(crate) use functions;

/// The errors come in HotSpot's order.
fn admit(
    env: Option<&'static Environment>,
    phases: Phases,
    has_right_thread: bool,
    capability: Option<Capability>,
) -> Result<&'static Environment> {
    let env = env.filter(|env| !env.is_disposed()).ok_or(Error::InvalidEnvironment)?;
    Error::WrongPhase.unless(phases.iter().any(|range| range.contains(&env.phase())))?;
    Error::UnattachedThread.unless(has_right_thread)?;
    capability.map_or(Ok(()), |capability| env.require(capability)).map(|()| env)
}

fn guard(body: impl FnOnce() -> Result) -> i32 {
    error::code_of(os::abort_on_panic(body))
}

/// # Safety
/// `t` must be the current thread, which is running an agent's code. Nothing of `'s` may outlast the call.
unsafe fn inside<'s>(
    t: &mut Thread<'s>,
    env: &'static Environment,
    body: impl FnOnce(&mut Thread<'s>, &Call) -> Result,
) -> Result {
    // The callbacks of a collection or of a walk of the heap may use only the functions that work anywhere.
    Error::AccessDenied.unless(!t.is_in_vm())?;
    t.enter_vm();
    t.obey_suspension();
    let (call, loans) = (Call::inside(t, env), Loans::so_far());
    let pending = t.take_exception();
    let result = body(t, &call);
    t.store_root(&t.words.pending_exception, pending);
    t.obey_suspension();
    // SAFETY: the scope of `body` ends here, and the thread goes back to the agent.
    unsafe {
        call.end(t);
        loans.end_later_ones();
        t.leave_vm();
    }
    result
}

pub(crate) mod anywhere {
    use super::*;

    pub(crate) type Access<'t, 's> = std::marker::PhantomData<&'t mut Thread<'s>>;

    pub(crate) fn run<'s>(
        env: Option<&'static Environment>,
        phases: Phases,
        capability: Option<Capability>,
        body: impl FnOnce(Access<'_, 's>, &Call) -> Result,
    ) -> i32 {
        guard(|| {
            let env = admit(env, phases, true, capability)?;
            body(Access::default(), &Call::outside(env))
        })
    }
}

pub(crate) mod in_vm_if_attached {
    use super::*;

    pub(crate) type Access<'t, 's> = Option<&'t mut Thread<'s>>;

    /// # Safety
    /// Only an agent's code may call it, and nothing of `'s` may outlast the call.
    pub(crate) unsafe fn run<'s>(
        env: Option<&'static Environment>,
        phases: Phases,
        capability: Option<Capability>,
        body: impl FnOnce(Access<'_, 's>, &Call) -> Result,
    ) -> i32 {
        guard(|| {
            let env = admit(env, phases, true, capability)?;
            match thread::current() {
                // SAFETY: the caller's promise.
                Some(mut t) => unsafe { inside(t.as_mut(), env, |t, call| body(Some(t), call)) },
                None => body(None, &Call::outside(env)),
            }
        })
    }
}

pub(crate) mod in_vm {
    use super::*;

    pub(crate) type Access<'t, 's> = &'t mut Thread<'s>;

    /// # Safety
    /// As for [`in_vm_if_attached::run`].
    pub(crate) unsafe fn run<'s>(
        env: Option<&'static Environment>,
        phases: Phases,
        capability: Option<Capability>,
        body: impl FnOnce(Access<'_, 's>, &Call) -> Result,
    ) -> i32 {
        guard(|| {
            let env = admit(env, phases, thread::current().is_some(), capability)?;
            let mut t = thread::current().ok_or(Error::UnattachedThread)?;
            // SAFETY: the caller's promise.
            unsafe { inside(t.as_mut(), env, body) }
        })
    }
}
