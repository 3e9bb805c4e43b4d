//! Fetching libraries with the user's Maven.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use sleipnir::jdk::Jdk;

use crate::project;

const BUILD_CLASS_PATH: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";

/// The files of `dependencies` and of all that they need. The answer is kept in `folder`.
pub fn class_path(jdk: &Jdk, dependencies: &[&str], folder: &Path) -> Result<String> {
    if dependencies.is_empty() {
        return Ok(String::new());
    }
    let (pom, pom_file, list) = (pom(dependencies), folder.join("pom.xml"), folder.join("class-path.txt"));
    let is_current = fs::read_to_string(&pom_file).is_ok_and(|earlier| earlier == pom);
    let kept = fs::read_to_string(&list).ok().filter(|files| files.split(':').all(|file| Path::new(file).exists()));
    if let Some(files) = kept.filter(|_| is_current) {
        return Ok(files);
    }
    eprintln!("Fetching {}", dependencies.join(", "));
    _ = fs::remove_file(&list);
    fs::write(&pom_file, pom)?;
    let mut maven = Command::new("mvn");
    maven
        .current_dir(folder)
        .env("JAVA_HOME", &jdk.home)
        .env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    maven.args(["--batch-mode", "--quiet", BUILD_CLASS_PATH, "-Dmdep.outputFile=class-path.txt"]);
    project::run(&mut maven).context("Maven, which must be on the PATH, could not fetch the libraries")?;
    Ok(fs::read_to_string(list)?)
}

fn pom(dependencies: &[&str]) -> String {
    let elements = |coordinates: &str| -> String {
        let tags = ["groupId", "artifactId", "version", "type", "classifier"];
        tags.iter().zip(coordinates.split(':')).map(|(tag, text)| format!("<{tag}>{text}</{tag}>")).collect()
    };
    let dependencies: String =
        dependencies.iter().map(|each| format!("<dependency>{}</dependency>", elements(each))).collect();
    let own = elements("sleipnir:ecosystem:0");
    format!("<project><modelVersion>4.0.0</modelVersion>{own}<dependencies>{dependencies}</dependencies></project>\n")
}
