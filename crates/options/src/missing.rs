//! Says which of the features that the options ask for Sleipnir lacks.

use crate::table::Effect;
use crate::{Flag, Options};

/// The table of flags has the other missing features.
const WARNED: [(&str, &str); 1] = [("-Xshare:dump", "class archives")];

fn feature_in(list: &[(&str, &'static str)], option: &str) -> Option<&'static str> {
    list.iter().find(|entry| option.starts_with(entry.0)).map(|entry| entry.1)
}

fn request(flag: Flag, value: &str) -> Option<(&'static str, String)> {
    let Effect::Missing(feature) = flag.effect else { return None };
    (value != flag.default_value()).then(|| (feature, flag.option(value)))
}

fn warning(feature: &str, options: &str) -> String {
    format!("Warning: Sleipnir does not support {feature} yet; ignoring {options}")
}

impl Options {
    /// Says whether `option` asks for a missing feature.
    pub(crate) fn note_if_missing(&mut self, option: &str) -> bool {
        feature_in(&WARNED, option).map(|feature| self.unmet.push((feature, option.to_owned()))).is_some()
    }

    pub(crate) fn warning_for(&self, flag: Flag, value: &str) -> Option<String> {
        request(flag, value).filter(|_| self.print_warnings).map(|(feature, option)| warning(feature, &option))
    }

    /// One line for each.
    pub fn missing_features(&self) -> Vec<String> {
        let flags = self.given.iter().filter_map(|given| Flag::named(given.0));
        let requests = flags.filter_map(|flag| request(flag, &self.value_of(flag).0)).chain(self.unmet.iter().cloned());
        let mut features: Vec<(&str, Vec<String>)> = Vec::new();
        for (feature, option) in requests.filter(|_| self.print_warnings) {
            match features.iter_mut().find(|known| known.0 == feature) {
                Some((_, options)) if options.contains(&option) => {}
                Some((_, options)) => options.push(option),
                None => features.push((feature, vec![option])),
            }
        }
        features.iter().map(|(feature, options)| warning(feature, &options.join(" "))).collect()
    }
}
