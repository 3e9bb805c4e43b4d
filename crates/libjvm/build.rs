//! The JDK's native libraries ask for `libjvm.so` by name, so the library must carry that name wherever it lies.

fn main() {
    println!("cargo:rustc-link-arg-cdylib=-Wl,-soname=libjvm.so");
    // It keeps what one build has left in the cache from the others.
    println!("cargo:rustc-link-arg-cdylib=-Wl,--build-id=sha1");
    println!("cargo:rerun-if-changed=build.rs");
}
