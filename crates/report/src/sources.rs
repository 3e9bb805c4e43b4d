//! Finds the source files of classes.

use std::fs;
use std::path::{Component, Path, PathBuf};

const EXTENSIONS: [&str; 5] = ["java", "kt", "scala", "groovy", "clj"];
const USUAL_FOLDERS: [&str; 6] = ["", "src", "src/main/java", "src/test/java", "src/jmh/java", "src/main/kotlin"];
/// Gradle's classes lie this far below their project, in `build/classes/java/main`.
const DEEPEST_CLASSES: usize = 4;
const LARGEST_FILE: u64 = 1 << 20;

/// The folders in which packages may start.
pub struct SourcePath(Vec<PathBuf>);

impl SourcePath {
    /// `command` has the main class and its arguments, among which may be a source file that is being run.
    pub fn new(given: &str, class_path: &str, command: &str) -> Self {
        let mut folders: Vec<PathBuf> = given.split(':').filter(|it| !it.is_empty()).map(PathBuf::from).collect();
        // The launcher has joined the arguments with spaces, which the path may hold too.
        let launched = command.split_once("SourceLauncher ").and_then(|(_, rest)| Some(&rest[..rest.find(".java")?]));
        folders.extend(launched.into_iter().flat_map(|file| Path::new(file).ancestors().skip(1)).map(Path::to_owned));
        let near_classes =
            class_path.split(':').flat_map(|entry| Path::new(entry).ancestors().take(DEEPEST_CLASSES + 1));
        let mut projects: Vec<&Path> = [Path::new("")].into_iter().chain(near_classes).collect();
        projects.dedup();
        folders.extend(projects.iter().flat_map(|project| USUAL_FOLDERS.map(|folder| project.join(folder))));
        Self(folders)
    }

    /// The name comes from a class file, so it may lead only to a source file below one of the folders.
    pub fn read(&self, file: &str) -> Option<String> {
        let file = Path::new(file);
        let is_source = file.extension().is_some_and(|extension| EXTENSIONS.iter().any(|&known| extension == known));
        if !is_source || !file.components().all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let is_readable = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE);
        let path = self.0.iter().map(|folder| folder.join(file)).find(is_readable)?;
        Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::SourcePath;

    const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

    #[test]
    fn sources_are_found_below_the_folders_and_nowhere_else() {
        let launched = format!("jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher {EXAMPLES}/Demo.java 3");
        for path in
            [SourcePath::new(EXAMPLES, "", ""), SourcePath::new("", EXAMPLES, ""), SourcePath::new("", "", &launched)]
        {
            assert!(path.read("Demo.java").is_some());
            for file in ["../examples/Demo.java", &format!("{EXAMPLES}/Demo.java"), "Cargo.toml"] {
                assert_eq!(path.read(file), None, "{file}");
            }
        }
    }
}
