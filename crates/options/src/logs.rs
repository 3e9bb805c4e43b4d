//! Reads `-Xlog:SELECTORS:OUTPUT:...`. Three logs exist, and they go only to standard output.

use crate::{Options, missing};

impl Options {
    pub(crate) fn select_logs(&mut self, option: &str, specification: &str) {
        let mut parts = specification.split(':');
        let selectors = parts.next().unwrap_or_default();
        let output = parts.next().unwrap_or_default();
        let mut is_met = matches!(output, "" | "stdout" | "stderr");
        for selector in selectors.split(',') {
            let (tags, level) = selector.split_once('=').unwrap_or((selector, "info"));
            // No log has warnings or errors.
            let on = !matches!(level, "off" | "warning" | "error");
            match (tags.trim_end_matches('*'), output) {
                ("disable", _) => {
                    (self.log_gc, self.log_class_loading, self.log_startup_time) = (false, false, false);
                    self.unmet.retain(|request| request.0 != missing::LOGS);
                }
                ("async", _) => return,
                ("gc", "" | "stdout") => self.log_gc = on,
                ("class+load", "" | "stdout") => self.log_class_loading = on,
                ("startuptime", "" | "stdout") => self.log_startup_time = on,
                _ => is_met &= !on,
            }
        }
        if !is_met {
            self.unmet.push((missing::LOGS, option.to_owned()));
        }
    }
}
