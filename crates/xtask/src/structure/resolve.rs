//! Follows a path through imports and re-exports to the module that defines what it names.

use std::collections::HashMap;

use super::source::{Crate, Meaning, Mention, ModuleId, ROOT, Role};

#[derive(Clone, Copy)]
enum Found {
    Module(ModuleId),
    ItemOf(ModuleId),
    /// In another crate.
    Foreign,
}

/// None for what another crate defines, and several if that depends on a `cfg`.
pub fn definers(target: &Crate, module: ModuleId, mention: &Mention) -> Vec<ModuleId> {
    let mut resolver = Resolver { target, open: Vec::new() };
    let mut found = resolver.path(module, &mention.path);
    // A macro is in scope below its definition without an import.
    if found.is_empty() && mention.role == Role::Macro && mention.path.len() == 1 {
        found = resolver.name(ROOT, &mention.path[0], module);
    }
    let definer = |found| match found {
        Found::ItemOf(module) => Some(module),
        Found::Module(module) if mention.role == Role::Import => Some(module),
        _ => None,
    };
    let mut definers: Vec<_> = found.into_iter().filter_map(definer).collect();
    definers.sort_unstable();
    definers.dedup();
    definers
}

/// The methods that a part of the crate adds to another part's type, by name, with that part. A call of one names no
/// path, yet it uses that part. Types are not known here, so a name that two methods have is left out.
pub fn added_methods(target: &Crate) -> HashMap<&str, ModuleId> {
    let top = |module: ModuleId| target.ancestry(module).get(1).copied();
    let mut homes: HashMap<&str, Option<ModuleId>> = HashMap::new();
    for (id, module) in target.modules.iter().enumerate() {
        for (owner, name) in &module.methods {
            let definers = definers(target, id, &Mention { path: owner.clone(), role: Role::Other });
            let is_added = definers.iter().any(|definer| *definer != ROOT && top(*definer) != top(id));
            homes.entry(name).and_modify(|home| *home = None).or_insert(top(id).filter(|_| is_added));
        }
    }
    homes.into_iter().filter_map(|(name, home)| Some((name, home?))).collect()
}

struct Resolver<'a> {
    target: &'a Crate,
    /// The imports that are being followed, since globs may lead in a circle.
    open: Vec<&'a [String]>,
}

impl<'a> Resolver<'a> {
    fn path(&mut self, from: ModuleId, path: &[String]) -> Vec<Found> {
        let mut found = self.name(from, &path[0], from);
        for word in &path[1..] {
            // If a function shares its name with a module, a path goes on through the module.
            let modules = modules_among(&found);
            if modules.is_empty() {
                break;
            }
            found.clear();
            for module in modules {
                let inner = self.name(module, word, from);
                // What cannot be found was made there by a macro.
                found.extend(if inner.is_empty() { vec![Found::ItemOf(module)] } else { inner });
            }
        }
        found
    }

    /// What `word` means in `module`, as far as `user` may see it.
    fn name(&mut self, module: ModuleId, word: &str, user: ModuleId) -> Vec<Found> {
        let scope = &self.target.modules[module];
        match word {
            "crate" => return vec![Found::Module(ROOT)],
            "self" => return vec![Found::Module(module)],
            "super" => return scope.parent.map(Found::Module).into_iter().collect(),
            _ => {}
        }
        let sees_private = self.target.ancestry(user).contains(&module);
        let mut found = Vec::new();
        let declarations = scope.names.get(word).into_iter().flatten();
        for declaration in declarations.filter(|declaration| sees_private || !declaration.is_private) {
            match &declaration.meaning {
                Meaning::Child(child) => found.push(Found::Module(*child)),
                Meaning::ItemOf(definer) => found.push(Found::ItemOf(*definer)),
                Meaning::Import(path) => found.extend(self.following(path, |this| this.import(module, path))),
            }
        }
        if found.is_empty() {
            for glob in scope.globs.iter().filter(|glob| sees_private || !glob.is_private) {
                found.extend(self.following(&glob.path, |this| this.through_glob(module, &glob.path, word)));
            }
        }
        found
    }

    fn import(&mut self, module: ModuleId, path: &[String]) -> Vec<Found> {
        let found = self.path(module, path);
        if found.is_empty() { vec![Found::Foreign] } else { found }
    }

    fn through_glob(&mut self, module: ModuleId, glob: &[String], word: &str) -> Vec<Found> {
        let sources = modules_among(&self.path(module, glob));
        sources.into_iter().flat_map(|source| self.name(source, word, module)).collect()
    }

    fn following(&mut self, import: &'a [String], follow: impl FnOnce(&mut Self) -> Vec<Found>) -> Vec<Found> {
        if self.open.iter().any(|&open| std::ptr::eq(open, import)) {
            return Vec::new();
        }
        self.open.push(import);
        let found = follow(self);
        self.open.pop();
        found
    }
}

fn modules_among(found: &[Found]) -> Vec<ModuleId> {
    found.iter().filter_map(|found| if let Found::Module(module) = found { Some(*module) } else { None }).collect()
}
