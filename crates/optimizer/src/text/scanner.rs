//! Reads the words, numbers and signs of one line.

use std::fmt;

use super::names::is_in_word;
use super::words::Word;

#[derive(Debug)]
pub struct SyntaxError(pub(super) String);

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub type Parsed<T> = Result<T, SyntaxError>;

/// Every method skips the spaces before what it reads, unless it says otherwise.
#[derive(Clone, Copy, Default)]
pub struct Scanner<'t> {
    line: &'t str,
    rest: &'t str,
}

impl<'t> Scanner<'t> {
    pub fn new(line: &'t str) -> Self {
        Self { line, rest: line }
    }

    pub fn rest(&self) -> &'t str {
        self.rest.trim_ascii_start()
    }

    pub fn skip_rest(&mut self) {
        self.rest = "";
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        let place = if self.rest().is_empty() { "the end".into() } else { format!("`{}`", self.rest()) };
        SyntaxError(format!("expected {what} at {place}, in `{}`", self.line.trim()))
    }

    pub fn sees(&self, sign: &str) -> bool {
        self.rest().starts_with(sign)
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        self.rest().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    /// Only if no space comes first.
    pub fn eat_adjacent(&mut self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    /// Not if the word only starts so.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_whole = self.rest().strip_prefix(word).is_some_and(|rest| !rest.starts_with(is_in_word));
        is_whole && self.eat(word)
    }

    pub fn expect(&mut self, sign: &str) -> Parsed<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    /// Reads the letters that `belongs` accepts, and gives what `meaning` makes of them.
    pub fn read<T>(
        &mut self,
        what: &str,
        belongs: impl Fn(char) -> bool,
        meaning: impl FnOnce(&'t str) -> Option<T>,
    ) -> Parsed<T> {
        let rest = self.rest();
        let (token, rest) = rest.split_at(rest.find(|letter| !belongs(letter)).unwrap_or(rest.len()));
        let value = Some(token).filter(|token| !token.is_empty()).and_then(meaning);
        let value = value.ok_or_else(|| self.expected(what))?;
        self.rest = rest;
        Ok(value)
    }

    pub fn name(&mut self) -> Parsed<&'t str> {
        self.read("a name", is_in_word, Some)
    }

    /// It may have the brackets of an array, as in `int[]`.
    pub fn class_name(&mut self) -> Parsed<&'t str> {
        let start = self.rest();
        self.name()?;
        while self.eat_adjacent("[]") {}
        self.rest = self.rest.trim_start_matches(is_in_word);
        Ok(&start[..start.len() - self.rest.len()])
    }

    /// Reads nothing unless the next word is one of `T`'s.
    pub fn try_word<T: Word>(&mut self) -> Option<T> {
        let rest = self.rest();
        let (word, rest) = rest.split_at(rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()));
        T::from_word(word).inspect(|_| self.rest = rest)
    }

    pub fn word<T: Word>(&mut self) -> Parsed<T> {
        self.try_word().ok_or_else(|| self.expected(&format!("one of {}", T::WORDS.join(" "))))
    }

    /// In decimal with a sign or without, or in hexadecimal.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let sign = if self.eat("-") { -1 } else { 1 };
        self.eat("+");
        let radix = if self.eat("0x") { 16 } else { 10 };
        let value = |digits| T::try_from(sign * i128::from_str_radix(digits, radix).ok()?).ok();
        self.read("an integer that fits", |letter| letter.is_digit(radix), value)
    }
}
