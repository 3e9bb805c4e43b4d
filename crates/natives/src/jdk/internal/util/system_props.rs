//! The system properties that the VM gives `jdk.internal.util.SystemProps`.

use parking_lot::Mutex;

use std::os::unix::ffi::OsStrExt;

use layout::RefEncoding;
use runtime::vm;

/// Where Debian and Red Hat systems keep libraries.
const SYSTEM_LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib/ARCH-linux-gnu/jni:/lib/ARCH-linux-gnu:\
    /usr/lib/ARCH-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

static SET_BY_AGENTS: Mutex<Vec<(Vec<u8>, Vec<u8>)>> = Mutex::new(Vec::new());

/// Must precede the start of the library.
pub fn set(name: &[u8], value: &[u8]) {
    SET_BY_AGENTS.lock().push((name.to_vec(), value.to_vec()));
}

/// Names and values in the platform's encoding. Of two with one name, the later wins.
pub fn system_properties() -> Vec<(Vec<u8>, Vec<u8>)> {
    let (options, jdk) = (&vm().options, &vm().jdk);
    let mut properties = Vec::new();
    let mut set = |name: &str, value: &[u8]| properties.push((name.as_bytes().to_vec(), value.to_vec()));
    let mode = if options.baseline_only() { "baseline mode" } else { "mixed mode" };
    let own_libraries = jdk.home.join("lib");
    let system_libraries = SYSTEM_LIBRARY_PATH.replace("ARCH", std::env::consts::ARCH);
    let user_libraries = std::env::var_os("LD_LIBRARY_PATH").map(|path| [path.as_bytes(), b":"].concat());

    set("java.home", jdk.home.as_os_str().as_bytes());
    set("java.class.path", std::env::var_os("CLASSPATH").unwrap_or_default().as_bytes());
    set("java.library.path", &[&user_libraries.unwrap_or_default(), system_libraries.as_bytes()].concat());
    set("sun.boot.library.path", own_libraries.as_os_str().as_bytes());
    set("java.vm.specification.name", b"Java Virtual Machine Specification");
    set("java.vm.specification.vendor", b"Oracle Corporation");
    set("java.vm.specification.version", jdk.version.to_string().as_bytes());
    set("java.vm.name", b"Sleipnir 64-Bit Server VM");
    set("java.vm.vendor", b"Sleipnir");
    // Libraries read the Java release from the front of this, as they can on HotSpot.
    set("java.vm.version", format!("{}+sleipnir-{}", jdk.version, env!("CARGO_PKG_VERSION")).as_bytes());
    set("java.vm.info", mode.as_bytes());
    set("jdk.debug", b"release");
    set("sun.management.compiler", b"Sleipnir 64-Bit Tiered Compilers");
    // JMH knows VMs by name, and gives others no compile commands, without which its blackholes are optimized away.
    set("jmh.compilerhints.mode", b"FORCE_ON");
    if let RefEncoding::Narrow { shift } = vm().geometry.references {
        set("java.vm.compressedOopsMode", if shift == 0 { b"32-bit" } else { b"Zero based" });
    }
    if let Some(limit) = options.max_direct_memory_size {
        set("sun.nio.MaxDirectMemorySize", limit.to_string().as_bytes());
    }
    if let Some(path) =
        std::env::join_paths(runtime::classes::boot_path::appended()).ok().filter(|path| !path.is_empty())
    {
        set("jdk.boot.class.path.append", path.as_bytes());
    }
    properties.extend(options.properties.iter().chain(&*SET_BY_AGENTS.lock()).cloned());
    properties
}
