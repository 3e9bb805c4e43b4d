//! Puts the optimizer's remarks into the user's terms. What the user cannot change makes no statement.

use jit::observation::{Names, Reason, Remark, Why};
use model::Method;
use report::{Kind, Statement};
use runtime::frames::JavaFrame;

use crate::explain::places::short_name;
use crate::explain::{boxing, places};

pub fn remark(names: Names, place: &[JavaFrame], remark: Remark) -> Option<Statement> {
    let (location, library) = places::innermost_own(place)?;
    let owned = |why: Why| (why.cause.to_owned(), why.advice.to_owned());
    let is_in_users_hands = |why: Why| library.is_none() && !why.advice.is_empty();
    let can_change = |callee: &Method| callee.is_abstract() || places::is_application(callee.class());
    let (kind, subject, (cause, advice)) = match remark {
        Remark::VectorFallback(method, why) => {
            (Kind::VectorFallback, short_name(library.unwrap_or(names.method(method))), owned(why))
        }
        Remark::NotInlined(callee, why) if is_in_users_hands(why) && can_change(names.method(callee)) => {
            (Kind::NotInlined, places::name(names.method(callee)), owned(why))
        }
        Remark::ScalarLoop(why) if is_in_users_hands(why) => (Kind::NotVectorized, location.method.clone(), owned(why)),
        // The fallback has a statement of its own.
        Remark::Boxed(..) if library.is_some_and(|method| layout::vector::is_library(method.class().name().0)) => {
            return None;
        }
        Remark::Boxed(boxed, cause) => (
            Kind::Boxed,
            names.class(boxed).to_string(),
            boxing::words(names, names.class(boxed), cause, place[0], library),
        ),
        Remark::NotInlined(..) | Remark::ScalarLoop(_) => return None,
    };
    Some(Statement { kind, location, subject, cause, advice })
}

pub fn deoptimization(root: &Method, place: &[JavaFrame], reason: Reason) -> Option<Statement> {
    const TEST_FIRST: &str = "Test for the case, in place of catching its exception.";
    const WARM_UP: &str =
        "Let the method meet its usual cases early, or move the rare ones into a method of their own.";
    let (cause, advice) = match reason {
        Reason::NullCheck => ("a reference was null", TEST_FIRST),
        Reason::BoundsCheck => ("an index was out of bounds", TEST_FIRST),
        Reason::ClassCast => ("a cast failed", TEST_FIRST),
        Reason::ArrayStore => ("an array refused an element", TEST_FIRST),
        Reason::DivisionByZero => ("a divisor was zero", TEST_FIRST),
        Reason::NegativeLength => ("an array's length was negative", TEST_FIRST),
        Reason::Unreached => ("it keeps reaching code that had never run", WARM_UP),
        Reason::TypeProfile | Reason::CallerClass | Reason::ValueObject => {
            ("it keeps meeting objects of new classes", WARM_UP)
        }
        Reason::PackedArray | Reason::ArrayLayout | Reason::OtherLayouts => {
            ("it keeps meeting arrays of new layouts", WARM_UP)
        }
        Reason::Boxing | Reason::ShortLoop => return None,
        Reason::BusyCall => ("calls that had been rare became frequent", WARM_UP),
        Reason::NullProfile => ("it met null where it never had", WARM_UP),
        Reason::Unresolved => {
            ("it uses classes that were not yet loaded or initialized", "Use them once before the hot code runs.")
        }
        Reason::LoopPredicate | Reason::LoopProfile | Reason::LoopRange | Reason::LoopLimit => {
            ("a check that was moved out of this loop failed", "Keep the loop's bounds within its arrays.")
        }
        _ => ("it met a case that optimized code leaves to the baseline tier", "Keep that case out of the hot method."),
    };
    let (location, _) = places::innermost_own(place)?;
    Some(Statement {
        kind: Kind::Deoptimized,
        location,
        subject: places::name(root),
        cause: cause.into(),
        advice: advice.into(),
    })
}
