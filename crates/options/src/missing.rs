//! Says which of the features that the options ask for Sleipnir lacks.

use crate::table::Effect;
use crate::{Flag, Options};

fn request(flag: Flag, value: &str) -> Option<(&'static str, String)> {
    let Effect::Missing(feature) = flag.effect else { return None };
    (value != flag.default_value()).then(|| (feature, flag.option(value)))
}

fn warning(feature: &str, options: &str) -> String {
    format!("Warning: Sleipnir does not support {feature} yet; ignoring {options}")
}

impl Options {
    pub(crate) fn warning_for(&self, flag: Flag, value: &str) -> Option<String> {
        request(flag, value).filter(|_| self.print_warnings).map(|(feature, option)| warning(feature, &option))
    }

    /// One line for each.
    pub fn missing_features(&self) -> Vec<String> {
        let flags = self.given.iter().filter_map(|given| Flag::named(given.0));
        let requests = flags.filter_map(|flag| request(flag, &self.value_of(flag).0));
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
