//! Reads a tool's request. It is a series of strings that each end in a zero byte, and the first is the protocol's
//! version.

use std::io::{self, BufRead, Read};

/// The answer to a version that is not known.
pub(super) const BAD_VERSION: i32 = 101;
pub(super) const LATEST_VERSION: &str = "2";
const MAX_BYTES: u64 = 256 << 10;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Request {
    pub command: String,
    arguments: Vec<Vec<u8>>,
}

impl Request {
    /// One that is left out is empty.
    pub fn argument(&self, index: usize) -> &[u8] {
        self.arguments.get(index).map_or(&[], Vec::as_slice)
    }
}

fn string(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.read_until(0, &mut bytes)?;
    if bytes.pop() == Some(0) { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// `None` for a version that is not known.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let input = &mut input.take(MAX_BYTES);
    let mut strings = match &*string(input)? {
        // A command and three arguments.
        b"1" => (0..4).map(|_| string(input)).collect::<io::Result<Vec<_>>>()?,
        // The size of the rest, a command and any arguments.
        b"2" => {
            let size: u64 = String::from_utf8_lossy(&string(input)?).parse().map_err(io::Error::other)?;
            let rest = &mut input.take(size);
            std::iter::from_fn(|| (rest.limit() > 0).then(|| string(rest))).collect::<io::Result<_>>()?
        }
        _ => return Ok(None),
    }
    .into_iter();
    // Options may follow the command's name.
    let command =
        String::from_utf8_lossy(&strings.next().unwrap_or_default()).split(' ').next().unwrap_or_default().to_owned();
    Ok(Some(Request { command, arguments: strings.collect() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_versions_are_read_and_a_short_request_is_refused() {
        let read = |text: &str| read(&mut text.replace('|', "\0").as_bytes());
        let old = read("1|load|a|||").unwrap().unwrap();
        let new = read("2|19|load streaming=1|a|").unwrap().unwrap();
        assert!([old, new].iter().all(|it| (&*it.command, it.argument(0), it.argument(2)) == ("load", b"a", b"")));
        assert_eq!(read("3|load|").unwrap(), None);
        assert!(read("1|load|a").is_err() && read("2|30|load|").is_err());
    }
}
