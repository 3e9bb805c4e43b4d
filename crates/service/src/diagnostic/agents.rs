//! `ManagementAgent.*` and `JVMTI.*`.

use options::Agent;
use runtime::{Handle, JResult, Thread, known_method, post};

use super::{Arguments, Command, Kind, Outcome, Parameter};
use crate::jmx_agent::{self, AGENT};
use crate::loading;

macro_rules! properties {
    ($($name:literal)*) => {
        &[$(Parameter::option($name, Kind::Text, concat!("The property com.sun.management.", $name))),*]
    };
}

const fn local(command: Command) -> Command {
    Command { is_local: true, ..command }
}

pub(super) const COMMANDS: &[Command] = &[
    local(Command {
        parameters: properties!(
            "config.file" "jmxremote.host" "jmxremote.port" "jmxremote.rmi.port" "jmxremote.ssl"
            "jmxremote.registry.ssl" "jmxremote.authenticate" "jmxremote.password.file" "jmxremote.access.file"
            "jmxremote.login.config" "jmxremote.ssl.enabled.cipher.suites" "jmxremote.ssl.enabled.protocols"
            "jmxremote.ssl.need.client.auth" "jmxremote.ssl.config.file" "jmxremote.autodiscovery"
            "jdp.port" "jdp.address" "jdp.source_addr" "jdp.ttl" "jdp.pause" "jdp.name"
        ),
        ..Command::new("ManagementAgent.start", "Starts remote JMX.", start_remote)
    }),
    local(Command::new("ManagementAgent.start_local", "Starts JMX for tools on this machine.", |t, _| {
        jmx_agent::load(t)?;
        let start = known_method!(t, AGENT, "startLocalManagementAgent", "()V")?;
        t.call::<()>(start, &[]).map(|()| String::new())
    })),
    local(Command::new("ManagementAgent.stop", "Stops remote JMX.", |t, _| {
        jmx_agent::load(t)?;
        let stop = known_method!(t, AGENT, "stopRemoteManagementAgent", "()V")?;
        t.call::<()>(stop, &[]).map(|()| String::new())
    })),
    local(Command::new("ManagementAgent.status", "Says where JMX listens.", status)),
    Command {
        parameters: &[
            Parameter::required("library path", Kind::Text, "The path of the library, or of a Java agent's jar"),
            Parameter::optional("agent option", Kind::Text, "What the agent is given"),
        ],
        ..Command::new("JVMTI.agent_load", "Loads an agent.", load_agent)
    },
    Command {
        impact: "High",
        ..Command::new("JVMTI.data_dump", "Does what SIGQUIT does: prints threads, and has agents dump.", |t, _| {
            post!(t, DumpRequested);
            Ok(String::new())
        })
    },
];

fn start_remote(t: &mut Thread, arguments: &Arguments) -> Outcome {
    jmx_agent::load(t)?;
    let properties: Vec<_> =
        arguments.given().map(|(name, value)| format!("com.sun.management.{name}={value}")).collect();
    let properties = t.new_string(&properties.join(","))?;
    let start = known_method!(t, AGENT, "startRemoteManagementAgent", "(Ljava/lang/String;)V")?;
    t.call::<()>(start, &[properties.into()]).map(|()| String::new())
}

fn status(t: &mut Thread, _: &Arguments) -> Outcome {
    jmx_agent::load(t)?;
    let status = known_method!(t, AGENT, "getManagementAgentStatus", "()Ljava/lang/String;")?;
    let text: JResult<Option<Handle>> = t.call(status, &[]);
    Ok(text?.map(|text| t.read_string(text)).unwrap_or_default() + "\n")
}

fn load_agent(t: &mut Thread, arguments: &Arguments) -> Outcome {
    let (path, given) = (arguments.text("library path").unwrap_or_default(), arguments.text("agent option"));
    let agent = if path.ends_with(".jar") {
        let jar_and_options = given.map_or(path.to_owned(), |given| format!("{path}={given}"));
        Agent { library: options::INSTRUMENT.into(), is_path: false, options: Some(jar_and_options.into()) }
    } else {
        Agent { library: path.into(), is_path: true, options: given.map(Into::into) }
    };
    // A refusal is output too, as tools expect.
    Ok(loading::agent(t, &agent)?.unwrap_or_else(|refusal| refusal + "\n"))
}
