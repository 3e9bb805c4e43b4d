//! Remembers how each dynamic site and constant resolved. The first outcome, good or bad, holds for all threads.

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::{Link, Method, RootCell};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// Each `invokedynamic` instruction links on its own, even where several share a constant.
    Instruction {
        method: u16,
        bci: u32,
    },
    Constant(u16),
}

/// A constant's value, or a call's target and appendix.
#[derive(Clone, Copy)]
pub struct Linkage<'a> {
    pub method: Option<&'a Method>,
    pub object: RootCell,
    pub is_null: bool,
}

/// `Err` holds a `LinkageError`.
pub type Outcome<'a> = Result<Linkage<'a>, RootCell>;

/// The methods live as long as the table, not for ever.
#[derive(Default)]
pub struct Outcomes(Mutex<HashMap<Key, Outcome<'static>>>);

impl Outcomes {
    pub fn get(&self, key: Key) -> Option<Outcome<'_>> {
        self.0.lock().get(&key).copied()
    }

    /// Returns the earlier outcome if there is one, which then holds.
    ///
    /// # Safety
    /// The proposed method must live as long as the table's class.
    pub unsafe fn settle(&self, key: Key, proposed: Outcome) -> Option<Outcome<'_>> {
        // SAFETY: the caller's promise, and the method comes out borrowed from the table.
        let proposed = unsafe { std::mem::transmute::<Outcome, Outcome<'static>>(proposed) };
        self.0.lock().try_insert(key, proposed).err().map(|taken| *taken.entry.get())
    }
}

/// The index of a method, and the descriptor that it is called with.
pub type BridgeKey = (u16, Vec<u8>);

/// The generated methods through which handles call some of a class's methods.
#[derive(Default)]
pub struct Bridges(Mutex<HashMap<BridgeKey, Link<Method>>>);

impl Bridges {
    pub fn get(&self, key: &BridgeKey) -> Option<&Method> {
        // SAFETY: the caller of `settle` has promised that.
        self.0.lock().get(key).map(|bridge| unsafe { bridge.borrow() })
    }

    /// Returns the bridge that holds, which is the first.
    ///
    /// # Safety
    /// `bridge` must live as long as the table's class.
    pub unsafe fn settle(&self, key: BridgeKey, bridge: &Method) -> &Method {
        // SAFETY: the caller's promise.
        unsafe { self.0.lock().entry(key).or_insert(Link::new(bridge)).borrow() }
    }
}
