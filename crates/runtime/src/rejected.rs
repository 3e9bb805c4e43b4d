//! Programs that the compiler must refuse, since they would use an object or a class that may be gone.
//!
//! Each is compiled twice, from the same lines. One order must compile, so the other can fail only for its order.

macro_rules! order_matters {
    ($name:ident: $start:literal, $first:literal, $second:literal, $end:literal) => {
        #[doc = concat!("```no_run\n", prelude!(), $start, $first, $second, $end, "}\n```")]
        #[doc = concat!("```compile_fail\n", prelude!(), $start, $second, $first, $end, "}\n```")]
        struct $name;
    };
}

macro_rules! prelude {
    () => {
        "fn case(t: &mut runtime::Thread, object: runtime::Handle) {"
    };
}

order_matters!(AReferenceHeldAcrossAnAllocation:
    "let raw = t.raw(object);",
    "raw.size();",
    "let _ = t.new_instance(object.class());",
    ""
);

order_matters!(ASlotHeldAcrossASafepoint:
    "let slot = t.raw(object).element(0);",
    "slot.store(None);",
    "runtime::thread::poll(t);",
    ""
);

order_matters!(AHandleThatLeavesItsScope:
    "t.scope(|t| t.local(object)",
    ".size()",
    ")",
    ";"
);

order_matters!(AHandleStoredOutsideItsScope:
    "",
    "t.scope(|t| {",
    "let mut kept = Vec::new();",
    "kept.push(t.local(object)); });"
);

order_matters!(AClassUsedPastTheHandleThatKeepsIt:
    "t.scope(|t| t.local(object).class()",
    ".id()",
    ")",
    ";"
);

order_matters!(AClassUsedPastASafepoint:
    "let class = t.raw(object).class();",
    "class.id();",
    "runtime::thread::poll(t);",
    ""
);

order_matters!(AMethodUsedPastItsClass:
    "t.scope(|t| t.hold(object.class()).methods()",
    ".len()",
    ")",
    ";"
);
