//! Finds an `if` or `match` that stands as the head of another. Its value deserves a name and a line.

use proc_macro2::{TokenStream, TokenTree};

/// Looks at tokens rather than syntax, so that macros are covered too.
pub fn find(tokens: TokenStream, file: &str, faults: &mut Vec<String>) {
    let mut previous = None;
    for token in tokens {
        let keyword = match &token {
            TokenTree::Ident(word) => ["if", "match"].into_iter().find(|keyword| word == keyword),
            _ => None,
        };
        if let (Some(outer), Some(inner)) = (previous, keyword) {
            faults.push(format!("{file}:{}: `{outer} {inner}`: name the inner value first", token.span().start().line));
        }
        if let TokenTree::Group(group) = token {
            find(group.stream(), file, faults);
        }
        previous = keyword;
    }
}
