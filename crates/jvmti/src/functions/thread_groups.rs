//! Thread groups.

use std::ffi::c_char;

use jni::Reference;
use model::field_offset;
use runtime::{Handle, known_method, lifecycle};

use super::threads::{group_of, text_of};
use crate::entry::{Group, Out, c_structures, functions};

const CLASS: &str = "java/lang/ThreadGroup";

c_structures! {
    struct GroupInfo { parent: Reference, name: *mut c_char, max_priority: i32, is_daemon: u8 }
}

functions! {
    #[in_vm(LIVE)]
    fn GetTopThreadGroups(t, _) => [Handle<'s>] {
        Ok(vec![lifecycle::system_thread_group(t)])
    }

    #[in_vm(LIVE)]
    fn GetThreadGroupInfo(t, call, group: Group) -> GroupInfo {
        let Group(group) = group;
        Ok(GroupInfo {
            parent: call.give(t.get_ref(group, field_offset!(CLASS, "parent"))),
            name: text_of(t, t.get_ref(group, field_offset!(CLASS, "name")))?,
            max_priority: group.get(field_offset!(CLASS, "maxPriority")),
            is_daemon: group.get(field_offset!(CLASS, "daemon")),
        })
    }

    #[in_vm(LIVE)]
    fn GetThreadGroupChildren(
        t,
        _,
        group: Group,
        thread_count: Out<i32>,
        threads: Out<Vec<Handle<'s>>>,
    ) => [Option<Handle<'s>>] {
        let mut members = lifecycle::all_java_threads(t);
        members.retain(|&thread| matches!(group_of(t, thread), Ok(Some(own)) if own.is_same(group.0)));
        let subgroups = known_method!(t, CLASS, "subgroupsAsArray", "()[Ljava/lang/ThreadGroup;")?;
        let subgroups: Option<Handle> = t.call(subgroups, &[group.0.into()])?;
        threads.set_with_count(members, thread_count)?;
        Ok(subgroups.map_or(Vec::new(), |array| (0..array.length()).map(|index| t.get_element(array, index)).collect()))
    }
}
