//! Lets the JDK's `VirtualMachine.attach` reach this VM.
//!
//! A tool makes a file and sends `SIGQUIT`. Only then does the VM open a socket, which only its own user and root may
//! use.

mod commands;
mod request;

use std::fs::{self, Permissions};
use std::io::{self, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use model::later::Loans;
use natives::jdk::internal::vm::vm_support::temporary_folder;
use os::users;
use runtime::events::{self, Event, EventKind, Listener, Phase};
use runtime::{Thread, lifecycle, thread, vm};

const THREAD_NAME: &str = "Attach Listener";
/// A tool that connects and then stays silent must not keep others out.
const PATIENCE: Duration = Duration::from_secs(10);

struct Attach {
    is_live: AtomicBool,
    has_socket: AtomicBool,
}

static ATTACH: Attach = Attach { is_live: AtomicBool::new(false), has_socket: AtomicBool::new(false) };

fn socket_path() -> PathBuf {
    PathBuf::from(temporary_folder()).join(format!(".java_pid{}", std::process::id()))
}

pub(crate) fn start() {
    // An earlier process with this id may have left one, and tools would not ask for another.
    _ = fs::remove_file(socket_path());
    events::listen(&[EventKind::PhaseReached, EventKind::VmEnding], &ATTACH);
}

impl Listener for Attach {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        match event {
            Event::PhaseReached(Phase::Live) => {
                self.is_live.store(true, SeqCst);
                // With `-Xrs` no signal could ask for it.
                if vm().options.start_attach_listener || vm().options.reduce_signal_usage {
                    listen();
                }
            }
            Event::VmEnding if self.has_socket.load(SeqCst) => _ = fs::remove_file(socket_path()),
            _ => {}
        }
    }
}

/// Returns whether the `SIGQUIT` that has just come was a tool's.
pub(crate) fn answer_signal() -> bool {
    let name = format!(".attach_pid{}", std::process::id());
    let requests = [PathBuf::from(&name), PathBuf::from(temporary_folder()).join(&name)];
    let is_asked = requests.iter().any(|file| fs::metadata(file).is_ok_and(|file| users::is_own_or_root(file.uid())));
    // A tool repeats its signal until there is a socket. One that a cleaner of temporary files has removed is made
    // again.
    if is_asked && ATTACH.is_live.load(SeqCst) && !(ATTACH.has_socket.load(SeqCst) && socket_path().exists()) {
        listen();
    }
    is_asked
}

fn listen() {
    if vm().options.disable_attach_mechanism {
        return;
    }
    let serve_on = |socket| {
        std::thread::Builder::new()
            .name(THREAD_NAME.into())
            .stack_size(8 << 20)
            .spawn(|| os::abort_on_panic(|| serve(socket)))
    };
    if let Err(error) = open_socket().and_then(serve_on) {
        eprintln!("Warning: tools cannot attach, since {} cannot be made: {error}", socket_path().display());
    }
}

/// It gets its name only once no other user can connect.
fn open_socket() -> io::Result<UnixListener> {
    let (path, unfinished) = (socket_path(), socket_path().with_added_extension("tmp"));
    _ = fs::remove_file(&unfinished);
    let socket = UnixListener::bind(&unfinished)?;
    fs::set_permissions(&unfinished, Permissions::from_mode(0o600))?;
    users::give_own_group(&unfinished)?;
    ATTACH.has_socket.store(true, SeqCst);
    fs::rename(unfinished, path)?;
    Ok(socket)
}

fn serve(socket: UnixListener) {
    let t = thread::attach();
    let has_java_thread = t.scope(|t| {
        let (name, group) = (t.new_string(THREAD_NAME)?, lifecycle::system_thread_group(t));
        lifecycle::create_java_thread(t, group, Some(name), true).map(drop)
    });
    while has_java_thread.is_ok() {
        match t.blocking(|| socket.accept()) {
            // A tool that has gone away needs no answer.
            Ok((tool, _)) if users::peer_is_own_or_root(&tool) => _ = answer(t, &tool),
            Ok(_) => {}
            // The process may be out of file descriptors for a while.
            Err(_) => t.blocking(|| std::thread::sleep(Duration::from_millis(100))),
        }
    }
    _ = fs::remove_file(socket_path());
    t.clear_exception();
    // SAFETY: this is the calling thread, and it has no Java frames.
    unsafe { lifecycle::detach(t) };
}

fn answer(t: &mut Thread, mut tool: &UnixStream) -> io::Result<()> {
    tool.set_read_timeout(Some(PATIENCE))?;
    tool.set_write_timeout(Some(PATIENCE))?;
    let (code, output) = match t.blocking(|| request::read(&mut BufReader::new(tool)))? {
        None => (request::BAD_VERSION, Vec::new()),
        Some(request) => {
            let loans = Loans::so_far();
            let outcome = t.scope(|t| commands::run(t, &request));
            // SAFETY: the command is over.
            unsafe { loans.end_later_ones() };
            outcome.map_or_else(|message| (-1, message.into_bytes()), |output| (0, output))
        }
    };
    t.blocking(|| tool.write_all(&[format!("{code}\n").as_bytes(), &output].concat()))
}
