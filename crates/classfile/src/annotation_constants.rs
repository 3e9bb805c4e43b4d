//! Renumbers the constants that annotations name (JVMS 4.7.16 to 4.7.22).

/// What an attribute's body holds.
#[derive(Clone, Copy)]
pub enum AnnotationForm {
    List,
    OfParameters,
    OfTypes,
    /// The default of an annotation's element.
    Value,
}

/// Nothing checks an annotation before the library parses it, so one that nests more deeply is taken for damaged.
const MAX_NESTING: u32 = 200;

/// Leaves a damaged rest as it is, for the library to refuse.
pub fn renumber_constants(bytes: &mut [u8], form: AnnotationForm, renumber: &mut dyn FnMut(u16) -> u16) {
    let mut walk = Walk { bytes, renumber };
    _ = match form {
        AnnotationForm::List => walk.list(),
        AnnotationForm::OfParameters => walk.byte().and_then(|count| (0..count).try_for_each(|_| walk.list())),
        AnnotationForm::OfTypes => walk.repeat(Walk::type_annotation),
        AnnotationForm::Value => walk.value(0),
    };
}

struct Walk<'a> {
    bytes: &'a mut [u8],
    renumber: &'a mut dyn FnMut(u16) -> u16,
}

impl<'a> Walk<'a> {
    fn take(&mut self, count: usize) -> Option<&'a mut [u8]> {
        self.bytes.split_off_mut(..count)
    }

    fn byte(&mut self) -> Option<u8> {
        Some(self.take(1)?[0])
    }

    fn count(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes([self.byte()?, self.byte()?]))
    }

    fn repeat(&mut self, item: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        (0..self.count()?).try_for_each(|_| item(self))
    }

    fn constant(&mut self) -> Option<()> {
        let index = self.take(2)?.first_chunk_mut()?;
        *index = (self.renumber)(u16::from_be_bytes(*index)).to_be_bytes();
        Some(())
    }

    fn list(&mut self) -> Option<()> {
        self.repeat(|walk| walk.annotation(0))
    }

    fn annotation(&mut self, depth: u32) -> Option<()> {
        self.constant()?;
        self.repeat(|walk| walk.constant().and_then(|()| walk.value(depth)))
    }

    fn value(&mut self, depth: u32) -> Option<()> {
        match self.byte().filter(|_| depth < MAX_NESTING)? {
            b'e' => self.constant().and_then(|()| self.constant()),
            b'@' => self.annotation(depth + 1),
            b'[' => self.repeat(|walk| walk.value(depth + 1)),
            _ => self.constant(),
        }
    }

    fn type_annotation(&mut self) -> Option<()> {
        let target_bytes = match self.byte()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 | 0x42..=0x46 => 2,
            0x47..=0x4b => 3,
            0x40 | 0x41 => 6 * usize::from(self.count()?),
            _ => return None,
        };
        self.take(target_bytes)?;
        let path_length = self.byte()?;
        self.take(2 * usize::from(path_length))?;
        self.annotation(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_indices_change() {
        let annotation = |shift: u8| {
            [0, 1 + shift, 0, 1, 0, 2 + shift, b'[', 0, 2, b'e', 0, 3 + shift, 0, 4 + shift, b'I', 0, 5 + shift]
        };
        let of_type = |shift| [&[0, 1, 0x16, 7, 1, 3, 0][..], &annotation(shift)].concat();
        let mut bytes = of_type(0);
        renumber_constants(&mut bytes, AnnotationForm::OfTypes, &mut |index| index + 10);
        assert_eq!(bytes, of_type(10));
    }
}
