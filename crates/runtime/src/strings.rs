//! Makes, reads and interns `java.lang.String`s.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use classfile::Name;
use hashbrown::{DefaultHashBuilder, HashTable};
use layout::Primitive;
use parking_lot::Mutex;

use crate::gc::WeakRoot;
use crate::{Handle, JResult, Thread, field_offset, loaded_class};

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// A string's characters as they are stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl Text<'_> {
    pub fn to_utf16(self) -> Vec<u16> {
        match self {
            Text::Latin1(bytes) => bytes.iter().copied().map(u16::from).collect(),
            Text::Utf16(units) => units.to_vec(),
        }
    }
}

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);
/// Weak, so that interning does not keep a string alive. Each entry has its text's hash.
static INTERNED: Mutex<HashTable<(u64, WeakRoot)>> = Mutex::new(HashTable::new());

impl Thread {
    pub fn new_string(&mut self, text: &str) -> JResult<Handle> {
        if text.is_ascii() {
            return self.string_of(Text::Latin1(text.as_bytes()));
        }
        self.new_string_from_utf16(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_from_name(&mut self, name: Name) -> JResult<Handle> {
        if name.0.is_ascii() {
            self.string_of(Text::Latin1(name.0))
        } else {
            self.new_string_from_utf16(&name.to_utf16())
        }
    }

    pub fn new_string_from_utf16(&mut self, units: &[u16]) -> JResult<Handle> {
        // The library relies on every string that fits Latin-1 being stored that way.
        match units.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<u8>, _>>() {
            Ok(bytes) => self.string_of(Text::Latin1(&bytes)),
            Err(_) => self.string_of(Text::Utf16(units)),
        }
    }

    fn string_of(&mut self, text: Text) -> JResult<Handle> {
        let (value, coder) = match text {
            Text::Latin1(bytes) => (self.new_primitive_array(Primitive::Byte, bytes)?, LATIN1),
            Text::Utf16(units) => (self.new_primitive_array(Primitive::Byte, units)?, UTF16),
        };
        let string = self.allocate_instance(loaded_class!("java/lang/String"))?;
        self.set_ref(string, field_offset!("java/lang/String", "value"), value);
        string.set(field_offset!("java/lang/String", "coder"), coder);
        Ok(string)
    }

    pub fn text(&self, string: Handle) -> Text<'_> {
        let Some(value) = self.get_ref(string, field_offset!("java/lang/String", "value")) else {
            return Text::Latin1(&[]);
        };
        match string.get(field_offset!("java/lang/String", "coder")) {
            LATIN1 => Text::Latin1(self.elements(value)),
            _ => Text::Utf16(self.elements(value)),
        }
    }

    /// The text in standard UTF-8, with U+FFFD for unpaired surrogates.
    pub fn read_string(&self, string: Handle) -> String {
        match self.text(string) {
            Text::Latin1(bytes) => bytes.iter().copied().map(char::from).collect(),
            Text::Utf16(units) => String::from_utf16_lossy(units),
        }
    }

    /// The text in modified UTF-8, to be wrapped in a `Name`.
    pub fn read_name(&self, string: Handle) -> Vec<u8> {
        match self.text(string) {
            Text::Latin1(bytes) if bytes.iter().all(|byte| (1..0x80).contains(byte)) => bytes.to_vec(),
            text => classfile::utf16_to_modified_utf8(&text.to_utf16()),
        }
    }

    pub fn intern(&mut self, string: Handle) -> Handle {
        let hash = HASHER.hash_one(self.text(string));
        let mut table = INTERNED.lock();
        if let Some(known) = self.find_interned(&table, hash, self.text(string)) {
            return known;
        }
        if table.len() == table.capacity() {
            self.drop_dead_strings(&mut table);
        }
        table.insert_unique(hash, (hash, WeakRoot::new(self, Some(string))), |(hash, _)| *hash);
        string
    }

    pub fn intern_name(&mut self, name: Name) -> JResult<Handle> {
        let text = Text::Latin1(name.0);
        if name.0.is_ascii()
            && let Some(known) = self.find_interned(&INTERNED.lock(), HASHER.hash_one(text), text)
        {
            return Ok(known);
        }
        let string = self.new_string_from_name(name)?;
        Ok(self.intern(string))
    }

    fn find_interned(&self, table: &HashTable<(u64, WeakRoot)>, hash: u64, text: Text) -> Option<Handle> {
        let same_hash = table.iter_hash(hash).filter(|(other, _)| *other == hash);
        same_hash.filter_map(|(_, root)| root.get(self)).find(|&known| self.text(known) == text)
    }

    fn drop_dead_strings(&mut self, table: &mut HashTable<(u64, WeakRoot)>) {
        table.retain(|(_, root)| {
            let alive = self.scope(|t| root.get(t).is_some());
            if !alive {
                root.release();
            }
            alive
        });
        // Room for as many again keeps sweeps rare.
        table.reserve(table.len(), |(hash, _)| *hash);
    }
}
