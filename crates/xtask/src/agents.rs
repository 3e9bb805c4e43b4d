//! The C side of the programs in `tests/programs/agents`: building their agents, and checking that they use all of
//! JVMTI.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sleipnir::jdk::Jdk;

use crate::project::{self, Source, Vm};

pub const GROUP: &str = "agents";

fn folder() -> PathBuf {
    project::root().join("tests/programs").join(GROUP)
}

fn support() -> PathBuf {
    folder().join("support")
}

pub fn java_support() -> [PathBuf; 4] {
    ["Agent.java", "Child.java", "ClassBytes.java", "Hold.java"].map(|name| support().join(name))
}

/// If there is a `NAME.c` beside the program, makes `libNAME.so` of it in the folder where the program runs.
pub fn build(vm: &Vm, jdk: &Jdk, program: &Source, scratch: &Path) -> Result<()> {
    let source = program.path.with_extension("c");
    if !source.exists() {
        return Ok(());
    }
    let mut cc = match vm {
        Vm::Emulated { root, .. } => Command::new(root.join("bin/cc")),
        Vm::HotSpot | Vm::Sleipnir(_) => Command::new("cc"),
    };
    cc.args(["-shared", "-fPIC", "-pthread", "-Wall", &format!("-DPROGRAM={}", program.class)]);
    for headers in [jdk.home.join("include"), jdk.home.join("include/linux"), support()] {
        cc.arg("-I").arg(headers);
    }
    cc.arg("-o").arg(scratch.join(format!("lib{}.so", program.class)));
    project::run(cc.arg(source).arg(support().join("agent.c")))
}

/// Each function of `jvmti.h` must be called for its effect, not only to be refused, and each event must have a
/// listener.
pub fn check_coverage(jdk: &Jdk) -> Result<()> {
    let header = fs::read_to_string(jdk.home.join("include/jvmti.h"))?;
    let mut agents = String::new();
    for path in [project::entries(&folder())?, project::entries(&support())?].concat() {
        if path.extension().is_some_and(|kind| kind == "c" || kind == "h") {
            agents += &fs::read_to_string(path)?;
        }
    }
    let unused = unused(&header, &agents)?;
    ensure!(unused.is_empty(), "no agent uses {}", unused.join(", "));
    Ok(())
}

fn unused<'a>(header: &'a str, agents: &str) -> Result<Vec<&'a str>> {
    let functions = names_after(header, "jvmtiError (JNICALL *");
    let events = names_after(header, "typedef void (JNICALL *jvmtiEvent");
    functions.first().and(events.first()).context("jvmti.h has no functions or no events")?;
    let called = [names_after(agents, "DO("), names_after(agents, "OUTCOME(")].concat();
    let heard = names_after(agents, "LISTEN(");
    // The header declares the type of extension functions in the same way.
    let functions = functions.into_iter().filter(|name| !name.starts_with("jvmti") && !called.contains(name));
    Ok(functions.chain(events.into_iter().filter(|name| *name != "Reserved" && !heard.contains(name))).collect())
}

fn names_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    text.split(prefix).skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next()).collect()
}

#[cfg(test)]
mod tests {
    use super::unused;

    #[test]
    fn a_refused_call_or_a_longer_name_is_no_use() {
        let header =
            "jvmtiError (JNICALL *GetTime) (); jvmtiError (JNICALL *GetTag) (); jvmtiError (JNICALL *SetTag) ();
            typedef void (JNICALL *jvmtiEventVMInit) (); typedef void (JNICALL *jvmtiEventVMDeath) ();";
        let agents = "DO(GetTimerInfo, &info); TRY(GetTag, NULL); DO(SetTag, object, 1); LISTEN(VMInit);";
        assert_eq!(unused(header, agents).unwrap(), ["GetTime", "GetTag", "VMDeath"]);
        assert!(unused("", agents).is_err());
    }
}
