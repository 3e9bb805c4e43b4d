//! Finds agents' libraries, starts them, and tells them of the end.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;

use jni::callback::{self, Passed::Word};
use jni::java_vm::{self, JAVA_VM};
use options::Agent;
use os::library::Library;
use parking_lot::Mutex;
use runtime::events::{Event, EventKind, Listener};
use runtime::{Thread, thread, vm};

use crate::environment::Environment;
use crate::phase::Phase;
use crate::{events, table};

/// The libraries of the agents that have started, once for each start.
struct Started(Mutex<Vec<Library>>);

static STARTED: Started = Started(Mutex::new(Vec::new()));

fn java_vm_address() -> usize {
    std::ptr::from_ref(&JAVA_VM).expose_provenance()
}

fn function_of(library: Library, name: &CStr) -> Option<usize> {
    library.symbol(name).map(|symbol| symbol.as_ptr().expose_provenance())
}

/// The error is the dynamic loader's message.
fn open(agent: &Agent) -> Result<Library, String> {
    if agent.is_path {
        return Library::open(Path::new(&agent.library));
    }
    let file = std::ffi::OsString::from_iter(["lib".as_ref(), &*agent.library, ".so".as_ref()]);
    Library::open(&vm().jdk.home.join("lib").join(&file)).or_else(|_| Library::open(Path::new(&file)))
}

/// Agents may keep the text, and write into it.
fn options_of(agent: &Agent) -> *mut c_char {
    agent.options.clone().and_then(|options| CString::new(options).ok()).map_or(std::ptr::null_mut(), CString::into_raw)
}

fn note_start(library: Library) {
    STARTED.0.lock().push(library);
    jni::binding::add_agent_library(library);
}

/// Offers JVMTI, and starts the agents that the options name. No class is loaded yet.
pub fn load_at_start() -> Result<(), String> {
    java_vm::set_tool_interface(new_environment);
    events::follow_phases();
    runtime::events::listen(&[EventKind::VmEnding], &STARTED);
    for agent in &vm().options.agents {
        let name = agent.library.display();
        let place = if agent.is_path { "in absolute path" } else { "on the library path" };
        let library =
            open(agent).map_err(|error| format!("Could not find agent library {name} {place}, with error: {error}"))?;
        let on_load = function_of(library, c"Agent_OnLoad");
        let on_load =
            on_load.ok_or_else(|| format!("Could not find Agent_OnLoad function in the agent library: {name}"))?;
        // SAFETY: JVMTI gives the function this type.
        let on_load = unsafe { std::mem::transmute::<usize, extern "C" fn(usize, *mut c_char, usize) -> i32>(on_load) };
        if on_load(java_vm_address(), options_of(agent), 0) != 0 {
            return Err(format!("agent library failed Agent_OnLoad: {name}"));
        }
        note_start(library);
    }
    Phase::Primordial.begin();
    Ok(())
}

/// Whether the user has not said that agents may be loaded later.
pub fn warns_of_dynamic_agents() -> bool {
    !vm().options.is_given("EnableDynamicAgentLoading")
}

/// Returns what `Agent_OnAttach` has, or the message for the tool that asked.
pub fn load_while_running(t: &mut Thread, agent: &Agent) -> Result<i32, String> {
    if !vm().options.enable_dynamic_agent_loading {
        return Err(
            "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.".into()
        );
    }
    let name = agent.library.display();
    let library = t.blocking(|| open(agent)).map_err(|error| format!("{name} was not loaded.\n{error}"))?;
    let on_attach =
        function_of(library, c"Agent_OnAttach").ok_or_else(|| format!("Agent_OnAttach is not available in {name}"))?;
    // The library warns of agents in Java itself.
    let is_known = STARTED.0.lock().iter().any(|&other| function_of(other, c"Agent_OnAttach") == Some(on_attach));
    if warns_of_dynamic_agents() && !is_known && agent.library != options::INSTRUMENT {
        eprintln!(
            "WARNING: A JVM TI agent has been loaded dynamically ({name})\n\
             WARNING: If a serviceability tool is in use, please run with -XX:+EnableDynamicAgentLoading to hide this warning\n\
             WARNING: Dynamic loading of agents will be disallowed by default in a future release"
        );
    }
    // SAFETY: JVMTI gives the function these parameters.
    let code = unsafe {
        callback::call_back(t, on_attach, &[java_vm_address(), options_of(agent).expose_provenance(), 0].map(Word))
    } as i32;
    if code == 0 {
        note_start(library);
    }
    Ok(code)
}

impl Listener for Started {
    fn on_event(&self, _: &Event, _: Option<&mut Thread>) {
        Phase::Dead.begin();
        let libraries = std::mem::take(&mut *self.0.lock());
        for on_unload in libraries.into_iter().filter_map(|library| function_of(library, c"Agent_OnUnload")) {
            // SAFETY: JVMTI gives the function this type.
            unsafe { std::mem::transmute::<usize, extern "C" fn(usize)>(on_unload)(java_vm_address()) };
        }
    }
}

/// `GetEnv` for JVMTI.
fn new_environment(version: i32) -> Result<usize, i32> {
    let is_supported = match (version >> 16 & 0xfff, version >> 8 & 0xff) {
        (1, minor) => minor <= 2,
        (9 | 11, minor) => minor == 0,
        (major, _) => (13..=vm().jdk.version.into()).contains(&major),
    };
    if !is_supported {
        return Err(java_vm::BAD_VERSION);
    }
    if Phase::current() != Phase::OnLoad && thread::current().is_none() {
        return Err(java_vm::DETACHED);
    }
    events::begin_listening();
    Ok(Environment::create(table::address()).address())
}
