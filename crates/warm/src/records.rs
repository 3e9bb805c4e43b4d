//! What a file of the cache holds: a record for each class.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use hashbrown::HashMap;
use jit::past::Tag;
use model::{ClassVersion, Digest, MethodBody};

use codec::{Reader, Writer};

/// A time in a run: how many methods had had their first call.
pub(crate) type Moment = u32;

#[derive(Clone, Default)]
pub(crate) struct Record<'a> {
    /// For how many writes of the file the class has not been loaded.
    pub age: u8,
    pub loaded_at: Moment,
    /// For a class that can be loaded ahead of its first use.
    pub origin: Option<Origin<'a>>,
    /// Empty if there is none.
    pub verdict: Cow<'a, [u8]>,
    /// By index.
    pub methods: Vec<MethodRecord<'a>>,
}

#[derive(Clone)]
pub(crate) struct Origin<'a> {
    pub name: Cow<'a, [u8]>,
    pub place: Place,
    /// Outside the boot loader: what `loading::setting` was.
    pub setting: u32,
}

/// Only the JDK's own loaders are known to do nothing but load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    JavaBase,
    OtherBootModule,
    Platform,
    /// A module of the JDK that the application loader has, such as the compiler.
    JdkTool,
    /// Any other class of that loader.
    Jar,
    /// The program has put it into one of these loaders itself, maybe to take the place of another.
    Injected,
}

impl Place {
    const ALL: [Self; 6] =
        [Self::JavaBase, Self::OtherBootModule, Self::Platform, Self::JdkTool, Self::Jar, Self::Injected];

    pub fn is_boot(self) -> bool {
        matches!(self, Self::JavaBase | Self::OtherBootModule)
    }
}

#[derive(Clone, Default)]
pub(crate) struct MethodRecord<'a> {
    pub index: u16,
    pub first_called_at: Option<Moment>,
    /// Compiling it takes as long as compiling so many ordinary methods, and one more.
    pub weight: u16,
    /// Empty if there is none.
    pub profile: Cow<'a, [u8]>,
    /// Likewise.
    pub code: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn is_of_boot_loader(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.place.is_boot())
    }

    pub fn method(&self, index: u16) -> Option<&MethodRecord<'a>> {
        self.methods.binary_search_by_key(&index, |method| method.index).ok().map(|place| &self.methods[place])
    }

    pub fn method_mut(&mut self, index: u16) -> &mut MethodRecord<'a> {
        let place = self.methods.binary_search_by_key(&index, |method| method.index).unwrap_or_else(|place| {
            self.methods.insert(place, MethodRecord { index, ..MethodRecord::default() });
            place
        });
        &mut self.methods[place]
    }

    fn write(&self, w: &mut Writer) {
        w.number(self.age);
        w.number(self.loaded_at);
        w.number(self.origin.is_some());
        if let Some(Origin { name, place, setting }) = &self.origin {
            w.bytes(name);
            w.number(*place as u8);
            w.number(*setting);
        }
        w.bytes(&self.verdict);
        w.list(&self.methods, |w, method| {
            w.number(method.index);
            w.number(method.first_called_at.map_or(0, |moment| moment + 1));
            w.number(method.weight);
            w.bytes(&method.profile);
            w.bytes(method.code);
        });
    }

    fn read(r: &mut Reader<'a>) -> Option<Self> {
        let origin = |r: &mut Reader<'a>| {
            Some(Origin {
                name: r.bytes()?.into(),
                place: *Place::ALL.get(r.number::<usize>()?)?,
                setting: r.number()?,
            })
        };
        Some(Self {
            age: r.number()?,
            loaded_at: r.number()?,
            origin: if r.flag()? { Some(origin(r)?) } else { None },
            verdict: r.bytes()?.into(),
            methods: r.list(|r| {
                let (index, first_called_at) = (r.number()?, r.number::<Moment>()?.checked_sub(1));
                Some(MethodRecord {
                    index,
                    first_called_at,
                    weight: r.number()?,
                    profile: r.bytes()?.into(),
                    code: r.bytes()?,
                })
            })?,
        })
    }
}

pub(crate) fn encode<'a>(records: impl Iterator<Item = (&'a Digest, &'a Record<'a>)>) -> Vec<u8> {
    let (mut file, mut one) = (Writer::default(), Writer::default());
    for (digest, record) in records {
        one.0.clear();
        record.write(&mut one);
        file.array(digest);
        file.bytes(&one.0);
    }
    file.0
}

/// A class of an earlier run.
pub(crate) struct Known {
    pub digest: Digest,
    bytes: &'static [u8],
    record: OnceLock<Record<'static>>,
    /// The id of the latest class of this run that has this digest, while that is loaded; else zero.
    pub class: AtomicU32,
}

impl Known {
    pub fn record(&self) -> &Record<'static> {
        self.record.get_or_init(|| Record::read(&mut Reader(self.bytes)).unwrap_or_default())
    }
}

/// The file that this run has begun with. A record is decoded when it is first needed.
#[derive(Default)]
pub(crate) struct Earlier {
    pub classes: Vec<Known>,
    by_tag: HashMap<Tag, u32>,
}

impl Earlier {
    pub fn read(file: &'static [u8]) -> Self {
        let mut r = Reader(file);
        let next = || Some(Known { digest: *r.array()?, bytes: r.bytes()?, record: OnceLock::new(), class: 0.into() });
        let classes: Vec<Known> = std::iter::from_fn(next).collect();
        let by_tag = classes.iter().zip(0..).map(|(known, index)| (Tag::of_digest(&known.digest), index)).collect();
        Self { classes, by_tag }
    }

    pub fn tagged(&self, tag: Tag) -> Option<&Known> {
        self.by_tag.get(&tag).map(|&index| &self.classes[index as usize])
    }

    pub fn find(&self, digest: &Digest) -> Option<&Known> {
        self.tagged(Tag::of_digest(digest)).filter(|known| known.digest == *digest)
    }

    pub fn class(&self, version: &ClassVersion) -> Option<&Known> {
        self.find(version.digest.get()?)
    }

    pub fn method(&self, body: &MethodBody) -> Option<&MethodRecord<'static>> {
        self.class(body.version())?.record().method(body.method().index)
    }
}
