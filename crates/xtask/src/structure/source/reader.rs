//! Notes the names that an item declares and the paths that it mentions. A `use` in a function counts for the whole
//! module.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, Item, UseTree, Visibility};

use super::{Crate, Glob, Meaning, Mention, ModuleId, ROOT, Role, Segments, is_for_tests, is_private};

pub fn read(target: &mut Crate, module: ModuleId, file: &str, item: &Item) {
    Reader { target, module, file }.read(item);
}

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

    fn call(&mut self, method: &Ident) {
        let place = || format!("{}:{}", self.file, method.span().start().line);
        self.target.modules[self.module].calls.entry(method.to_string()).or_insert_with(place);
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
                    if let [TokenTree::Ident(word), after @ ..] = rest
                        && !starts_with_colons(after)
                    {
                        if let [TokenTree::Group(_), ..] = after {
                            self.call(word);
                        }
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

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        if let (None, syn::Type::Path(owner)) = (&item.trait_, &*item.self_ty) {
            let owner: Segments = owner.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
            for member in &item.items {
                if let syn::ImplItem::Fn(method) = member {
                    self.target.modules[self.module].methods.push((owner.clone(), method.sig.ident.to_string()));
                }
            }
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        self.call(&call.method);
        visit::visit_expr_method_call(self, call);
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

fn segments(words: &[&Ident]) -> Segments {
    words.iter().map(|word| word.unraw().to_string()).collect()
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
