//! The test suites that are run, at pinned versions.

pub struct Suite {
    pub name: &'static str,
    /// The class of `ecosystem/suites` that runs it.
    pub driver: &'static str,
    /// `GROUP:ARTIFACT:VERSION`, perhaps followed by `:TYPE:CLASSIFIER`. The first holds the tests.
    pub dependencies: &'static [&'static str],
    /// A Java pattern for the ends of the names of the classes that are not run. Most take long.
    pub left_out: &'static str,
}

const JUPITER: &str = "org.junit.jupiter:junit-jupiter:5.13.4";
const VINTAGE: &str = "org.junit.vintage:junit-vintage-engine:5.13.4";
const LAUNCHER: &str = "org.junit.platform:junit-platform-launcher:1.13.4";
/// The last that makes its mocks without an agent.
const MOCKITO: &str = "org.mockito:mockito-core:4.11.0";
const BYTE_BUDDY: &str = "net.bytebuddy:byte-buddy:1.17.7";
const EASYMOCK: &str = "org.easymock:easymock:5.6.0";

pub const SUITES: &[Suite] = &[
    Suite {
        name: "commons-lang",
        driver: "JUnit",
        dependencies: &[
            "org.apache.commons:commons-lang3:3.18.0:jar:tests",
            "org.apache.commons:commons-lang3:3.18.0",
            "org.apache.commons:commons-text:1.13.1",
            JUPITER,
            LAUNCHER,
            "org.junit-pioneer:junit-pioneer:1.9.1",
            "com.google.code.findbugs:jsr305:3.0.2",
            "org.junit.platform:junit-platform-commons:1.13.4",
            EASYMOCK,
        ],
        left_out: r"(ExtendedMessageFormat|LockingVisitors|DurationFormatUtils|ClassUtilsOssFuzz|FastDateParser\w*)Test",
    },
    Suite {
        name: "commons-math",
        driver: "JUnit",
        dependencies: &[
            "org.apache.commons:commons-math3:3.6.1:jar:tests",
            "org.apache.commons:commons-math3:3.6.1",
            VINTAGE,
            LAUNCHER,
        ],
        // The strict comparison numbers its tests in the order of `getDeclaredMethods`, which is not specified.
        left_out: r"FastMath(StrictComparison)?Test|PSquarePercentileTest|KolmogorovSmirnovTestTest|(BOBYQA|CMAES)OptimizerTest|PolynomialFitterTest|random\.\w+",
    },
    Suite {
        name: "commons-collections",
        driver: "JUnit",
        dependencies: &[
            "org.apache.commons:commons-collections4:4.5.0:jar:tests",
            "org.apache.commons:commons-collections4:4.5.0",
            "org.apache.commons:commons-lang3:3.18.0",
            "commons-io:commons-io:2.19.0",
            "commons-codec:commons-codec:1.18.0",
            "com.google.guava:guava-testlib:33.3.1-jre",
            EASYMOCK,
            JUPITER,
            VINTAGE,
            LAUNCHER,
        ],
        left_out: "",
    },
    Suite {
        name: "guava",
        driver: "JUnit",
        // The last release whose tests were published.
        dependencies: &[
            "com.google.guava:guava-tests:23.0:jar:tests",
            "com.google.guava:guava:23.0",
            "com.google.guava:guava-testlib:23.0",
            "junit:junit:4.13.2",
            "com.google.truth:truth:0.34",
            "com.google.truth.extensions:truth-java8-extension:0.34",
            "com.google.jimfs:jimfs:1.1",
            MOCKITO,
            BYTE_BUDDY,
            EASYMOCK,
            VINTAGE,
            LAUNCHER,
        ],
        left_out: r"(cache|collect|concurrent|io|math|net)\.(?!(ArrayListMultimap|CacheLoading|ImmutableList|Ordering|Range|Files|Atomics|Stats)Test).*|Utf8Test",
    },
    Suite {
        name: "netty-buffer",
        driver: "JUnit",
        dependencies: &[
            "io.netty:netty-buffer:4.1.128.Final:jar:tests",
            "io.netty:netty-buffer:4.1.128.Final",
            "org.assertj:assertj-core:3.27.3",
            "org.hamcrest:hamcrest:2.2",
            MOCKITO,
            BYTE_BUDDY,
            JUPITER,
            LAUNCHER,
        ],
        left_out: r"(?!(BigEndianHeap|PooledLittleEndianDirect|BigEndianComposite)ByteBufTest)\w*Byte(Buffer)?Buf(Allocator)?\w*Test",
    },
    Suite {
        name: "jcstress",
        driver: "Jcstress",
        dependencies: &["org.openjdk.jcstress:jcstress-samples:0.11", "org.openjdk.jcstress:jcstress-core:0.11"],
        left_out: "APISample_03_Termination",
    },
];
