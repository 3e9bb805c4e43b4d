//! The dependencies that manifests declare: whether each is allowed, and whether it is used.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jzon::JsonValue;

use super::rules::Rules;
use super::source::Crate;
use crate::project;

pub struct Workspace {
    pub packages: Vec<Package>,
    /// The keys of `[workspace.dependencies]`.
    shared_dependencies: Vec<String>,
}

pub struct Package {
    pub name: String,
    /// The first files of its library and its commands.
    pub roots: Vec<PathBuf>,
    folder: PathBuf,
    dependencies: Vec<Dependency>,
}

struct Dependency {
    /// Its key in the manifest.
    name: String,
    /// Only tests or the build script may use it.
    is_auxiliary: bool,
}

impl Workspace {
    pub fn read(root: &Path) -> Result<Self> {
        let arguments = ["metadata", "--no-deps", "--offline", "--format-version", "1"];
        let output = project::cargo().current_dir(root).args(arguments).output()?;
        ensure!(output.status.success(), "cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr));
        let metadata = jzon::parse(str::from_utf8(&output.stdout)?)?;
        // Cargo reports only those that a package inherits.
        let manifest = fs::read_to_string(root.join("Cargo.toml"))?;
        let after_title = manifest.lines().skip_while(|line| *line != "[workspace.dependencies]").skip(1);
        let entries = after_title.take_while(|line| !line.starts_with('['));
        let keys = entries.filter(|line| line.starts_with(char::is_alphabetic));
        Ok(Self {
            packages: metadata["packages"].members().map(Package::new).collect(),
            shared_dependencies: keys.filter_map(|line| line.split([' ', '=', '.']).next()).map(Into::into).collect(),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.packages.iter().any(|package| package.name == name)
    }

    pub fn unused_dependencies(&self) -> Vec<String> {
        let declared = || self.packages.iter().flat_map(|package| &package.dependencies);
        let unused = self.shared_dependencies.iter().filter(|name| !declared().any(|used| used.name == **name));
        unused.map(|name| format!("no crate uses the workspace's dependency {name}")).collect()
    }

    pub fn forbidden_dependencies(&self, package: &Package, rules: &Rules) -> Vec<String> {
        let Some((_, allowed)) = rules.crates.iter().find(|(name, _)| *name == package.name) else {
            return vec![format!("{} is not in the table of crates", package.name)];
        };
        let names = package.dependencies.iter().map(|dependency| dependency.name.as_str());
        let forbidden = names.filter(|name| self.has(name) && !allowed.contains(name));
        forbidden.map(|name| format!("{} must not know {name}", package.name)).collect()
    }
}

impl Package {
    fn new(package: &JsonValue) -> Self {
        let is_product =
            |target: &&JsonValue| ["lib", "cdylib", "bin"].iter().any(|&kind| target["kind"].contains(kind));
        let products = package["targets"].members().filter(is_product);
        let dependency = |dependency: &JsonValue| Dependency {
            name: dependency["rename"].as_str().map_or_else(|| dependency["name"].to_string(), Into::into),
            is_auxiliary: !dependency["kind"].is_null(),
        };
        Self {
            name: package["name"].to_string(),
            roots: products.map(|target| target["src_path"].to_string().into()).collect(),
            folder: Path::new(&package["manifest_path"].to_string()).with_file_name(""),
            dependencies: package["dependencies"].members().map(dependency).collect(),
        }
    }

    pub fn unused_dependencies(&self, targets: &[Crate]) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        for Dependency { name, is_auxiliary } in &self.dependencies {
            let in_code = name.replace('-', "_");
            let is_used = if *is_auxiliary {
                any_source_contains(&self.folder, &format!("{in_code}::"))?
            } else {
                targets.iter().any(|target| target.mentions_crate(&in_code))
            };
            if !is_used {
                faults.push(format!("{} does not use its dependency {name}", self.name));
            }
        }
        Ok(faults)
    }
}

fn any_source_contains(path: &Path, text: &str) -> Result<bool> {
    if !path.is_dir() {
        return Ok(path.extension().is_some_and(|kind| kind == "rs") && fs::read_to_string(path)?.contains(text));
    }
    for entry in project::entries(path)? {
        if any_source_contains(&entry, text)? {
            return Ok(true);
        }
    }
    Ok(false)
}
