//! Makes and interns `java.lang.String`s.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use classfile::Name;
use hashbrown::{DefaultHashBuilder, HashTable};
use layout::Primitive;
use model::{field_offset, loaded_class};
use parking_lot::Mutex;

use crate::object::text::{LATIN1, UTF16};
use crate::{Handle, JResult, Text, Thread, WeakRoot};

#[derive(Default)]
struct Interned {
    hasher: DefaultHashBuilder,
    /// Weak, so that interning does not keep a string alive. Each entry has its text's hash.
    table: Mutex<HashTable<(u64, WeakRoot)>>,
}

static INTERNED: LazyLock<Interned> = LazyLock::new(Interned::default);

impl<'s> Thread<'s> {
    pub fn new_string(&mut self, text: &str) -> JResult<Handle<'s>> {
        if text.is_ascii() {
            return self.string_of(Text::Latin1(text.as_bytes()));
        }
        self.new_string_from_utf16(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_from_name(&mut self, name: Name) -> JResult<Handle<'s>> {
        if name.0.is_ascii() {
            self.string_of(Text::Latin1(name.0))
        } else {
            self.new_string_from_utf16(&name.to_utf16())
        }
    }

    pub fn new_string_from_utf16(&mut self, units: &[u16]) -> JResult<Handle<'s>> {
        // The library relies on every string that fits Latin-1 being stored that way.
        match units.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<u8>, _>>() {
            Ok(bytes) => self.string_of(Text::Latin1(&bytes)),
            Err(_) => self.string_of(Text::Utf16(units)),
        }
    }

    fn string_of(&mut self, text: Text) -> JResult<Handle<'s>> {
        let (value, coder) = match text {
            Text::Latin1(bytes) => (self.new_primitive_array(Primitive::Byte, bytes)?, LATIN1),
            Text::Utf16(units) => (self.new_primitive_array(Primitive::Byte, units)?, UTF16),
        };
        let string = self.allocate_instance(loaded_class!("java/lang/String"))?;
        self.set_ref(string, field_offset!("java/lang/String", "value"), value);
        string.set(field_offset!("java/lang/String", "coder"), coder);
        Ok(string)
    }

    pub fn intern(&mut self, string: Handle) -> Handle<'s> {
        let hash = INTERNED.hasher.hash_one(self.text(string));
        let mut table = INTERNED.table.lock();
        if let Some(known) = self.find_interned(&table, hash, self.text(string)) {
            return known;
        }
        // A text that is interned anew after each collection would leave a chain of dead entries, all with its hash.
        if let Some((_, root)) = table.find(hash, |(other, root)| *other == hash && root.cell().is_null()) {
            root.set(self, Some(string));
            return self.local(string);
        }
        if table.len() == table.capacity() {
            self.drop_dead_strings(&mut table);
        }
        table.insert_unique(hash, (hash, WeakRoot::new(self, Some(string))), |(hash, _)| *hash);
        self.local(string)
    }

    /// How many live strings are interned, and how many the table has room for.
    pub fn count_interned(&mut self) -> (usize, usize) {
        let mut table = INTERNED.table.lock();
        self.drop_dead_strings(&mut table);
        (table.len(), table.capacity())
    }

    /// How many entries of the intern table a look-up of their text does not lead to.
    pub fn count_misplaced_interned(&mut self) -> usize {
        let table = INTERNED.table.lock();
        let mut is_misplaced = |root: &WeakRoot| {
            self.scope(|t| {
                root.get(t).is_some_and(|string| {
                    let found = t.find_interned(&table, INTERNED.hasher.hash_one(t.text(string)), t.text(string));
                    found.is_none_or(|found| t.raw(found) != t.raw(string))
                })
            })
        };
        table.iter().filter(|(_, root)| is_misplaced(root)).count()
    }

    pub fn intern_name(&mut self, name: Name) -> JResult<Handle<'s>> {
        let text = Text::Latin1(name.0);
        if name.0.is_ascii()
            && let Some(known) = self.find_interned(&INTERNED.table.lock(), INTERNED.hasher.hash_one(text), text)
        {
            return Ok(known);
        }
        let string = self.new_string_from_name(name)?;
        Ok(self.intern(string))
    }

    #[inline(always)]
    fn find_interned(&self, table: &HashTable<(u64, WeakRoot)>, hash: u64, text: Text) -> Option<Handle<'s>> {
        let mut found = None;
        table.find(hash, |(other, root)| {
            found = (*other == hash).then(|| root.get(self)).flatten().filter(|&known| self.text(known) == text);
            found.is_some()
        });
        found
    }

    fn drop_dead_strings(&mut self, table: &mut HashTable<(u64, WeakRoot)>) {
        table.retain(|(_, root)| {
            let alive = !root.cell().is_null();
            if !alive {
                root.release();
            }
            alive
        });
        // Room for as many again keeps sweeps rare.
        table.reserve(table.len(), |(hash, _)| *hash);
    }
}
