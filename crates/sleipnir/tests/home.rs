//! Finding a JDK and making its JDK-shaped folder, against mock JDKs.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use sleipnir::home::{self, Library};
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
    let home = home::ensure(&scratch.path().join("cache"), &jdk, VM).unwrap();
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
    let ensure = |library| home::ensure(&scratch.path().join("cache"), &jdk, library).unwrap();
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
            scope.spawn(|| assert!(home::ensure(&cache, &jdk, VM).unwrap().join("lib/server/libjvm.so").exists()));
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
