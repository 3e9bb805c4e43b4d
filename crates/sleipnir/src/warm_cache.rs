//! `sleipnir --cache`: shows or clears what runs have left for later ones.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use store::{Folder, Limits};

/// `options` come before `--cache`, and `words` after it.
pub fn run(options: &[OsString], words: &[OsString]) -> Result<(), String> {
    let named = options.iter().rev().find_map(|option| option.as_bytes().strip_prefix(b"-XX:CacheFolder="));
    let folder = Folder::chosen(named.map(|named| OsStr::from_bytes(named).to_owned())).ok_or("the cache is off")?;
    let folder = folder.map_err(|error| format!("cannot use the cache: {error}"))?;
    match words {
        [] => {}
        [word] if word == "clear" => {
            folder.clear().map_err(|error| format!("cannot clear {}: {error}", folder.path().display()))?;
        }
        _ => return Err("--cache takes nothing, or the word clear".to_owned()),
    }
    let (entries, limits) = (folder.entries(""), Limits::USUAL);
    let megabytes = entries.iter().map(|entry| entry.bytes).sum::<u64>() as f64 / f64::from(1 << 20);
    let (path, files, most_megabytes) = (folder.path().display(), entries.len(), limits.bytes >> 20);
    writeln!(
        io::stdout(),
        "{path}\n{files} of at most {} files, {megabytes:.1} of at most {most_megabytes} MB",
        limits.files
    )
    .map_err(|error| error.to_string())
}
