//! The types of `-XX` flags, and their values as text.

/// The text after a flag's name.
#[derive(Clone, Copy)]
pub(crate) enum Setting<'a> {
    Switch(bool),
    Value(&'a str),
    Bare,
}

pub(crate) enum FlagError {
    UnexpectedSwitch,
    MissingSwitch,
    BadValue,
}

pub(crate) trait FlagType: Sized {
    const NAME: &str;

    fn from_text(text: &str) -> Option<Self>;
    fn to_text(&self) -> String;

    fn from_setting(setting: Setting) -> Result<Self, FlagError> {
        match setting {
            Setting::Value(text) => Self::from_text(text).ok_or(FlagError::BadValue),
            Setting::Switch(_) => Err(FlagError::UnexpectedSwitch),
            Setting::Bare => Err(FlagError::BadValue),
        }
    }
}

impl FlagType for bool {
    const NAME: &str = "bool";

    fn from_text(_: &str) -> Option<Self> {
        None
    }

    fn to_text(&self) -> String {
        self.to_string()
    }

    fn from_setting(setting: Setting) -> Result<Self, FlagError> {
        if let Setting::Switch(on) = setting { Ok(on) } else { Err(FlagError::MissingSwitch) }
    }
}

/// A decimal or hexadecimal number with an optional suffix `k`, `m`, `g` or `t` in either case.
pub fn parse_size(text: &str) -> Option<usize> {
    let suffix = text.bytes().last()?.to_ascii_lowercase();
    let (digits, shift) = match b"kmgt".iter().position(|&letter| letter == suffix) {
        Some(index) => (&text[..text.len() - 1], 10 * (index + 1)),
        None => (text, 0),
    };
    let number = match digits.strip_prefix("0x") {
        Some(hex) => usize::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    number.ok()?.checked_mul(1 << shift)
}

fn parse_signed(text: &str) -> Option<i64> {
    match text.strip_prefix('-') {
        Some(magnitude) => 0i64.checked_sub_unsigned(parse_size(magnitude)? as u64),
        None => parse_size(text)?.try_into().ok(),
    }
}

/// The value in the form in which it is shown, for a flag of the type that HotSpot calls `kind`.
pub(crate) fn normalize(kind: &str, setting: Setting) -> Result<String, FlagError> {
    fn through<T: FlagType>(setting: Setting) -> Result<String, FlagError> {
        T::from_setting(setting).map(|value| value.to_text())
    }
    match kind {
        "bool" => through::<bool>(setting),
        "int" => through::<i32>(setting),
        "uint" => through::<u32>(setting),
        "intx" => through::<i64>(setting),
        "uintx" | "uint64_t" | "size_t" => through::<usize>(setting),
        "double" => through::<f64>(setting),
        _ => through::<String>(setting),
    }
}

macro_rules! flag_types {
    ($($type:ty, $name:literal, $format:literal => $parse:expr;)*) => {$(
        impl FlagType for $type {
            const NAME: &str = $name;

            fn from_text(text: &str) -> Option<Self> {
                $parse(text)
            }

            fn to_text(&self) -> String {
                format!($format, self)
            }
        }
    )*};
}

flag_types! {
    usize, "size_t", "{}" => parse_size;
    u32, "uint", "{}" => |text| parse_size(text)?.try_into().ok();
    i32, "int", "{}" => |text| parse_signed(text)?.try_into().ok();
    i64, "intx", "{}" => parse_signed;
    f64, "double", "{:.6}" => |text: &str| text.parse().ok().or_else(|| Some(parse_signed(text)? as f64));
    String, "ccstr", "{}" => |text: &str| Some(text.to_owned());
}

/// `None` leaves the choice to the VM.
impl<T: FlagType> FlagType for Option<T> {
    const NAME: &str = T::NAME;

    fn from_text(text: &str) -> Option<Self> {
        T::from_text(text).map(Some)
    }

    fn to_text(&self) -> String {
        self.as_ref().map_or_else(|| "0".to_owned(), T::to_text)
    }
}
