//! Finding a JDK and making its JDK-shaped folder, against mock JDKs.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, SystemTime};

use sleipnir::cache::{self, IN_USE};
use sleipnir::home::Library;
use sleipnir::jdk::Jdk;

const VM: Library = Library::Embedded { bytes: b"sleipnir", build: "1" };

fn mock_jdk(parent: &Path, version: &str) -> Jdk {
    let home = parent.join(format!("jdk é {version}"));
    for (file, text) in [
        ("release", &*format!("IMPLEMENTOR=\"x\"\r\nJAVA_VERSION=\"{version}\"\r\n")),
        ("bin/java", "launcher"),
        ("lib/modules", "classes"),
        ("lib/server/libjvm.so", "hotspot"),
    ] {
        fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
        fs::write(home.join(file), text).unwrap();
    }
    Jdk::at(&home).unwrap()
}

#[test]
fn versions_of_every_style_are_read() {
    let scratch = tempfile::tempdir().unwrap();
    for (text, version) in [("1.8.0_392", 8), ("25.0.3", 25), ("28-ea", 28), ("28", 28)] {
        assert_eq!(mock_jdk(scratch.path(), text).version, version);
    }
}

#[test]
fn the_folder_is_private_and_has_our_vm_under_a_real_launcher() {
    let scratch = tempfile::tempdir().unwrap();
    let jdk = mock_jdk(scratch.path(), "25");
    let home = cache::ensure(&scratch.path().join("cache"), &jdk, VM).unwrap();
    assert_eq!(fs::read(home.join("lib/server/libjvm.so")).unwrap(), b"sleipnir");
    assert_eq!(fs::read(home.join("lib/modules")).unwrap(), b"classes");
    assert!(!home.join("bin/java").is_symlink());
    assert_eq!(home.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(Jdk::at(&home), Some(jdk));
}

#[test]
fn a_new_jdk_or_vm_gets_a_new_folder() {
    let scratch = tempfile::tempdir().unwrap();
    let jdk = mock_jdk(scratch.path(), "28");
    let ensure = |library| cache::ensure(&scratch.path().join("cache"), &jdk, library).unwrap();
    let first = ensure(VM);
    assert_eq!(ensure(VM), first);
    assert_ne!(ensure(Library::Embedded { bytes: b"newer", build: "2" }), first);
    fs::write(jdk.home.join("bin/java"), "an upgraded launcher").unwrap();
    assert_ne!(ensure(VM), first);
}

#[test]
fn simultaneous_first_runs_share_one_folder() {
    let scratch = tempfile::tempdir().unwrap();
    let (jdk, cache) = (mock_jdk(scratch.path(), "28"), scratch.path().join("cache"));
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(cache::ensure(&cache, &jdk, VM).unwrap().join("lib/server/libjvm.so").exists()));
        }
    });
    assert_eq!(fs::read_dir(cache).unwrap().count(), 1);
}

#[test]
fn a_wrong_jdk_gets_one_line() {
    let scratch = tempfile::tempdir().unwrap();
    let old = mock_jdk(scratch.path(), "17.0.2");
    for (folder, found) in [(&*old.home, "JDK 17"), (scratch.path(), "no JDK")] {
        let output = Command::new(env!("CARGO_BIN_EXE_sleipnir")).env("SLEIPNIR_JDK", folder).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1));
        assert!(message.contains(found) && message.contains("needs JDK 25 or 28"), "{message}");
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_place_that_others_can_write_to_is_passed_over() {
    let scratch = tempfile::tempdir().unwrap();
    let jdk = mock_jdk(scratch.path(), "28");
    let [parent, fallback] = ["shared", "fallback"].map(|name| scratch.path().canonicalize().unwrap().join(name));
    let places = [parent.join("cache"), fallback.clone()];
    let chooses_fallback = || cache::ensure_in_any(&places, &jdk, VM).unwrap().starts_with(&fallback);
    assert!(!chooses_fallback());
    for (folder, mode, is_unsafe) in
        [(&parent, 0o777, true), (&parent, 0o770, true), (&parent, 0o1777, false), (&places[0], 0o1777, true)]
    {
        set_mode(folder, mode);
        assert_eq!(chooses_fallback(), is_unsafe, "{folder:?} with mode {mode:o}");
        set_mode(folder, 0o700);
    }
    // Only root can give a folder away.
    if chown(&parent, Some(4711), None).is_ok() {
        assert!(chooses_fallback());
        let refusal = cache::ensure_in_any(&places[..1], &jdk, VM).unwrap_err().to_string();
        assert!(refusal.contains("shared belongs to another user"), "{refusal}");
    }
}

#[test]
fn a_damaged_folder_is_made_again() {
    const LIBRARY: &str = "lib/server/libjvm.so";
    let scratch = tempfile::tempdir().unwrap();
    let jdk = mock_jdk(scratch.path(), "28");
    let ensure = || cache::ensure(&scratch.path().join("cache"), &jdk, VM).unwrap();
    let home = ensure();
    let damages: [&dyn Fn(); 7] = [
        &|| fs::remove_file(home.join(LIBRARY)).unwrap(),
        &|| fs::write(home.join(LIBRARY), "").unwrap(),
        &|| fs::write(home.join(LIBRARY), "SLEIPNIR").unwrap(),
        &|| fs::remove_file(home.join("lib/modules")).unwrap(),
        &|| fs::remove_dir_all(home.join("bin")).unwrap(),
        &|| set_mode(&home, 0o777),
        &|| fs::remove_dir_all(&home).and_then(|()| symlink(&jdk.home, &home)).unwrap(),
    ];
    for damage in damages {
        damage();
        assert_eq!(ensure(), home);
        let contents = [LIBRARY, "lib/modules", "bin/java"].map(|file| fs::read_to_string(home.join(file)).unwrap());
        assert_eq!(contents, ["sleipnir", "classes", "launcher"]);
        assert_eq!(home.metadata().unwrap().permissions().mode() & 0o077, 0);
        assert_eq!(fs::read_dir(home.parent().unwrap()).unwrap().count(), 1);
    }
    assert_eq!(fs::read(jdk.home.join(LIBRARY)).unwrap(), b"hotspot");
}

#[test]
fn old_folders_and_drafts_go_but_not_those_in_use() {
    let scratch = tempfile::tempdir().unwrap();
    let (jdk, cache) = (mock_jdk(scratch.path(), "28"), scratch.path().join("cache"));
    let ensure = |build| cache::ensure(&cache, &jdk, Library::Embedded { bytes: b"sleipnir", build }).unwrap();
    let [old, running, started_again, recent] = ["old", "running", "started again", "recent"].map(ensure);
    let [draft, foreign] = [".jdk25-00000000000000ff-12-34", "notes"].map(|name| cache.join(name));
    [&draft, &foreign].iter().for_each(|folder| fs::create_dir(folder).unwrap());

    let lock = File::open(running.join(IN_USE)).unwrap();
    lock.lock_shared().unwrap();
    // A repair must not lose the lock.
    fs::remove_file(running.join("bin/java")).unwrap();
    ensure("running");
    for path in [old.join(IN_USE), running.join(IN_USE), started_again.join(IN_USE), foreign.clone()] {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(31 * 24 * 60 * 60)).unwrap();
    }
    ensure("started again");
    ensure("new");
    let left = [old, draft, running, started_again, recent, foreign].map(|folder| folder.exists());
    assert_eq!(left, [false, false, true, true, true, true]);
    assert_eq!(fs::read(jdk.home.join("lib/modules")).unwrap(), b"classes");
}
