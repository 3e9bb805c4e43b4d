//! `cargo xtask vectors`: every operation of the Vector API, for every lane type and shape, at each register width.

use anyhow::{Result, ensure};

use crate::project::Vm;
use crate::{javac, jdks, programs};

const WIDTHS: [&str; 3] = ["-XX:UseAVX=3", "-XX:UseAVX=2", "-XX:MaxVectorSize=16"];
const EVERY_CASE: &str = "1";

pub fn run() -> Result<()> {
    let unit = programs::find(&["own/VectorCoverage".into()])?.remove(0).unit();
    let vm = Vm::build_release()?;
    for version in [25, 28] {
        let jdk = jdks::obtain(version)?;
        let classes = javac::compile(&jdk, std::slice::from_ref(&unit))?.remove(0);
        for width in WIDTHS {
            eprint!("JDK {version} {width}: ");
            let mut command = vm.command(&jdk, 1800);
            command.args([width, "-XX:+VerifyIR", "-XX:+AbortVMOnCompilationFailure"]).args(&unit.vm_flags);
            let status = command.arg("-cp").arg(&classes).args(["VectorCoverage", EVERY_CASE]).status()?;
            ensure!(status.success(), "the cases above failed");
        }
    }
    Ok(())
}
