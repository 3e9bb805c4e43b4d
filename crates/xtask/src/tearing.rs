//! `cargo xtask tearing`: a long race on every flat layout, and proof that the race would notice a torn value.

use anyhow::{Result, ensure};
use sleipnir::jdk::Jdk;

use crate::project::Vm;
use crate::{javac, jdks, programs};

const READS: &str = "100000000";
const NOTHING_TORN: &str = "torn: []";

const ADAPTIVE_ARRAYS: &str = "100000";

pub fn run() -> Result<()> {
    let (jdk, vm) = (jdks::obtain(28)?, Vm::build_release()?);
    race_on_layouts(&vm, &jdk)?;
    race_on_changing_layouts(&vm, &jdk)
}

fn race_on_changing_layouts(vm: &Vm, jdk: &Jdk) -> Result<()> {
    let unit = programs::find(&["values/RacingAdaptiveArrays".into()])?.remove(0).unit();
    let classes = javac::compile(jdk, std::slice::from_ref(&unit))?.remove(0);
    for tier in ["-Xint", "-Xmixed"] {
        let mut command = vm.command(jdk, 900);
        command.arg(tier).args(&unit.vm_flags).arg("-cp").arg(&classes);
        let output = command.args(["RacingAdaptiveArrays", ADAPTIVE_ARRAYS]).output()?;
        ensure!(output.status.success(), "the race failed: {}", String::from_utf8_lossy(&output.stderr));
        let report = String::from_utf8(output.stdout)?;
        print!("{tier}, arrays that change their layout: {report}");
        ensure!(report.trim() == "torn: 0, lost: 0", "that is the wrong outcome");
    }
    Ok(())
}

fn race_on_layouts(vm: &Vm, jdk: &Jdk) -> Result<()> {
    let unit = programs::find(&["values/RacingLayouts".into()])?.remove(0).unit();
    let classes = javac::compile(jdk, std::slice::from_ref(&unit))?.remove(0);
    for tier in ["-Xint", "-Xmixed"] {
        for protection in ["-XX:-TearFlatValues", "-XX:+TearFlatValues"] {
            let mut command = vm.command(jdk, 900);
            command.args([tier, protection]).args(&unit.vm_flags).arg("-cp").arg(&classes);
            let output = command.args(["RacingLayouts", READS]).output()?;
            ensure!(output.status.success(), "the race failed: {}", String::from_utf8_lossy(&output.stderr));
            let report = String::from_utf8(output.stdout)?;
            print!("{tier} {protection}: {report}");
            ensure!(report.contains(NOTHING_TORN) == protection.starts_with("-XX:-"), "that is the wrong outcome");
        }
    }
    Ok(())
}
