//! The software that is tried, at pinned versions.

/// A program, `ecosystem/NAME/`, whose main class is `trial.Main`. Its output must be the same on both VMs.
pub struct Item {
    pub name: &'static str,
    pub title: &'static str,
    /// The JDK that it supports best.
    pub jdk: u32,
    /// `GROUP:ARTIFACT:VERSION`, perhaps followed by `:TYPE:CLASSIFIER`.
    pub dependencies: &'static [&'static str],
    /// Packages of conda-forge, as `NAME=VERSION`. Their folder is `-Decosystem.programs`.
    pub programs: &'static [&'static str],
    /// Sources of other items, from `ecosystem/`.
    pub borrows: &'static [&'static str],
    pub flags: &'static [&'static str],
    /// An annotation processor writes part of it, and that code has warnings.
    pub is_generated: bool,
    /// It downloads more when it runs with `-Decosystem.fetch=true`.
    pub fetches: bool,
}

const PLAIN: Item = Item {
    name: "",
    title: "",
    jdk: 25,
    dependencies: &[],
    programs: &[],
    borrows: &[],
    flags: &[],
    is_generated: false,
    fetches: false,
};
const NATIVE_ACCESS: &str = "--enable-native-access=ALL-UNNAMED";
const MAVEN: &str = "org.apache.maven:apache-maven:3.9.11:tar.gz:bin";
const SPRING_BOOT: &str = "org.springframework.boot:spring-boot-starter-webmvc:4.1.1";
const SPARK: &str = "org.apache.spark:spark-sql_2.13:4.2.1";
const SPARK_LOCAL: &[&str] = &spark_flags("-Xmx2g");
const SPARK_DRIVER: &[&str] = &spark_flags("-Xmx600m");

const fn spark_flags(heap: &'static str) -> [&'static str; 10] {
    [
        heap,
        NATIVE_ACCESS,
        "--sun-misc-unsafe-memory-access=allow",
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "--add-opens=java.base/java.util=ALL-UNNAMED",
        "--add-opens=java.base/jdk.internal.ref=ALL-UNNAMED",
        "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
        "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
    ]
}

pub const ITEMS: &[Item] = &[
    Item { name: "tools", title: "jshell, jar and javadoc", ..PLAIN },
    Item {
        name: "maven",
        title: "Maven 3.9.11: a build with forked JUnit 5 tests",
        dependencies: &[MAVEN],
        fetches: true,
        ..PLAIN
    },
    Item {
        name: "jmh",
        title: "JMH 1.37: forked benchmarks",
        dependencies: &["org.openjdk.jmh:jmh-core:1.37", "org.openjdk.jmh:jmh-generator-annprocess:1.37"],
        is_generated: true,
        ..PLAIN
    },
    Item {
        name: "jcstress",
        title: "jcstress 0.16: volatiles, final fields, locks, flat values",
        jdk: 28,
        dependencies: &["org.openjdk.jcstress:jcstress-core:0.16"],
        flags: &["--enable-preview", NATIVE_ACCESS],
        is_generated: true,
        ..PLAIN
    },
    Item {
        name: "lucene",
        title: "Lucene 10.3.2: text and vector search, on the Vector API",
        dependencies: &["org.apache.lucene:lucene-core:10.3.2"],
        flags: &["--add-modules=jdk.incubator.vector", NATIVE_ACCESS],
        ..PLAIN
    },
    Item {
        name: "spring-boot",
        title: "Spring Boot 4.1.1: Tomcat on virtual threads, under load",
        dependencies: &[SPRING_BOOT],
        flags: &["-Xmx256m"],
        ..PLAIN
    },
    Item {
        name: "kotlin",
        title: "Kotlin 2.4.21: compiles a program, which then runs",
        dependencies: &["org.jetbrains.kotlin:kotlin-compiler-embeddable:2.4.21"],
        flags: &["--sun-misc-unsafe-memory-access=allow"],
        ..PLAIN
    },
    Item {
        name: "sqlite",
        title: "SQLite 3.53.4 through JNI, with callbacks",
        dependencies: &["org.xerial:sqlite-jdbc:3.53.4.0"],
        flags: &[NATIVE_ACCESS],
        ..PLAIN
    },
    Item {
        name: "spark",
        title: "Spark SQL 4.2.1 in local mode: Parquet, joins, windows",
        dependencies: &[SPARK],
        flags: SPARK_LOCAL,
        ..PLAIN
    },
    Item {
        name: "spark-cluster",
        title: "Spark 4.2.1, standalone: a master, two workers, a lost executor",
        dependencies: &[SPARK],
        flags: SPARK_DRIVER,
        ..PLAIN
    },
    Item {
        name: "kafka",
        title: "Kafka 4.2.1: a broker that is killed and recovers",
        dependencies: &["org.apache.kafka:kafka_2.13:4.2.1", "org.slf4j:slf4j-simple:1.7.36"],
        flags: &["-Xmx512m"],
        ..PLAIN
    },
    Item {
        name: "gc-logs",
        title: "GCToolKit 3.0.4 and GCViewer 1.36 read a GC log",
        dependencies: &[
            "com.microsoft.gctoolkit:gctoolkit-parser:3.0.4",
            "com.microsoft.gctoolkit:gctoolkit-vertx:3.0.4",
            "com.github.chewiebug:gcviewer:1.36",
        ],
        flags: &["-Xmx256m"],
        ..PLAIN
    },
    Item {
        name: "perf",
        title: "Linux's perf finds a planted method and its lines",
        borrows: &["async-profiler/Busy.java"],
        flags: &["-Xmx64m"],
        ..PLAIN
    },
    Item {
        name: "async-profiler",
        title: "async-profiler 4.6 finds a planted method",
        dependencies: &["tools.profiler:async-profiler:4.6"],
        flags: &["-Xmx64m"],
        ..PLAIN
    },
    Item {
        name: "mockito",
        title: "Mockito 5.24.0 and JaCoCo 0.8.16 under Maven: inline mocks, coverage",
        dependencies: &[MAVEN],
        fetches: true,
        ..PLAIN
    },
    Item {
        name: "gradle",
        title: "Gradle 9.3.1: two builds in one daemon, with test workers",
        dependencies: &["org.junit.jupiter:junit-jupiter:5.13.4", "org.junit.platform:junit-platform-launcher:1.13.4"],
        programs: &["gradle=9.3.1"],
        ..PLAIN
    },
    Item {
        name: "opentelemetry",
        title: "OpenTelemetry's Java agent 2.34.0 on the Spring Boot server",
        dependencies: &[SPRING_BOOT, "io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0"],
        borrows: &["spring-boot/Shop.java"],
        ..PLAIN
    },
    Item { name: "jcmd", title: "jcmd, jstack, jmap, jinfo, jps and jstat, on either VM", ..PLAIN },
    Item {
        name: "heap-dump",
        title: "Shark 2.14 and NetBeans' analyser find a leak in a heap dump",
        jdk: 28,
        dependencies: &["com.squareup.leakcanary:shark:2.14", "org.gridkit.jvmtool:hprof-heap:0.16"],
        flags: &["--enable-preview", "--add-modules=jdk.incubator.vector"],
        ..PLAIN
    },
    Item {
        name: "micrometer",
        title: "Micrometer 1.18.0: the JVM's metrics",
        dependencies: &["io.micrometer:micrometer-core:1.18.0"],
        flags: &["-Xmx256m"],
        ..PLAIN
    },
    Item {
        name: "mission-control",
        title: "JDK Mission Control 9.1.1 and `jfr`: a planted hot method in a recording",
        dependencies: &["org.openjdk.jmc:flightrecorder.rules.jdk:9.1.1"],
        ..PLAIN
    },
    Item { name: "jdb", title: "jdb: a scripted session in hot code", ..PLAIN },
    Item {
        name: "java-debug",
        title: "java-debug 0.25.1, the engine of VS Code's Java debugger",
        dependencies: &["com.microsoft.java:com.microsoft.java.debug.core:0.25.1"],
        borrows: &["jdb/Debuggee.java"],
        ..PLAIN
    },
];
