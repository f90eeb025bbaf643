//! Options by the names and values of the command line, which lessons and embeds use too.

use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::{Error, Options};

/// Reads one option from its words, and spells it again.
struct Spelling {
    name: &'static str,
    set: fn(&mut Options, &str) -> Result<(), String>,
    get: fn(&Options) -> Option<String>,
}

macro_rules! spelling {
    ($name:literal, $($field:ident).+) => {
        spelling!($name, $($field).+, parse, ToString::to_string)
    };
    ($name:literal, $($field:ident).+, switch) => {
        spelling!($name, $($field).+, on_off, |&on| if on { "on" } else { "off" }.to_owned())
    };
    ($name:literal, $($field:ident).+, $read:expr, $write:expr) => {
        Spelling {
            name: $name,
            set: |options, words| $read(words).map(|value| options.$($field).+ = Some(value)),
            get: |options| options.$($field).+.as_ref().map($write),
        }
    };
}

const SPELLINGS: &[Spelling] = &[
    spelling!("triple", triple),
    spelling!("cpu", cpu),
    spelling!("features", features),
    spelling!("pass", pass),
    spelling!(
        "run-line",
        run_line,
        |words| parse(words).map(|number: NonZeroUsize| number.get() - 1),
        |index| index.saturating_add(1).to_string()
    ),
    Spelling {
        name: "assume",
        set: |options, words| {
            let pairs =
                words.split(';').filter(|pair| !pair.trim().is_empty()).map(|pair| pair.split_once('='));
            let pairs = pairs.map(|pair| pair.map(|(name, value)| (name.trim().into(), value.trim().into())));
            options.assume = pairs.collect::<Option<_>>().ok_or("expected NAME=VALUE")?;
            Ok(())
        },
        get: |options| {
            let pairs: Vec<String> =
                options.assume.iter().map(|(name, value)| format!("{name}={value}")).collect();
            Some(pairs.join("; ")).filter(|words| !words.is_empty())
        },
    },
    spelling!("walk", walk),
    spelling!("scavenger", scavenger),
    spelling!("exclude-scavenged", exclude_scavenged, switch),
    spelling!("reserve-super-regs", reserve_super_regs, switch),
    spelling!("carry-fallback", carry_fallback, switch),
    spelling!("emergency-slots", what_if.emergency_slots),
    Spelling {
        name: "reserve",
        set: |options, words| {
            options.what_if.reserve = list(words).map(Into::into).collect();
            Ok(())
        },
        get: |options| Some(options.what_if.reserve.join(" ")).filter(|words| !words.is_empty()),
    },
];

fn parse<T: FromStr<Err: ToString>>(words: &str) -> Result<T, String> {
    words.parse().map_err(|error: T::Err| error.to_string())
}

fn on_off(words: &str) -> Result<bool, String> {
    match words {
        "on" | "true" => Ok(true),
        "off" | "false" => Ok(false),
        _ => Err("expected on or off".into()),
    }
}

fn list(words: &str) -> impl Iterator<Item = &str> {
    words.split([' ', ',']).filter(|word| !word.is_empty())
}

impl Options {
    /// Sets an option as its command-line flag would, such as `exclude-scavenged` to `off`.
    /// `reserve` takes its registers with spaces between them, and `assume` its pairs with semicolons.
    ///
    /// # Errors
    /// If there is no such option, or it has no such value.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let Some(spelling) = SPELLINGS.iter().find(|spelling| spelling.name == name) else {
            let names: Vec<&str> = SPELLINGS.iter().map(|spelling| spelling.name).collect();
            return Err(Error::bad_input(format!(
                "`{name}` is not an option; these are: {}",
                names.join(", ")
            )));
        };
        (spelling.set)(self, value.trim())
            .map_err(|why| Error::bad_input(format!("`{name}` cannot be `{value}`: {why}")))
    }

    /// The options that are given, as [`set`](Self::set) takes them.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, String)> {
        SPELLINGS.iter().filter_map(|spelling| Some((spelling.name, (spelling.get)(self)?)))
    }
}
