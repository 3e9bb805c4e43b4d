use std::fs;
use std::path::Path;

use crate::tags::all_tags;
use crate::{Level, Logger, Notice, Request, TagSet};

fn configure(logger: &Logger, option: &str) -> Result<Vec<Notice>, String> {
    logger.configure(Request::parse(option)?.0)
}

fn logging_to(file: &Path, rest: &str) -> Logger {
    let logger = Logger::new();
    configure(&logger, &format!("gc:file=\"{}\":{rest}", file.display())).unwrap();
    logger
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn every_tag_set_can_be_selected_alone() {
    for &set in TagSet::ALL {
        assert!(set.tags().split(',').all(|tag| all_tags().any(|known| known == tag)), "{set:?}");
        let logger = Logger::new();
        configure(&logger, &set.tags().replace(',', "+")).unwrap();
        let enabled: Vec<_> = TagSet::ALL.iter().filter(|&&other| logger.is_enabled(other, Level::Info)).collect();
        assert_eq!(enabled, [&set]);
    }
}

#[test]
fn a_later_selection_overrides_and_a_refused_one_changes_nothing() {
    let logger = Logger::new();
    assert_eq!(
        configure(&logger, "GC*=Debug,heap+gc=off,gc+age=trace,cds=off"),
        Ok(vec![Notice::NoSuchLog("gc+age".into())])
    );
    assert!(configure(&logger, "safepoint:stderr:nonsense").is_err());
    let levels = [TagSet::Gc, TagSet::GcCpu, TagSet::GcHeap, TagSet::Safepoint].map(|set| logger.level(set));
    assert_eq!(levels, [Level::Debug, Level::Debug, Level::Off, Level::Warning]);
}

#[test]
fn lines_of_one_message_are_padded_or_folded() {
    let folder = tempfile::tempdir().unwrap();
    for (name, rest, expected) in [
        ("a: é", "tags,level", "[warning][gc] x\n[info   ][gc] a\\\n[           ] b\n"),
        ("b", "none:foldmultilines=true", "x\na\\\\\\nb\n"),
    ] {
        let logger = logging_to(&folder.path().join(name), rest);
        logger.select_on_stdout("all=off").unwrap();
        logger.write(TagSet::Gc, Level::Warning, "x");
        logger.write(TagSet::Gc, Level::Info, "a\\\nb");
        logger.write(TagSet::Gc, Level::Debug, "too fine");
        assert_eq!(read(folder.path(), name), expected);
    }
}

#[test]
fn files_rotate_and_an_earlier_run_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("gc.log"), "earlier\n").unwrap();
    let logger = logging_to(&folder.path().join("gc.log"), "none:filecount=11,filesize=4");
    ["a", "b", "c"].iter().for_each(|text| logger.write(TagSet::Gc, Level::Info, text));
    assert_eq!(
        ["gc.log.00", "gc.log.01", "gc.log"].map(|name| read(folder.path(), name)),
        ["earlier\n", "a\nb\n", "c\n"]
    );
}

#[test]
fn a_background_writer_accounts_for_every_message() {
    const MESSAGES: usize = 2000;
    let folder = tempfile::tempdir().unwrap();
    for stalls in [true, false] {
        let logger = logging_to(&folder.path().join("log"), "none:filecount=0");
        logger.write_in_background(64, stalls).unwrap();
        (0..MESSAGES).for_each(|_| logger.write(TagSet::Gc, Level::Info, "1 message"));
        logger.finish();
        let text = read(folder.path(), "log");
        assert_eq!(
            text.lines().map(|line| line.split(' ').next().unwrap().parse::<usize>().unwrap()).sum::<usize>(),
            MESSAGES
        );
        assert!(!stalls || !text.contains("dropped"));
    }
}
