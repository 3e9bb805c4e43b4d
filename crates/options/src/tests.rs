//! Options as start scripts write them, and the refusals.

use super::*;

fn parse(line: &str) -> Result<Options, OptionError> {
    Options::parse(&split_variable(line.as_bytes()).unwrap(), false)
}

fn refusal(line: &str) -> String {
    match parse(line).unwrap_err() {
        OptionError::Unrecognized(message) | OptionError::Invalid(message) => message,
        OptionError::Unworkable(message) => message.to_owned(),
    }
}

#[test]
fn sizes_take_suffixes_in_either_case_and_the_last_one_wins() {
    let options = parse("-Xmx1G -XX:MaxHeapSize=64m -Xms8192K -Xss2m -Xmn4M").unwrap();
    assert_eq!(options.heap_limit(1 << 40), 64 << 20);
    assert_eq!((options.initial_heap_size, options.new_size), (Some(8 << 20), Some(4 << 20)));
    assert_eq!(options.stack_size(), 2 << 20);
}

#[test]
fn the_default_heap_is_a_share_of_memory() {
    assert_eq!(parse("").unwrap().heap_limit(8 << 30), 2 << 30);
    assert_eq!(parse("-XX:MaxRAMPercentage=75.0").unwrap().heap_limit(8 << 30), 6 << 30);
    assert_eq!([200, 400].map(|megabytes| parse("").unwrap().heap_limit(megabytes << 20) >> 20), [100, 126]);
    assert_eq!(parse("-Xms3g").unwrap().heap_limit(8 << 30), 3 << 30);
}

#[test]
fn module_options_become_numbered_properties() {
    let options =
        parse("--add-opens=a/b=c --add-modules=x --add-opens=d/e=f '--patch-module=m=a b:c' -Dk=v=w").unwrap();
    assert_eq!(options.property("jdk.module.addopens.1"), Some(&b"d/e=f"[..]));
    assert_eq!(options.property("jdk.module.addmods.0"), Some(&b"x"[..]));
    assert_eq!(options.property("k"), Some(&b"v=w"[..]));
    assert_eq!(options.patches, [("m".to_owned(), vec!["a b".into(), "c".into()])]);
}

#[test]
fn bad_options_are_refused_by_name() {
    assert_eq!(refusal("-Xfoo"), "Unrecognized option: -Xfoo");
    assert_eq!(refusal("-XX:+Foo"), "Unrecognized VM option 'Foo'");
    assert_eq!(refusal("-XX:Foo=3"), "Unrecognized VM option 'Foo=3'");
    assert_eq!(refusal("-Xmx12q"), "Invalid maximum heap size: -Xmx12q");
    assert_eq!(refusal("-Xmx99999999999t"), "Invalid maximum heap size: -Xmx99999999999t");
    assert_eq!(refusal("-Xmxé"), "Invalid maximum heap size: -Xmxé");
    assert_eq!(refusal("-XX:+MaxHeapSize"), "Unexpected +/- setting in VM option 'MaxHeapSize'");
    assert_eq!(refusal("-XX:StressGC"), "Missing +/- setting for VM option 'StressGC'");
    assert_eq!(refusal("-Xms2g -Xmx1g"), "Initial heap size set to a larger value than the maximum heap size");
}

#[test]
fn agents_keep_their_order_and_options() {
    let options = parse("-Xrunjdwp:server=y -javaagent:a.jar=b=c -agentpath:/d.so").unwrap();
    let agent = |library: &str, is_path, options: Option<&str>| crate::Agent {
        library: library.into(),
        is_path,
        options: options.map(Into::into),
    };
    assert_eq!(
        options.agents,
        [
            agent("jdwp", false, Some("server=y")),
            agent("instrument", false, Some("a.jar=b=c")),
            agent("/d.so", true, None)
        ]
    );
    assert_eq!(options.property("jdk.module.addmods.0"), Some(&b"java.instrument"[..]));
}

#[test]
fn leniency_covers_unknown_options() {
    assert!(parse("-XX:+Foo -XX:+IgnoreUnrecognizedVMOptions -XX:+UseG1GC -XX:G1HeapRegionSize=8m").is_ok());
}

#[test]
fn the_most_specific_assertion_setting_wins() {
    let assertions = parse("-ea -da:a... -ea:a.b... -da:a.b.C -da:...").unwrap().assertions;
    let enabled = ["x.Y", "a.c.D", "a.b.c.D", "a.b.C", "Main"].map(|name| assertions.enabled(name, false));
    assert_eq!(enabled, [true, false, true, false, false]);
    assert!(!assertions.enabled("x.Y", true));
}

#[test]
fn compile_commands_match_both_spellings_and_wildcards() {
    let line = "-XX:CompileCommand=exclude,a.B::run -XX:CompileCommand=dontinline,*/Point.get*(I)";
    let commands = parse(line).unwrap().compile_commands;
    assert!(commands.excludes(b"a/B", b"run", b"()V"));
    assert!(!commands.excludes(b"a/B", b"runs", b"()V"));
    assert!(commands.matches(CompileCommand::DontInline, b"p/Point", b"getX", b"(I)I"));
    assert!(!commands.matches(CompileCommand::DontInline, b"p/Point", b"getX", b"(J)I"));
    assert!(parse("-XX:CompileCommand=compileonly,A::*").unwrap().compile_commands.excludes(b"B", b"f", b"()V"));
}

#[test]
fn an_open_quote_in_a_variable_is_refused() {
    assert_eq!(split_variable(b"-Da='b"), None);
}

#[test]
fn each_flag_is_listed_once_and_accepts_its_default() {
    let mut names = std::collections::HashSet::new();
    for flag in Flag::all() {
        assert!(names.insert(flag.name), "{} is both in flags.rs and in other_flags.txt", flag.name);
        let (option, default) = (flag.option(&flag.default_value()), flag.default_value());
        let mut options = Options::default();
        if !(flag.name.starts_with("Compile") && default.is_empty()) {
            assert_eq!(options.apply_flag(&option["-XX:".len()..]), Ok(()));
            assert_eq!((options.value_of(flag), options.missing_features()), ((default, Origin::Given), vec![]));
        }
    }
    assert!(names.len() > 1000);
}

#[test]
fn values_of_hints_are_checked_and_kept() {
    let options =
        parse("-XX:G1HeapRegionSize=8m -XX:AllocatePrefetchDistance=-1 -XX:SweeperThreshold=2 -Xss2m").unwrap();
    let shown = ["G1HeapRegionSize", "AllocatePrefetchDistance", "SweeperThreshold", "ThreadStackSize", "NewRatio"]
        .map(|name| options.value_of(Flag::named(name).unwrap()))
        .map(|(value, origin)| format!("{value} {origin:?}"));
    assert_eq!(shown, ["8388608 Given", "-1 Given", "2.000000 Given", "2048 Given", "2 Default"]);
    assert_eq!(refusal("-XX:NewRatio=two"), "Improperly specified VM option 'NewRatio=two'");
    assert_eq!(refusal("-XX:UseG1GC=1"), "Missing +/- setting for VM option 'UseG1GC=1'");
}

#[test]
fn each_missing_feature_gets_one_line() {
    let line = "-XX:+DTraceAllocProbes -XX:HeapDumpPath=/x -XX:+DTraceMethodProbes -XX:MaxGCPauseMillis=200 \
        -XX:StartFlightRecording:duration=1s";
    let expected = ["DTrace probes yet; ignoring -XX:+DTraceAllocProbes -XX:+DTraceMethodProbes"];
    assert_eq!(
        parse(line).unwrap().missing_features(),
        expected.map(|end| format!("Warning: Sleipnir does not support {end}"))
    );
    assert!(parse(&format!("{line} -XX:-PrintWarnings")).unwrap().missing_features().is_empty());
    let silent = "-XX:+UseZGC -XX:-UseZGC -XX:+UseG1GC -XX:FlightRecorderOptions:stackdepth=512 -XX:+ZGenerational \
        -Xlog:disable -Xlog:all=warning:stderr -Xlog:async -Xlog:gc -Xshare:off -XX:CompileCommand=PrintInlining,A::b";
    assert!(parse(silent).unwrap().missing_features().is_empty());
}

#[test]
fn the_starting_size_stays_within_the_limit() {
    let sizes = |line| parse(line).map(|options| [options.initial_heap(8 << 30), options.heap_limit(8 << 30)]).unwrap();
    assert_eq!(sizes("-XX:InitialRAMPercentage=50 -XX:MaxRAMPercentage=75"), [4 << 30, 6 << 30]);
    assert_eq!(sizes("-XX:InitialRAMPercentage=50 -XX:ErgoHeapSizeLimit=1g"), [1 << 30, 1 << 30]);
    assert_eq!(sizes("-XX:MinHeapSize=3g"), [3 << 30, 3 << 30]);
}
