//! Finds a class's nest host (JVMS 5.4.4).

use crate::{Class, JResult, Thread, resolve};

impl Class {
    /// The nest host, if finding it takes no class loading.
    pub fn known_nest_host(&'static self) -> Option<&'static Class> {
        if let Some(host) = self.nest_host.get() {
            return Some(host);
        }
        match self.claimed_nest_host() {
            Some(index) => resolve::peek_class(self, index).map(|claimed| self.settle_nest_host(claimed)),
            None => Some(self),
        }
    }

    /// A class whose claim to a nest is invalid is its own host.
    pub fn nest_host(&'static self, t: &mut Thread) -> JResult<&'static Class> {
        let (None, Some(index)) = (self.known_nest_host(), self.claimed_nest_host()) else {
            return Ok(self.known_nest_host().unwrap_or(self));
        };
        match resolve::class(t, self, index) {
            Ok(claimed) => Ok(self.settle_nest_host(claimed)),
            Err(thrown) => {
                let exception = t.catch(thrown);
                if exception.class().extends_boot_class("java/lang/VirtualMachineError") {
                    return Err(t.throw_object(exception));
                }
                Ok(self.nest_host.get_or_init(|| self))
            }
        }
    }

    /// Puts a hidden class into the nest of `host`.
    pub(crate) fn join_nest(&self, host: &'static Class) {
        self.nest_host.get_or_init(|| host);
    }

    fn claimed_nest_host(&self) -> Option<u16> {
        self.file.nest_host.filter(|_| !self.is_hidden)
    }

    fn settle_nest_host(&'static self, claimed: &'static Class) -> &'static Class {
        self.nest_host.get_or_init(|| {
            let is_listed =
                claimed.file.nest_members.iter().any(|&index| claimed.file.pool.class_name(index) == self.name);
            if is_listed && claimed.is_in_package_of(self) { claimed } else { self }
        })
    }
}
