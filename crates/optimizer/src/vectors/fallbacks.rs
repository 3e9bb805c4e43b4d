//! The reasons for leaving a vector operation to the library's Java code.

use crate::builder::Signature;
use crate::builder::{Builder, Stop};
use crate::interface::MethodId;
use crate::remarks::{Remark, Why};

pub const VARYING_SPECIES: Why = Why {
    cause: "its species is not a constant here, and varies from call to call",
    advice: "Take the species from a static final field, and give each species a method of its own.",
};
pub const VARYING_OPERATOR: Why = Why {
    cause: "its operator is not a constant here",
    advice: "Name it at the call or in a static final field, and choose between operators outside the loop.",
};
const NO_INSTRUCTION: Why = Why {
    cause: "Sleipnir has no vector code for this operation on these lanes",
    advice: "Use a plain loop for this part.",
};
const SWITCHED_OFF: Why = Why {
    cause: "an option has switched its intrinsic off",
    advice: "Remove -XX:-EnableVectorSupport or -XX:DisableIntrinsic.",
};

/// Declines, and leaves the reason for [`fallback_remark`].
pub fn decline(builder: &Builder, why: Why) -> Stop {
    builder.cx.remarks.declined.set(Some(why));
    Stop::Decline
}

/// What to say of parsing or calling `method`, if it is a vector operation.
pub fn fallback_remark(builder: &Builder, method: MethodId) -> Option<Remark> {
    let signature = builder.cx.is_explaining().then(|| Signature::of(builder.env, method))?;
    super::find(signature)
        .filter(|_| signature.class.ends_with(b"/VectorSupport") && signature.name != b"maybeRebox")?;
    let usual = if builder.env.allows_intrinsic(method) { NO_INSTRUCTION } else { SWITCHED_OFF };
    Some(Remark::VectorFallback(method, builder.cx.remarks.declined.take().unwrap_or(usual)))
}
