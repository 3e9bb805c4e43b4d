//! What an attached tool can ask for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use options::Agent;
use runtime::{Handle, JResult, Thread, Thrown, known_method};

use super::request::{LATEST_VERSION, Request};

const SUPPORT: &str = "jdk/internal/vm/VMSupport";

/// Gives the output, or the message of a failure.
pub(super) fn run(t: &mut Thread, request: &Request) -> Result<Vec<u8>, String> {
    let serialize = match &*request.command {
        "getversion" => return Ok(LATEST_VERSION.into()),
        "load" => return load_agent(t, request),
        "properties" => known_method!(t, SUPPORT, "serializePropertiesToByteArray", "()[B"),
        "agentProperties" => known_method!(t, SUPPORT, "serializeAgentPropertiesToByteArray", "()[B"),
        other => return Err(format!("Sleipnir does not support the operation {other}")),
    };
    let bytes: JResult<Option<Handle>> = serialize.and_then(|serialize| t.call(serialize, &[]));
    Ok(bytes.map_err(|thrown| describe(t, thrown))?.map_or(Vec::new(), |bytes| t.elements(bytes).to_vec()))
}

fn describe(t: &mut Thread, thrown: Thrown) -> String {
    let exception = t.catch(thrown);
    format!("{}: {}", exception.class(), t.detail_message(exception).unwrap_or_default())
}

fn load_agent(t: &mut Thread, request: &Request) -> Result<Vec<u8>, String> {
    let library = OsStr::from_bytes(request.argument(0)).into();
    let agent = Agent { library, is_path: request.argument(1) == b"true", options: Some(request.argument(2).to_vec()) };
    if agent.library == options::INSTRUMENT {
        load_module(t, "java.instrument").map_err(|thrown| describe(t, thrown))?;
    }
    Ok(format!("return code: {}\n", jvmti::load_while_running(t, &agent)?).into_bytes())
}

fn load_module(t: &mut Thread, name: &str) -> JResult<()> {
    let load = known_method!(t, "jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;")?;
    let name = t.new_string(name)?;
    t.call(load, &[name.into()])
}
