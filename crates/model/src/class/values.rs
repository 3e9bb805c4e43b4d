//! What is particular to a value class: its payload, the key of its masked storage, and who writes it.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{LazyLock, OnceLock};

use layout::flat::{MAX_ATOMIC_SIZE, Payload, mask_key_from};
use layout::{FieldSlot, Flat, FlatKind, Hub, Primitive, Storage, header};

use crate::settings::settings;
use crate::{Class, Field, Link};

#[derive(Default)]
pub(crate) struct ValueState {
    leaves: OnceLock<Box<[FieldSlot]>>,
    /// Of an array of values.
    pub arrays: OnceLock<Box<ArrayHubs>>,
    /// Of an array class, by `build::adaptive::Part`.
    pub adaptive: OnceLock<Box<[OnceLock<Link<Hub>>; 4]>>,
    /// One of the constants below, or the mark of the only thread that has stored values behind version words.
    writers: AtomicUsize,
    handovers: AtomicUsize,
    key: Key,
}

/// The hubs of an array of values, besides the first, which holds nullable references. All lie in the class's arena.
pub(crate) struct ArrayHubs {
    /// What `new V[n]` gives.
    pub default: Link<Hub>,
    /// By `FlatKind`.
    pub flat: [OnceLock<Link<Hub>>; FlatKind::ALL.len()],
    pub null_restricted_references: OnceLock<Link<Hub>>,
}

const NOBODY: usize = 0;

/// A second thread wants to take the sole writer's place, and must wait until no code relies on the first.
const HANDING_OVER: usize = 1;

/// Likewise, but all threads may write afterwards.
const CLOSING: usize = 2;

const MANY: usize = 3;

/// One thread may set data up and another work on it. Those that take turns more often are writing side by side.
const MOST_HANDOVERS: usize = 3;

/// Classes share it, so that a loop over several needs one register for it.
static FIRST_KEY: LazyLock<u128> = LazyLock::new(random_mask_key);

fn random_mask_key() -> u128 {
    let random = RandomState::new();
    mask_key_from([0, 1].map(|half| random.hash_one(half)))
}

struct Key {
    /// They change only at a safepoint.
    halves: [AtomicU64; 2],
    /// How many threads are about to change them.
    changers: AtomicU32,
}

impl Default for Key {
    fn default() -> Self {
        Self { halves: halves(*FIRST_KEY).map(AtomicU64::new), changers: AtomicU32::new(0) }
    }
}

fn halves(word: u128) -> [u64; 2] {
    [word as u64, (word >> 64) as u64]
}

fn whole([low, high]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

impl Class {
    pub fn is_concrete_value_class(&self) -> bool {
        self.is_value_class() && self.is_instantiable()
    }

    /// `None` unless this is a concrete value class.
    pub fn payload(&self) -> Option<Payload> {
        self.is_concrete_value_class().then(|| Payload {
            class: self.id(),
            size: self.layout.end() - header::SIZE,
            alignment: self.layout.alignment(),
            spare_byte: self.layout.first_unused_byte() - header::SIZE,
            has_references: !self.layout.references().is_empty(),
            is_indivisible: self.leaves().len() <= 1,
        })
    }

    /// How values of this class lie in storage of the given kind.
    pub fn flat(&self, kind: FlatKind) -> Option<Flat> {
        let has_wide_access = codegen::target::whole_16_bytes(&settings().features).is_some();
        Flat::new(self.payload()?, kind, if has_wide_access { MAX_ATOMIC_SIZE } else { MAX_ATOMIC_SIZE / 2 })
    }

    /// The class of the values in a flat field of this class, which keeps it loaded.
    fn flat_class(&self, flat: Flat) -> &Class {
        // SAFETY: a field is flat only if the holder's loader has its class.
        unsafe { Self::at(flat.class) }
    }

    /// The class of the values in `field`, if that is flat.
    pub fn of_flat_field(field: &Field) -> Option<&Class> {
        let Storage::Flat(flat) = field.slot.storage else { return None };
        Some(field.class().flat_class(flat))
    }

    /// The hub that a new instance gets. For an array of values that is usually not the class's first.
    #[inline]
    pub fn instance_hub(&self) -> &Hub {
        self.values.arrays.get().map_or(self.hub(), |hubs| &hubs.default)
    }

    /// The primitives and references of a value object by rising offset, with those of nested flat fields and their
    /// null markers. Two values of the class are `==` exactly if these are.
    pub fn leaves(&self) -> &[FieldSlot] {
        self.values.leaves.get_or_init(|| {
            let mut leaves = Vec::new();
            for slot in self.instance_fields().flat_map(|field| field.slot.each_lane()) {
                let Storage::Flat(flat) = slot.storage else {
                    leaves.push(slot);
                    continue;
                };
                let moved = |leaf: &FieldSlot| FieldSlot { offset: slot.offset + leaf.offset - header::SIZE, ..*leaf };
                leaves.extend(self.flat_class(flat).leaves().iter().map(moved));
                let marker = |marker| FieldSlot::new(slot.offset + marker, Storage::Primitive(Primitive::Boolean));
                leaves.extend(flat.marker().map(marker));
            }
            leaves.sort_by_key(|leaf| leaf.offset);
            leaves.into()
        })
    }
}

impl Class {
    /// It holds until the next safepoint.
    #[inline]
    pub fn mask_key(&self) -> u128 {
        let [low, high] = &self.values.key.halves;
        self.cut_to_payload(whole([low.load(Relaxed), high.load(Relaxed)]))
    }

    #[inline]
    fn cut_to_payload(&self, key: u128) -> u128 {
        if self.hub().shape.size > header::SIZE + 8 { key } else { u128::from(key as u64) }
    }

    /// Whether new code may have this key built in.
    pub fn keeps_mask_key(&self, key: u128) -> bool {
        self.values.key.changers.load(SeqCst) == 0 && self.mask_key() == key
    }

    /// Runs `change`, during which no new code may have the key built in.
    pub fn while_changing_mask_key(&self, change: impl FnOnce()) {
        self.values.key.changers.fetch_add(1, SeqCst);
        change();
        self.values.key.changers.fetch_sub(1, SeqCst);
    }

    /// The keys to choose from.
    pub fn mask_keys(&self) -> impl Iterator<Item = u128> {
        std::iter::repeat_with(|| self.cut_to_payload(random_mask_key()))
    }

    /// All other threads must be stopped.
    pub fn set_mask_key(&self, key: u128) {
        self.values.key.halves.iter().zip(halves(key)).for_each(|(half, bits)| half.store(bits, Relaxed));
    }
}

impl Class {
    /// The mark of the only thread that writes at present.
    pub fn sole_writer(&self) -> Option<usize> {
        Some(self.values.writers.load(Acquire)).filter(|&mark| mark > MANY)
    }

    pub fn has_many_writers(&self) -> bool {
        self.values.writers.load(Acquire) == MANY
    }

    /// Lets the thread with this mark write, though another may take that away at its next safepoint. If there has been
    /// a sole writer, `end_reliance` must wait until nothing relies on that any more.
    pub fn admit_writer(&self, mark: usize, end_reliance: impl FnOnce()) {
        let (writers, may_hand_over) = (&self.values.writers, self.values.handovers.load(Relaxed) < MOST_HANDOVERS);
        let next = |known: usize| match known {
            NOBODY => mark,
            MANY => MANY,
            HANDING_OVER | CLOSING => CLOSING,
            _ if may_hand_over => HANDING_OVER,
            _ => CLOSING,
        };
        let (Ok(known) | Err(known)) = writers.fetch_update(AcqRel, Acquire, |known| Some(next(known)));
        if matches!(known, NOBODY | MANY) {
            return;
        }
        self.values.handovers.fetch_add(1, Relaxed);
        end_reliance();
        if next(known) != HANDING_OVER || writers.compare_exchange(HANDING_OVER, mark, AcqRel, Acquire).is_err() {
            writers.store(MANY, Release);
        }
    }
}
