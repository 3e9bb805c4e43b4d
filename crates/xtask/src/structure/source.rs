//! Reads a crate's tree of modules: the names that each declares, and the paths that it mentions. Test code is left out.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, Item, ItemMod, UseTree, Visibility};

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
                _ => Reader { target: self, module, file: place.shown }.read(item),
            }
        }
        Ok(())
    }

    fn read_child(&mut self, parent: ModuleId, item: &ItemMod, place: &Place) -> Result<()> {
        let (child, name) = (self.modules.len(), item.ident.to_string());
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
        self.modules[module].names.entry(name.to_string()).or_default().push(Declaration { meaning, is_private });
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

/// Notes one module's names and mentions. A `use` in a function counts for the whole module.
struct Reader<'a> {
    target: &'a mut Crate,
    module: ModuleId,
    file: &'a str,
}

impl Reader<'_> {
    fn read(&mut self, item: &Item) {
        if is_for_tests(attributes(item)) {
            return;
        }
        if let Some((name, visibility)) = definition(item) {
            self.define(name, is_private(visibility));
        }
        if let Item::Macro(item) = item {
            self.define_by_macro(item);
        }
        self.visit_item(item);
    }

    fn define(&mut self, name: &Ident, is_private: bool) {
        self.target.declare(self.module, name, Meaning::ItemOf(self.module), is_private);
    }

    fn define_by_macro(&mut self, item: &syn::ItemMacro) {
        if let Some(name) = &item.ident {
            self.define(name, true);
            if item.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export")) {
                self.target.declare(ROOT, name, Meaning::ItemOf(self.module), false);
            }
            return;
        }
        // Macros are not expanded. One is taken to define its first word, and each that follows an item's keyword.
        let mut is_name = true;
        for token in item.mac.tokens.clone() {
            let word = as_word(&token);
            if let Some(name) = word.filter(|_| is_name) {
                self.define(name, false);
            }
            is_name = word.is_some_and(|word| ITEM_KEYWORDS.iter().any(|keyword| word == keyword));
        }
    }

    fn mention(&mut self, words: &[&Ident], role: Role) {
        let Some(last) = words.last() else { return };
        let mention = Mention { path: segments(words), role };
        let place = || format!("{}:{}", self.file, last.span().start().line);
        self.target.modules[self.module].mentions.entry(mention).or_insert_with(place);
    }

    fn mention_path(&mut self, path: &syn::Path, role: Role) {
        self.mention(&path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>(), role);
        path.segments.iter().for_each(|segment| self.visit_path_arguments(&segment.arguments));
    }

    fn import(&mut self, prefix: &[&Ident], tree: &UseTree, is_private: bool) {
        let (word, alias) = match tree {
            UseTree::Path(path) => return self.import(&[prefix, &[&path.ident]].concat(), &path.tree, is_private),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(prefix, tree, is_private)),
            UseTree::Glob(_) => {
                self.target.modules[self.module].globs.push(Glob { path: segments(prefix), is_private });
                return self.mention(prefix, Role::Import);
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(&rename.rename)),
        };
        let path = if word == "self" && !prefix.is_empty() { prefix.to_vec() } else { [prefix, &[word]].concat() };
        let name = alias.unwrap_or(path[path.len() - 1]);
        self.target.declare(self.module, name, Meaning::Import(segments(&path)), is_private);
        self.mention(&path, Role::Import);
    }

    /// Finds the paths in a macro's tokens, which need not be Rust.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Ident(word) => rest = self.scan_path(word, rest),
                // A field or a method.
                TokenTree::Punct(dot) if dot.as_char() == '.' && dot.spacing() == Spacing::Alone => {
                    if let [TokenTree::Ident(_), after @ ..] = rest
                        && !starts_with_colons(after)
                    {
                        rest = after;
                    }
                }
                _ => {}
            }
        }
    }

    /// Returns the tokens after the path that starts with `first`.
    fn scan_path<'t>(&mut self, first: &'t Ident, mut rest: &'t [TokenTree]) -> &'t [TokenTree] {
        let mut words = vec![first];
        while starts_with_colons(rest)
            && let Some(word) = rest.get(2).and_then(as_word)
        {
            words.push(word);
            rest = &rest[3..];
        }
        let role = match rest {
            [bang, TokenTree::Group(_), ..] if is_mark(bang, '!') => Role::Macro,
            // It goes on with `{..}`, `*` or a macro's variable, so it may name a module.
            _ if starts_with_colons(rest) => Role::Import,
            _ => Role::Other,
        };
        self.mention(&words, role);
        rest
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        if !is_for_tests(attributes(item)) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &'ast syn::ImplItemFn) {
        if !is_for_tests(&function.attrs) {
            visit::visit_impl_item_fn(self, function);
        }
    }

    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        self.import(&[], &item.tree, is_private(&item.vis));
    }

    fn visit_item_extern_crate(&mut self, item: &'ast syn::ItemExternCrate) {
        self.mention(&[&item.ident], Role::Import);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.mention_path(path, Role::Other);
    }

    fn visit_macro(&mut self, invocation: &'ast syn::Macro) {
        self.mention_path(&invocation.path, Role::Macro);
        self.scan(invocation.tokens.clone());
    }

    fn visit_attribute(&mut self, _: &'ast Attribute) {}
}

const ITEM_KEYWORDS: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];

fn definition(item: &Item) -> Option<(&Ident, &Visibility)> {
    Some(match item {
        Item::Const(item) => (&item.ident, &item.vis),
        Item::Enum(item) => (&item.ident, &item.vis),
        Item::Fn(item) => (&item.sig.ident, &item.vis),
        Item::Static(item) => (&item.ident, &item.vis),
        Item::Struct(item) => (&item.ident, &item.vis),
        Item::Trait(item) => (&item.ident, &item.vis),
        Item::Type(item) => (&item.ident, &item.vis),
        Item::Union(item) => (&item.ident, &item.vis),
        _ => return None,
    })
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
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

fn segments(words: &[&Ident]) -> Segments {
    words.iter().map(ToString::to_string).collect()
}

fn as_word(token: &TokenTree) -> Option<&Ident> {
    if let TokenTree::Ident(word) = token { Some(word) } else { None }
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == mark)
}

fn starts_with_colons(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [first, second, ..] if is_mark(first, ':') && is_mark(second, ':'))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().expect("a file lies in a folder")
}
