//! Selections such as `gc*=debug,class+load`. Refusals use HotSpot's words.

use std::fmt;

use crate::tags::all_tags;
use crate::{Level, TagSet};

const MOST_TAGS: usize = 5;

#[derive(Clone, Debug)]
pub(crate) struct Selection {
    /// None for `all`.
    tags: Vec<&'static str>,
    /// Sets with further tags match too.
    is_wildcard: bool,
    pub level: Level,
}

impl Selection {
    pub const fn all(level: Level) -> Self {
        Self { tags: Vec::new(), is_wildcard: true, level }
    }

    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        if text.is_empty() { Ok(vec![Self::all(Level::Info)]) } else { text.split(',').map(Self::parse).collect() }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (names, level) = text.split_once('=').unwrap_or((text, "info"));
        let level = Level::ALL
            .into_iter()
            .find(|known| known.name().eq_ignore_ascii_case(level))
            .ok_or_else(|| format!("Invalid level '{level}' in log selection."))?;
        if names.eq_ignore_ascii_case("all") {
            return Ok(Self::all(level));
        }
        let mut selection = Self { tags: Vec::new(), is_wildcard: names.ends_with('*'), level };
        for name in names.strip_suffix('*').unwrap_or(names).split('+') {
            let tag = all_tags().find(|known| known.eq_ignore_ascii_case(name));
            let tag = tag.ok_or_else(|| format!("Invalid tag '{name}' in log selection."))?;
            if selection.tags.contains(&tag) {
                return Err(format!("Log selection contains duplicates of tag {tag}."));
            }
            selection.tags.push(tag);
        }
        if selection.tags.len() > MOST_TAGS {
            return Err(format!("Too many tags in log selection '{names}' (can only have up to {MOST_TAGS} tags)."));
        }
        Ok(selection)
    }

    pub fn is_all(&self) -> bool {
        self.tags.is_empty()
    }

    pub fn matches(&self, set: TagSet) -> bool {
        let tags = || set.tags().split(',');
        self.tags.iter().all(|&wanted| tags().any(|tag| tag == wanted))
            && (self.is_wildcard || tags().count() == self.tags.len())
    }

    /// Without its level.
    pub fn pattern(&self) -> String {
        if self.is_all() { "all".to_owned() } else { self.tags.join("+") + if self.is_wildcard { "*" } else { "" } }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.pattern(), self.level.name())
    }
}
