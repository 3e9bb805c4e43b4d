//! `jvmtiError`.

use runtime::{Thrown, debugging};

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

macro_rules! errors {
    ($($name:ident = $number:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Error { $($name = $number,)* }

        const ALL: &[Error] = &[$(Error::$name),*];
    };
}

errors! {
    InvalidThread = 10,
    InvalidThreadGroup = 11,
    InvalidPriority = 12,
    ThreadNotSuspended = 13,
    ThreadSuspended = 14,
    ThreadNotAlive = 15,
    InvalidObject = 20,
    InvalidClass = 21,
    ClassNotPrepared = 22,
    InvalidMethodid = 23,
    InvalidLocation = 24,
    InvalidFieldid = 25,
    InvalidModule = 26,
    NoMoreFrames = 31,
    OpaqueFrame = 32,
    TypeMismatch = 34,
    InvalidSlot = 35,
    Duplicate = 40,
    NotFound = 41,
    InvalidMonitor = 50,
    NotMonitorOwner = 51,
    Interrupt = 52,
    InvalidClassFormat = 60,
    CircularClassDefinition = 61,
    FailsVerification = 62,
    UnsupportedRedefinitionMethodAdded = 63,
    UnsupportedRedefinitionSchemaChanged = 64,
    InvalidTypestate = 65,
    UnsupportedRedefinitionHierarchyChanged = 66,
    UnsupportedRedefinitionMethodDeleted = 67,
    UnsupportedVersion = 68,
    NamesDontMatch = 69,
    UnsupportedRedefinitionClassModifiersChanged = 70,
    UnsupportedRedefinitionMethodModifiersChanged = 71,
    UnsupportedRedefinitionClassAttributeChanged = 72,
    UnsupportedOperation = 73,
    UnmodifiableClass = 79,
    UnmodifiableModule = 80,
    NotAvailable = 98,
    MustPossessCapability = 99,
    NullPointer = 100,
    AbsentInformation = 101,
    InvalidEventType = 102,
    IllegalArgument = 103,
    NativeMethod = 104,
    ClassLoaderUnsupported = 106,
    OutOfMemory = 110,
    AccessDenied = 111,
    WrongPhase = 112,
    Internal = 113,
    UnattachedThread = 115,
    InvalidEnvironment = 116,
}

impl Error {
    pub fn unless(self, condition: bool) -> Result {
        if condition { Ok(()) } else { Err(self) }
    }
}

pub(crate) fn code_of(result: Result) -> i32 {
    result.err().map_or(0, |error| error as i32)
}

/// As in `jvmti.h`.
pub(crate) fn name_of(code: i32) -> Option<String> {
    let words =
        if code == 0 { "None".into() } else { format!("{:?}", ALL.iter().find(|&&error| error as i32 == code)?) };
    let letters =
        words.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain(letter.to_uppercase()));
    Some("JVMTI_ERROR".chars().chain(letters).collect())
}

/// The exception itself is dropped when the function returns.
impl From<Thrown> for Error {
    fn from(_: Thrown) -> Self {
        Self::Internal
    }
}

impl From<debugging::Refusal> for Error {
    fn from(refusal: debugging::Refusal) -> Self {
        use debugging::Refusal;
        match refusal {
            Refusal::NotAlive => Self::ThreadNotAlive,
            Refusal::NoSuchFrame => Self::NoMoreFrames,
            Refusal::OpaqueFrame => Self::OpaqueFrame,
            Refusal::InvalidSlot => Self::InvalidSlot,
            Refusal::TypeMismatch => Self::TypeMismatch,
            Refusal::Duplicate => Self::Duplicate,
            Refusal::NotSuspended => Self::ThreadNotSuspended,
            Refusal::OutOfMemory => Self::OutOfMemory,
        }
    }
}
