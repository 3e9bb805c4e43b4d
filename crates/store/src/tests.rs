use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::{Folder, Limits, sealed};

fn folder() -> (tempfile::TempDir, Folder) {
    let scratch = tempfile::tempdir().unwrap();
    let folder = Folder::at(&scratch.path().join("caché with spaces")).unwrap();
    (scratch, folder)
}

fn age(path: &Path, hours: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
}

#[test]
fn any_damage_is_noticed() {
    let (_scratch, folder) = folder();
    let (path, contents) = (folder.file("a"), b"some contents");
    sealed::write(&path, 7, contents).unwrap();
    assert_eq!(sealed::read(&path, 7).unwrap(), contents);
    assert!(sealed::read(&path, 8).is_err());
    let whole = fs::read(&path).unwrap();
    for index in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[index] ^= 1 << (index % 8);
        for damaged in [&flipped, &whole[..index]] {
            fs::write(&path, damaged).unwrap();
            assert!(sealed::read(&path, 7).is_err(), "at {index}");
        }
    }
}

#[test]
fn what_others_can_write_is_refused() {
    let (_scratch, folder) = folder();
    let path = folder.file("a");
    sealed::write(&path, 0, b"x").unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o664)).unwrap();
    assert!(sealed::read(&path, 0).is_err());
    fs::set_permissions(folder.path(), Permissions::from_mode(0o777)).unwrap();
    assert!(Folder::at(folder.path()).is_err());
    assert!(Folder::at(&folder.path().join("inside")).is_err());
}

#[test]
fn the_least_recently_used_go_first() {
    let (_scratch, folder) = folder();
    for (hours, name) in (1..).zip(["a", "b", "c", "d"]) {
        sealed::write(&folder.file(name), 0, &[0; 968]).unwrap();
        age(&folder.file(name), hours);
    }
    sealed::read(&folder.file("d"), 0).unwrap();
    let left = || folder.entries("").into_iter().map(|entry| entry.path).collect::<Vec<_>>();
    folder.trim(Limits { bytes: 3000, files: 10 });
    assert_eq!(left(), ["d", "a", "b"].map(|name| folder.file(name)));
    folder.trim(Limits { bytes: 3000, files: 1 });
    assert_eq!(left(), [folder.file("d")]);
}

#[test]
fn only_its_own_files_are_removed() {
    let (_scratch, folder) = folder();
    let [other, old, young] = ["notes", "a.warm.1-1.draft", "a.warm.2-2.draft"].map(|name| folder.path().join(name));
    [&other, &old, &young].into_iter().for_each(|path| fs::write(path, "x").unwrap());
    [&other, &old].into_iter().for_each(|path| age(path, 1));
    folder.trim(Limits { bytes: 0, files: 0 });
    assert_eq!([&other, &old, &young].map(|path| path.exists()), [true, false, true]);
    folder.clear().unwrap();
    assert_eq!([&other, &young].map(|path| path.exists()), [true, false]);
    assert!(sealed::is_foreign(&other) && !sealed::is_foreign(&old));
}
