//! `cargo xtask test-install`: installs the last commit from a git URL into an empty folder, and uses it from there.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use sleipnir::jdk;

use crate::{jdks, project};

const HELLO: &str = r#"void main() { IO.println("Hello from " + System.getProperty("java.vm.name")); }"#;

pub fn run() -> Result<()> {
    let jdk = &jdks::obtain_some(&jdk::SUPPORTED, |version| format!("JDK {version}"))?[0];
    let scratch = tempfile::Builder::new().prefix("café noir ").tempdir()?;
    let folder = scratch.path();
    // Built outside the checkout, so that nothing of it but the commit can be used.
    project::run(
        project::cargo()
            .current_dir(folder)
            .env_remove("CARGO_TARGET_DIR")
            .args(["install", "--locked", "--git", &format!("file://{}", project::root().display()), "sleipnir"])
            .arg("--root")
            .arg(folder),
    )?;

    let output_of = |arguments: &[&str]| -> Result<String> {
        let mut command = Command::new(folder.join("bin/sleipnir"));
        command.current_dir(folder).env("SLEIPNIR_JDK", &jdk.home).env("XDG_CACHE_HOME", folder.join("cache"));
        let output = command.env("LC_ALL", "C.UTF-8").args(arguments).output()?;
        ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    };
    fs::write(folder.join("Hello.java"), HELLO)?;
    let greeting = output_of(&["Hello.java"])?;
    ensure!(greeting == "Hello from Sleipnir 64-Bit Server VM\n", "the program printed {greeting:?}");
    if jdk.version >= 28 {
        fs::copy(project::root().join("examples/Demo.java"), folder.join("Demo.java"))?;
        print!("{}", output_of(&["--enable-preview", "--add-modules=jdk.incubator.vector", "Demo.java"])?);
    }
    println!("The installed command works.");
    Ok(())
}
