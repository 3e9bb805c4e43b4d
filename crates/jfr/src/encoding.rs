//! How numbers, strings and records are written in a recording.

/// The first byte of a string says how it is written.
const NULL_STRING: u8 = 0;
const UTF8_STRING: u8 = 3;
const UTF16_STRING: u8 = 4;

pub trait Encode {
    /// Seven bits in each byte, the low ones first. A ninth byte has all of the last eight.
    fn number(&mut self, value: u64);

    fn string(&mut self, text: Option<&str>);

    /// For a Java string, which may have lone surrogates.
    fn utf16_string(&mut self, units: &[u16]);

    /// An event of any kind: `body`, preceded by a size that counts itself.
    fn record(&mut self, body: &[u8]);
}

impl Encode for Vec<u8> {
    fn number(&mut self, mut value: u64) {
        for _ in 0..8 {
            if value < 0x80 {
                break;
            }
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn string(&mut self, text: Option<&str>) {
        let Some(text) = text else { return self.push(NULL_STRING) };
        self.push(UTF8_STRING);
        self.number(text.len() as u64);
        self.extend_from_slice(text.as_bytes());
    }

    fn utf16_string(&mut self, units: &[u16]) {
        self.push(UTF16_STRING);
        self.number(units.len() as u64);
        units.iter().for_each(|&unit| self.number(unit.into()));
    }

    fn record(&mut self, body: &[u8]) {
        let size_bytes = (1..9).find(|bytes| body.len() + bytes < 1 << (7 * bytes)).expect("a size below 2^56");
        self.number((body.len() + size_bytes) as u64);
        self.extend_from_slice(body);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_takes_at_most_nine_bytes() {
        let mut bytes = Vec::new();
        [0, 127, 128, u64::MAX].into_iter().for_each(|value| bytes.number(value));
        assert_eq!(bytes, [&[0, 127, 0x80, 1][..], &[0xff; 9]].concat());
    }

    #[test]
    fn the_size_of_a_record_counts_itself() {
        for length in [0, 126, 127, 128, 16_381, 16_382, 16_383] {
            let (mut record, mut size) = (Vec::new(), Vec::new());
            record.record(&vec![0; length]);
            size.number(record.len() as u64);
            assert_eq!(record, [size, vec![0; length]].concat());
        }
    }
}
