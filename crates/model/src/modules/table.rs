//! Modules, their packages, and who may read and use them (JVMS 5.3.6 and 5.4.4).

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

pub const JAVA_BASE: &str = "java.base";

/// Tells one class loader from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoaderKey(pub usize);

impl LoaderKey {
    pub const BOOT: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModuleId {
    Named(u32),
    Unnamed(LoaderKey),
}

#[derive(Clone)]
pub struct NamedModule<Object> {
    pub name: Arc<str>,
    pub version: Option<Arc<str>>,
    pub location: Option<Arc<str>>,
    pub open: bool,
    /// Its `java.lang.Module`.
    pub object: Object,
}

/// The other end of a read edge or an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    Everyone,
    AllUnnamed,
    Module(ModuleId),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Denial {
    NotReadable,
    NotExported,
}

struct Package {
    module: u32,
    exported_to: Vec<Audience>,
}

/// Package names have slashes.
#[derive(Default)]
struct LoaderModules {
    modules: HashMap<Arc<str>, u32>,
    packages: HashMap<Box<[u8]>, Package>,
}

pub struct Table<Object> {
    /// `None` marks an index that is free again.
    modules: Vec<Option<NamedModule<Object>>>,
    free_indices: Vec<u32>,
    loaders: HashMap<LoaderKey, LoaderModules>,
    reads: HashSet<(u32, Audience)>,
}

impl<Object> Default for Table<Object> {
    fn default() -> Self {
        Self { modules: Vec::new(), free_indices: Vec::new(), loaders: HashMap::new(), reads: HashSet::new() }
    }
}

impl<Object> Table<Object> {
    /// The error is the message of an `IllegalStateException`.
    pub fn define(
        &mut self,
        loader: LoaderKey,
        module: NamedModule<Object>,
        packages: Vec<Box<[u8]>>,
    ) -> Result<u32, String> {
        let own = self.loaders.entry(loader).or_default();
        if own.modules.contains_key(&module.name) {
            return Err(format!("Module {} is already defined", module.name));
        }
        if let Some((name, taken)) = packages.iter().find_map(|name| own.packages.get_key_value(name)) {
            return Err(format!(
                "Package {} for module {} is already in another module, {}, defined to the class loader",
                String::from_utf8_lossy(name).replace('/', "."),
                module.name,
                self.modules[taken.module as usize].as_ref().map_or("", |module| &module.name)
            ));
        }
        let index = self.free_indices.pop().unwrap_or_else(|| {
            self.modules.push(None);
            self.modules.len() as u32 - 1
        });
        own.modules.insert(module.name.clone(), index);
        own.packages
            .extend(packages.into_iter().map(|name| (name, Package { module: index, exported_to: Vec::new() })));
        self.modules[index as usize] = Some(module);
        Ok(index)
    }

    pub fn forget(&mut self, loaders: impl Iterator<Item = LoaderKey>) {
        let mut gone = HashSet::new();
        for loader in loaders {
            gone.insert(ModuleId::Unnamed(loader));
            for index in self.loaders.remove(&loader).into_iter().flat_map(|own| own.modules.into_values()) {
                gone.insert(ModuleId::Named(index));
                self.modules[index as usize] = None;
                self.free_indices.push(index);
            }
        }
        let remains = |audience: &Audience| !matches!(audience, Audience::Module(module) if gone.contains(module));
        self.reads.retain(|(from, to)| !gone.contains(&ModuleId::Named(*from)) && remains(to));
        for package in self.loaders.values_mut().flat_map(|own| own.packages.values_mut()) {
            package.exported_to.retain(remains);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &NamedModule<Object>> {
        self.modules.iter().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.modules.is_empty()
    }

    pub fn named(&self, module: ModuleId) -> Option<&NamedModule<Object>> {
        if let ModuleId::Named(index) = module { self.modules.get(index as usize)?.as_ref() } else { None }
    }

    pub fn find(&self, loader: LoaderKey, name: &str) -> Option<u32> {
        self.loaders.get(&loader)?.modules.get(name).copied()
    }

    fn package(&self, loader: LoaderKey, name: &[u8]) -> Option<&Package> {
        self.loaders.get(&loader)?.packages.get(name)
    }

    pub fn module_of(&self, loader: LoaderKey, package: &[u8]) -> ModuleId {
        self.package(loader, package).map_or(ModuleId::Unnamed(loader), |package| ModuleId::Named(package.module))
    }

    pub fn add_reads(&mut self, from: u32, to: Audience) {
        self.reads.insert((from, to));
    }

    /// False if `module` has no such package.
    pub fn add_export(&mut self, loader: LoaderKey, module: u32, package: &[u8], to: Audience) -> bool {
        let found = self.loaders.get_mut(&loader).and_then(|own| own.packages.get_mut(package));
        let Some(package) = found.filter(|package| package.module == module) else { return false };
        if !package.exported_to.contains(&to) {
            package.exported_to.push(to);
        }
        true
    }

    /// Whether code in `from` may use the public classes of `package` in `loader`.
    pub fn check_access(&self, from: ModuleId, loader: LoaderKey, package: &[u8]) -> Result<(), Denial> {
        let package = self.package(loader, package);
        let to = package.map_or(ModuleId::Unnamed(loader), |package| ModuleId::Named(package.module));
        if from == to {
            return Ok(());
        }
        let target = self.named(to);
        if let ModuleId::Named(reader) = from {
            let implied = match target {
                Some(module) => &*module.name == JAVA_BASE,
                None => self.reads.contains(&(reader, Audience::AllUnnamed)),
            };
            if !implied && !self.reads.contains(&(reader, Audience::Module(to))) {
                return Err(Denial::NotReadable);
            }
        }
        let admits = |audience: &Audience| match *audience {
            Audience::Everyone => true,
            Audience::AllUnnamed => matches!(from, ModuleId::Unnamed(_)),
            Audience::Module(module) => module == from,
        };
        match package.zip(target) {
            Some((package, module)) if !module.open && !package.exported_to.iter().any(admits) => {
                Err(Denial::NotExported)
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const APP: LoaderKey = LoaderKey(8);

    fn define(table: &mut Table<()>, name: &'static str, package: &str) -> Result<u32, String> {
        let module = NamedModule { name: name.into(), version: None, location: None, open: false, object: () };
        table.define(APP, module, vec![package.as_bytes().into()])
    }

    #[test]
    fn access_needs_both_a_read_edge_and_an_export() {
        let mut table = Table::default();
        let (a, b) = (define(&mut table, "a", "p").unwrap(), define(&mut table, "b", "q").unwrap());
        let from = ModuleId::Named(a);
        assert_eq!(table.check_access(from, APP, b"q"), Err(Denial::NotReadable));
        table.add_reads(a, Audience::Module(ModuleId::Named(b)));
        assert_eq!(table.check_access(from, APP, b"q"), Err(Denial::NotExported));
        assert!(table.add_export(APP, b, b"q", Audience::Module(from)));
        assert_eq!(table.check_access(from, APP, b"q"), Ok(()));
        assert_eq!(table.check_access(ModuleId::Unnamed(APP), APP, b"q"), Err(Denial::NotExported));
        assert_eq!(table.check_access(from, APP, b"loose"), Err(Denial::NotReadable));
    }

    #[test]
    fn a_package_belongs_to_one_module_of_a_loader() {
        let mut table = Table::default();
        define(&mut table, "a", "p/q").unwrap();
        assert!(define(&mut table, "b", "p/q").unwrap_err().starts_with("Package p.q for module b is already in"));
        assert_eq!(table.find(APP, "b"), None);
    }
}
