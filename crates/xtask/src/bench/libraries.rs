//! The libraries that a benchmark names in lines of the form `// needs: GROUP:ARTIFACT:VERSION`.

use std::fs;

use anyhow::Result;
use sleipnir::jdk::Jdk;

use crate::maven;
use crate::project::{self, Source};

pub const GROUP: &str = "libraries";

/// Empty for a benchmark that needs none.
pub fn class_path(jdk: &Jdk, source: &Source) -> Result<String> {
    let text = fs::read_to_string(&source.path)?;
    let needed: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("// needs: ")).collect();
    let folder = project::target().join(GROUP).join(&source.class);
    if !needed.is_empty() {
        fs::create_dir_all(&folder)?;
    }
    maven::class_path(jdk, &needed, &folder)
}
