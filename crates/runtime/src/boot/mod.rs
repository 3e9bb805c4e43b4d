//! Starts the VM and the JDK's class library, and shuts them down.

/// Reports why the VM cannot start, as HotSpot does, and ends the process.
pub fn exit_during_start(cause: &str) -> ! {
    println!("Error occurred during initialization of VM\n{cause}");
    std::process::exit(1)
}
