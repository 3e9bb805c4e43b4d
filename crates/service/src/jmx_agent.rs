//! Starts the JDK's JMX agent, for the `com.sun.management` properties.

use runtime::{JResult, Thread, exit, known_method, throwables, vm};

use crate::loading;

pub(crate) const AGENT: &str = "jdk/internal/agent/Agent";

pub(crate) fn load(t: &mut Thread) -> JResult<()> {
    loading::module(t, options::JMX_AGENT_MODULE)
}

/// A service that cannot be monitored as it was told to does not start.
pub(crate) fn start_if_asked(t: &mut Thread) {
    if !vm().options.management_server {
        return;
    }
    t.scope(|t| {
        let started = known_method!(t, AGENT, "startAgent", "()V").and_then(|start| t.call::<()>(start, &[]));
        if let Err(thrown) = started {
            let exception = t.catch(thrown);
            throwables::print_stack_trace(t, exception);
            exit::with_code(1);
        }
    });
}
