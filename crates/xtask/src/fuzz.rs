//! `cargo xtask fuzz`: runs `fuzz/class_file.rs` under cargo-fuzz, starting from the classes of the test programs.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk;

use crate::{javac, jdks, programs, project};

const CARGO_FUZZ: &str = "cargo-fuzz@0.13.2";
const LARGEST_INPUT: usize = 6000;
/// The last class file version that is verified by type inference alone.
const INFERRED_VERSION: [u8; 4] = [0, 0, 0, 49];

pub fn run(parser: &mut Parser) -> Result<()> {
    let mut minutes: u32 = 20;
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("minutes") => minutes = parser.value()?.parse()?,
            other => return Err(other.unexpected().into()),
        }
    }
    let (tools, folder) = (project::target().join("tools"), project::target().join("fuzz"));
    let cargo_fuzz = tools.join("bin/cargo-fuzz");
    if !cargo_fuzz.exists() {
        project::run(project::cargo().args(["install", "--locked", "--debug", CARGO_FUZZ, "--root"]).arg(&tools))?;
    }
    let corpus = folder.join("corpus");
    write_seeds(&corpus)?;
    // The code under test has no `unsafe`, so it needs no sanitizer, and so no nightly compiler.
    project::run(
        Command::new(cargo_fuzz)
            .current_dir(project::root())
            .args(["run", "--sanitizer=none", "--codegen-units=16", "--target-dir"])
            .args([&folder, Path::new("class_file"), &corpus])
            .args(["--", "-timeout=20", &format!("-max_len={LARGEST_INPUT}")])
            .arg(format!("-max_total_time={}", 60 * minutes)),
    )
}

fn write_seeds(corpus: &Path) -> Result<()> {
    fs::create_dir_all(corpus)?;
    let jdk = &jdks::obtain_some(&jdk::SUPPORTED, |version| format!("JDK {version}"))?[0];
    let programs = programs::find(&[])?;
    let units: Vec<_> = programs.iter().filter(|each| each.runs_on(jdk.version)).map(|each| each.unit()).collect();
    for classes in javac::compile(jdk, &units)? {
        for path in project::entries(&classes)?.iter().filter(|path| path.is_file()) {
            let mut bytes = fs::read(path)?;
            if bytes.len() <= LARGEST_INPUT {
                let seed = corpus.join(path.file_name().expect("a file"));
                fs::write(&seed, &bytes)?;
                bytes[4..8].copy_from_slice(&INFERRED_VERSION);
                fs::write(seed.with_extension("old"), &bytes)?;
            }
        }
    }
    Ok(())
}
