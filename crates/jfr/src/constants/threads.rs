//! The constants that describe threads and their groups. A Java thread's id is its `threadId()`.

use model::field_offset;
use runtime::java_thread::{self, virtual_thread};
use runtime::{Ref, Text, Thread};

use super::{Constants, id_from};
use crate::types::named_type;
use crate::value::{Value, fields};

/// With the kernel's id, this makes that of a thread of the VM's own.
const VM_THREAD: u64 = 1 << 48;

const GROUP: &str = "java/lang/ThreadGroup";

impl Constants {
    pub(super) fn vm_thread(&mut self, t: &Thread, kernel_id: i32) -> u64 {
        let (of, id) = (named_type!("java.lang.Thread"), VM_THREAD | kernel_id as u64);
        if self.claim(of, id) {
            let name = os::statistics::thread_name(kernel_id);
            self.define(t, of, id, fields! { osName: name.as_ref(), osThreadId: kernel_id, javaThreadId: 0 });
        }
        id
    }

    /// `kernel_id` is zero for a virtual thread, and for one that is not running.
    pub(super) fn thread(&mut self, t: &Thread, thread: Ref, kernel_id: i32) -> u64 {
        let (of, id) = (named_type!("java.lang.Thread"), java_thread::id_of(thread) as u64);
        if self.claim(of, id) {
            let (name, is_virtual) =
                (java_thread::name_of(thread), thread.class().is_boot_class(virtual_thread::CLASS));
            let group = match java_thread::holder_of(thread) {
                Some(holder) => self.group(t, holder.field(field_offset!(java_thread::FIELD_HOLDER, "group")).load()),
                None => self.named_group(t, Value::Unknown, Some("VirtualThreads")),
            };
            let fields = fields! {
                osName: (!is_virtual).then_some(&name),
                osThreadId: kernel_id,
                javaName: &name,
                javaThreadId: id,
                group: group,
                virtual: is_virtual,
            };
            self.define(t, of, id, fields);
        }
        id
    }

    fn group(&mut self, t: &Thread, innermost: Option<Ref>) -> Value<'static> {
        let groups = std::iter::successors(innermost, |group| group.field(field_offset!(GROUP, "parent")).load());
        groups.collect::<Vec<_>>().into_iter().rev().fold(Value::Unknown, |parent, group| {
            let name = group.field(field_offset!(GROUP, "name")).load().map(|name| Text::of(name).to_string());
            self.named_group(t, parent, name.as_deref())
        })
    }

    fn named_group(&mut self, t: &Thread, parent: Value, name: Option<&str>) -> Value<'static> {
        let (of, id) = (named_type!("jdk.types.ThreadGroup"), id_from((self.id_of(t, parent), name)));
        if self.claim(of, id) {
            let parent = Value::Constant(self.id_of(t, parent));
            self.define(t, of, id, fields! { parent: parent, name: name });
        }
        Value::Constant(id)
    }
}
