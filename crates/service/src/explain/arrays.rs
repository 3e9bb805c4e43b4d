//! Says which adaptive arrays are flat, and what has kept the others from being so.

use std::collections::{BTreeMap, HashMap};

use report::{Finding, FlatArrays, Kind, Location, Statement};
use runtime::events::{ArrayLayout, Hindrance};
use runtime::{Thread, frames};

use super::places;
use crate::diagram::simple_name;

/// The application's own code is looked for among so many calls.
const MOST_CALLS: usize = 64;

#[derive(Default)]
pub struct Arrays {
    /// By place, container and element class, with the site of the latest.
    flat: BTreeMap<(Location, String, String), (u32, FlatArrays)>,
    /// By site: the first hindrance, and the elements of all that it has made of pointers.
    hindered: HashMap<u32, (Statement, u64)>,
}

/// The application's line at which the thread is, and the class of the library that it has called there, if any.
pub fn place_of(t: &Thread) -> Option<(Location, Option<String>)> {
    let calls: Vec<_> = frames::java_frames(t).take(MOST_CALLS).collect();
    let (location, library) = places::innermost_own(&calls)?;
    let is_helper = |name: &str| ["Arrays", "System", "Array", "Object"].contains(&name);
    Some((location, library.map(|method| simple_name(method.class().name())).filter(|name| !is_helper(name))))
}

fn words(hindrance: Hindrance) -> Option<(String, &'static str)> {
    let name = |class: &model::Class| simple_name(class.name());
    Some(match hindrance {
        Hindrance::Misfit(held, stored) => (
            format!("it held values of {}, and got an instance of {} here", name(held), name(stored)),
            "Keep each class in a collection of its own, or make both small value classes under one sealed interface.",
        ),
        Hindrance::TooLarge(class) => {
            (format!("a flat {} would take more room than its box, or is too large to be flat", name(class)), "")
        }
        Hindrance::Sparse => ("it is mostly null or repeats a few values, or was not filled from one end".into(), ""),
        Hindrance::Boxed => (
            "its elements were boxed here more often than they were stored".into(),
            "Let the code that reads them use their fields, and not keep them or pass them on as objects.",
        ),
        Hindrance::Shifted => (
            "much time went into shifting its elements here, and pointers are fewer bytes".into(),
            "Add and remove at the end of the list, or use an ArrayDeque.",
        ),
        Hindrance::RawAccess => ("a variable handle or Unsafe accessed it here".into(), ""),
        Hindrance::NoRoom => ("the heap had no room for flat elements".into(), "Raise -Xmx."),
        Hindrance::Learnt => return None,
    })
}

impl Arrays {
    pub fn add(&mut self, layout: &ArrayLayout, place: Option<(Location, Option<String>)>) {
        if let (Err(_), Some((_, elements))) = (layout.outcome, self.hindered.get_mut(&layout.site)) {
            *elements += u64::from(layout.length);
            return;
        }
        let Some((location, library)) = place else { return };
        let own_name = || layout.array.element().map(|element| simple_name(element.name()) + "[]").unwrap_or_default();
        let container = library.unwrap_or_else(own_name);
        match layout.outcome.map_err(words) {
            Ok(element) => {
                let key = (location.clone(), container.clone(), element.to_string());
                let new = FlatArrays { location, container, element: element.to_string(), arrays: 0, elements: 0 };
                let (site, flat) = self.flat.entry(key).or_insert((layout.site, new));
                (*site, flat.arrays, flat.elements) =
                    (layout.site, flat.arrays + 1, flat.elements + u64::from(layout.length));
            }
            Err(Some((cause, advice))) => {
                let statement =
                    Statement { kind: Kind::PointerArray, location, subject: container, cause, advice: advice.into() };
                self.hindered.insert(layout.site, (statement, layout.length.into()));
            }
            Err(None) => {}
        }
    }

    /// Without those whose sites have since given up.
    pub fn flat(&self) -> Vec<FlatArrays> {
        let lasting = self.flat.values().filter(|(site, _)| !self.hindered.contains_key(site));
        let mut all: Vec<_> = lasting.map(|(_, flat)| flat.clone()).collect();
        all.sort_by_key(|flat| std::cmp::Reverse(flat.elements));
        all
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let mut counts = BTreeMap::<&Statement, u64>::new();
        self.hindered.values().for_each(|(statement, elements)| *counts.entry(statement).or_default() += elements);
        counts.into_iter().map(|(statement, count)| Finding { statement: statement.clone(), count, bytes: 0 })
    }
}
