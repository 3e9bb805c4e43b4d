//! Brings modules and agents into a VM that is running.

use options::Agent;
use runtime::{JResult, Thread, known_method};

/// Has a module of the JDK loaded, if the program has not asked for it.
pub(crate) fn module(t: &mut Thread, name: &str) -> JResult<()> {
    let load = known_method!(t, "jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;")?;
    let name = t.new_string(name)?;
    t.call(load, &[name.into()])
}

/// Gives the line with the agent's answer that tools look for, or the reason why it was not loaded.
pub(crate) fn agent(t: &mut Thread, agent: &Agent) -> JResult<Result<String, String>> {
    if agent.library == options::INSTRUMENT {
        module(t, "java.instrument")?;
    }
    Ok(jvmti::load_while_running(t, agent).map(|code| format!("return code: {code}\n")))
}
