//! Fields that are flat or refuse null.

use layout::Storage;

use super::flat::FlatPlace;
use super::{Builder, Step};
use crate::emit::Test;
use crate::interface::FieldInfo;
use crate::ir::{Access, Alias, Kind, Mem, Node, Order, Reason, RuntimeCall, Stamp};

impl Builder<'_> {
    pub(super) fn field_place(&self, object: Node, field: &FieldInfo, alias: Alias) -> Option<FlatPlace> {
        let Storage::Flat(flat) = field.slot.storage else { return None };
        let order = if field.slot.volatile { Order::Volatile } else { Order::Plain };
        Some(FlatPlace {
            flat,
            base: object,
            index: Node::NO_INDEX,
            mem: Mem::new(Access::I8, field.slot.offset, alias).ordered(order),
        })
    }

    pub fn load_flat_field(&mut self, object: Node, field: &FieldInfo) -> Step<Node> {
        let place = self.field_place(object, field, self.alias_for_loads(field)).expect("a flat field");
        let writes = if field.slot.volatile { Alias::ANY } else { Alias::IMMUTABLE };
        self.load_flat(&place, &|builder| {
            let (stamp, id) = (builder.stored_stamp(field.slot.storage, None), builder.graph.long(field.id as i64));
            builder.call_runtime(RuntimeCall::LoadField, writes, (Kind::Ref, stamp), &[object, id])
        })
    }

    /// Does all that storing to the field takes beyond a plain store, and says whether that was the store too.
    pub fn store_special_field(&mut self, object: Node, field: &FieldInfo, value: Node) -> Step<bool> {
        if field.slot.null_restricted {
            self.guard(Test::is_null(value).negated(), Reason::Unhandled)?;
        }
        let alias = Alias::field(field.holder, field.slot.offset);
        let Some(place) = self.field_place(object, field, alias) else { return Ok(false) };
        self.store_flat(&place, value, &|builder| {
            let id = builder.graph.long(field.id as i64);
            builder.call_runtime(RuntimeCall::StoreField, Alias::ANY, (Kind::Void, Stamp::Any), &[object, id, value])
        })?;
        Ok(true)
    }
}
