//! Reads a crate's tree of modules: the names that each declares, and the paths that it mentions. Test code is left
//! out.

mod reader;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, Item, ItemMod, Visibility};

use super::puzzles;

pub type Segments = Vec<String>;
/// An index into [`Crate::modules`].
pub type ModuleId = usize;
pub const ROOT: ModuleId = 0;

pub struct Crate {
    pub modules: Vec<Module>,
    pub puzzles: Vec<String>,
}

#[derive(Default)]
pub struct Module {
    pub name: String,
    pub parent: Option<ModuleId>,
    /// A name has several meanings if it is in several namespaces, or under several `cfg`s.
    pub names: HashMap<String, Vec<Declaration>>,
    pub globs: Vec<Glob>,
    /// With the file and line of the first mention.
    pub mentions: BTreeMap<Mention, String>,
    /// The methods of its `impl`s that are of no trait, each after the path of its type.
    pub methods: Vec<(Segments, String)>,
    /// The names of the methods that it calls, with the file and line of the first call.
    pub calls: BTreeMap<String, String>,
}

pub struct Declaration {
    pub meaning: Meaning,
    pub is_private: bool,
}

pub enum Meaning {
    Child(ModuleId),
    /// An item that this module defines. That is the declaring one, but for an exported macro.
    ItemOf(ModuleId),
    Import(Segments),
}

pub struct Glob {
    pub path: Segments,
    pub is_private: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub path: Segments,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Import,
    Macro,
    /// A type, a value or a local variable: never a module.
    Other,
}

impl Crate {
    /// Messages name files relative to `workspace`.
    pub fn read(name: &str, root_file: &Path, workspace: &Path) -> Result<Self> {
        let root = Module { name: name.into(), ..Module::default() };
        let mut target = Self { modules: vec![root], puzzles: Vec::new() };
        target.read_file(ROOT, root_file, folder_of(root_file), workspace)?;
        Ok(target)
    }

    /// The modules from the root down to `module`.
    pub fn ancestry(&self, module: ModuleId) -> Vec<ModuleId> {
        let mut ancestry: Vec<_> = std::iter::successors(Some(module), |&inner| self.modules[inner].parent).collect();
        ancestry.reverse();
        ancestry
    }

    pub fn mentions_crate(&self, name: &str) -> bool {
        let mut mentions = self.modules.iter().flat_map(|module| module.mentions.keys());
        mentions.any(|Mention { path, role }| path[0] == name && (path.len() > 1 || *role == Role::Import))
    }

    fn read_file(&mut self, module: ModuleId, file: &Path, children: &Path, workspace: &Path) -> Result<()> {
        let shown = file.strip_prefix(workspace).unwrap_or(file).display().to_string();
        let text = fs::read_to_string(file).with_context(|| format!("cannot read {shown}"))?;
        let tokens: TokenStream = text.parse().map_err(|error| anyhow!("{shown}: {error}"))?;
        puzzles::find(tokens.clone(), &shown, &mut self.puzzles);
        let syntax: syn::File =
            syn::parse2(tokens).map_err(|error| anyhow!("{shown}:{}: {error}", error.span().start().line))?;
        self.read_items(module, &syntax.items, &Place { file, shown: &shown, children, workspace })
    }

    fn read_items(&mut self, module: ModuleId, items: &[Item], place: &Place) -> Result<()> {
        for item in items {
            match item {
                Item::Mod(child) if !is_for_tests(&child.attrs) => self.read_child(module, child, place)?,
                _ => reader::read(self, module, place.shown, item),
            }
        }
        Ok(())
    }

    fn read_child(&mut self, parent: ModuleId, item: &ItemMod, place: &Place) -> Result<()> {
        let (child, name) = (self.modules.len(), item.ident.unraw().to_string());
        let children = &place.children.join(&name);
        self.declare(parent, &item.ident, Meaning::Child(child), is_private(&item.vis));
        self.modules.push(Module { name, parent: Some(parent), ..Module::default() });
        if let Some((_, items)) = &item.content {
            return self.read_items(child, items, &Place { children, ..*place });
        }
        let explicit_paths: Vec<_> = item.attrs.iter().filter_map(explicit_path).collect();
        if explicit_paths.is_empty() {
            let beside = children.with_extension("rs");
            let file = if beside.exists() { beside } else { children.join("mod.rs") };
            return self.read_file(child, &file, children, place.workspace);
        }
        // A module with a file for each CPU is read as all of them together.
        for path in explicit_paths {
            let file = folder_of(place.file).join(path);
            self.read_file(child, &file, folder_of(&file), place.workspace)?;
        }
        Ok(())
    }

    fn declare(&mut self, module: ModuleId, name: &Ident, meaning: Meaning, is_private: bool) {
        self.modules[module]
            .names
            .entry(name.unraw().to_string())
            .or_default()
            .push(Declaration { meaning, is_private });
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a Path,
    shown: &'a str,
    /// The folder with the files of child modules.
    children: &'a Path,
    workspace: &'a Path,
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        other => other.path().is_ident("test"),
    })
}

/// From `#[path = "..."]` or `#[cfg_attr(..., path = "...")]`.
fn explicit_path(attribute: &Attribute) -> Option<String> {
    let setting = if attribute.path().is_ident("cfg_attr") {
        let parts = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
        attribute.parse_args_with(parts).ok()?.into_iter().nth(1)?
    } else {
        attribute.meta.clone()
    };
    match &setting.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) if setting.path().is_ident("path") => {
            Some(path.value())
        }
        _ => None,
    }
}

fn is_private(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Inherited)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().expect("a file lies in a folder")
}
