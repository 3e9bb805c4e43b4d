//! The parameters of a command, and the parsing of what follows its name.

use super::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Integer,
    Text,
    File,
}

impl Kind {
    /// As help and the bean name it.
    pub fn name(self) -> &'static str {
        ["BOOLEAN", "INT", "STRING", "FILE"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Given as `name` or `name=value`, anywhere.
    Option,
    /// Known by its place among the words that are not options.
    Argument { is_required: bool },
    /// All that follows the command's name, unparsed. It must be the only parameter.
    Rest,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub description: &'static str,
    pub role: Role,
    pub default: Option<&'static str>,
}

impl Parameter {
    pub const fn option(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, description, role: Role::Option, default: None }
    }

    pub const fn switch(name: &'static str, description: &'static str) -> Self {
        Self::option(name, Kind::Boolean, description).or("false")
    }

    pub const fn required(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { role: Role::Argument { is_required: true }, ..Self::option(name, kind, description) }
    }

    pub const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { role: Role::Argument { is_required: false }, ..Self::option(name, kind, description) }
    }

    pub const fn rest(name: &'static str, description: &'static str) -> Self {
        Self { role: Role::Rest, ..Self::option(name, Kind::Text, description) }
    }

    /// With a default.
    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub fn is_required(&self) -> bool {
        self.role == Role::Argument { is_required: true }
    }

    /// The value in the form in which it is kept.
    fn check(&self, value: Option<&str>) -> Result<String, String> {
        let name = self.name;
        match (self.kind, value) {
            (Kind::Boolean, None | Some("")) => Ok("true".to_owned()),
            (_, None) => Err(format!("The argument '{name}' needs a value, as in {name}=<value>.")),
            (Kind::Boolean, Some(value)) => {
                let on = value.to_ascii_lowercase().parse::<bool>().map(|on| on.to_string());
                on.map_err(|_| format!("The argument '{name}' must be true or false, not '{value}'."))
            }
            (Kind::Integer, Some(value)) if value.parse::<i64>().is_err() => {
                Err(format!("The argument '{name}' must be an integer, not '{value}'."))
            }
            (Kind::File, Some("")) => Err(format!("The argument '{name}' must name a file.")),
            (Kind::File, Some(value)) => Ok(options::with_process_id(value)),
            (_, Some(value)) => Ok(value.to_owned()),
        }
    }
}

pub struct Arguments {
    pub source: Source,
    parameters: &'static [Parameter],
    /// One for each parameter.
    values: Vec<Option<String>>,
}

impl Arguments {
    pub(super) fn parse(parameters: &'static [Parameter], text: &str, source: Source) -> Result<Self, String> {
        if let [Parameter { role: Role::Rest, .. }] = parameters {
            return Ok(Self { source, parameters, values: vec![Some(text.trim().to_owned())] });
        }
        let mut values = vec![None; parameters.len()];
        let mut places = (0..parameters.len()).filter(|&index| parameters[index].role != Role::Option);
        for word in words(text)? {
            let (key, value) = word.split_once('=').map_or((&*word, None), |(key, value)| (key, Some(value)));
            let option = parameters.iter().position(|it| it.role == Role::Option && it.name == key);
            // A misspelt option must not become the name of a file.
            let looks_like_option = key.strip_prefix('-').is_some_and(|name| name.starts_with(char::is_alphabetic));
            let in_place = || places.next().filter(|_| !looks_like_option).map(|index| (index, Some(&*word)));
            let found = option.map(|index| (index, value)).or_else(in_place);
            let (index, value) = found.ok_or_else(|| format!("Unknown argument '{key}' in diagnostic command."))?;
            if values[index].replace(parameters[index].check(value)?).is_some() {
                return Err(format!("The argument '{key}' is given twice."));
            }
        }
        match parameters.iter().zip(&values).find(|(parameter, value)| parameter.is_required() && value.is_none()) {
            Some((missing, _)) => Err(format!("The argument '{}' is mandatory.", missing.name)),
            None => Ok(Self { source, parameters, values }),
        }
    }

    /// What was given, or else the default. In a file's name, `%p` has been replaced.
    pub fn text(&self, name: &str) -> Option<&str> {
        let index = self.parameters.iter().position(|it| it.name == name).expect("a parameter of the command");
        self.values[index].as_deref().or(self.parameters[index].default)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.text(name)?.parse().ok()
    }

    /// The names and values of all that were given.
    pub fn given(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parameters.iter().zip(&self.values).filter_map(|(it, value)| Some((it.name, value.as_deref()?)))
    }
}

/// Splits at white space. A word, or what follows an equals sign in it, may be in quotes of either kind.
fn words(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        let may_open = word.as_ref().is_none_or(|word| word.ends_with('='));
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') if may_open => (quote, word) = (Some(character), word.or(Some(String::new()))),
            (None, _) if character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |open| Err(format!("The quote {open} is not closed in diagnostic command.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: &[Parameter] = &[
        Parameter::required("file", Kind::File, ""),
        Parameter::switch("-all", ""),
        Parameter::option("-gz", Kind::Integer, ""),
        Parameter::option("title", Kind::Text, "").or("none"),
    ];

    fn parse(text: &str) -> Result<Arguments, String> {
        Arguments::parse(PARAMETERS, text, Source::Tool)
    }

    #[test]
    fn options_stand_anywhere_and_quotes_keep_spaces() {
        let given = parse("-gz=3  \"/tmp/é b=c\" -all title='a \"b\"'\r").unwrap();
        assert_eq!((given.text("file"), given.text("title")), (Some("/tmp/é b=c"), Some("a \"b\"")));
        assert_eq!((given.is_on("-all"), given.number("-gz")), (true, Some(3)));
        let plain = parse("o'neil-%p -all=FALSE").unwrap();
        assert_eq!(plain.text("file").unwrap(), format!("o'neil-{}", std::process::id()));
        assert_eq!((plain.is_on("-all"), plain.number("-gz"), plain.text("title")), (false, None, Some("none")));
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("-all", "'file' is mandatory"),
            ("-al", "Unknown argument '-al'"),
            ("a b", "Unknown argument 'b'"),
            ("a -gz=x", "integer, not 'x'"),
            ("a -gz", "needs a value"),
            ("a -all=3", "true or false"),
            ("a -all -all", "twice"),
            ("'a", "not closed"),
            ("''", "must name a file"),
        ] {
            assert!(parse(text).is_err_and(|message| message.contains(cause)), "{text}");
        }
    }
}
