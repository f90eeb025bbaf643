//! A view packed into a URL fragment. docs/links.md has the format.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};

use crate::{Error, Options};

const VERSION: u32 = 1;
/// The most that a link may unpack to.
const MAX_BYTES: usize = 64 << 20;

/// An input, and how to show it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Link {
    /// The input, as the user gave it.
    pub text: String,
    /// The target and the switches.
    pub options: Options,
    /// The function's name. None: the first.
    pub function: Option<String>,
    /// How many functions of that name come before the one that is meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurrence: Option<usize>,
    /// The step, from 1. None: the most telling one.
    pub step: Option<usize>,
    /// The selected register, with its `$`.
    pub selected: Option<String>,
    /// What to compare the run with: a switch's name, `defaults`, `logged` or `pasted`.
    pub compare: Option<String>,
    /// The output of the user's own llc.
    pub after: String,
    /// Whether the steps are those observed in `after`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observes: bool,
    /// The file of a lesson that is in progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lesson: Option<String>,
    /// The lesson's page, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// Whether the code is shown as assembly.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub assembly: bool,
    /// The exercise that the lesson is, such as `riscv-2-4711-3`: a machine, a level, a seed and a number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub practice: Option<String>,
}

impl Link {
    /// The longest URL that both Chromium and Firefox open.
    pub const LONGEST_URL: usize = 1_000_000;

    /// The fragment, without its `#`.
    ///
    /// # Errors
    /// If it is too large for [`from_fragment`](Self::from_fragment) to accept.
    pub fn to_fragment(&self) -> Result<String, Error> {
        let json = serde_json::to_vec(self).map_err(|error| Error::bad_input(error.to_string()))?;
        if json.len() > MAX_BYTES {
            return Err(too_large());
        }
        // The fastest level keeps a draft of megabytes quick to save.
        let level = if json.len() > 1 << 18 { 1 } else { 9 };
        Ok(format!("v{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&json, level))))
    }

    /// Reads a fragment, with or without its `#`.
    ///
    /// # Errors
    /// If it is damaged, cut short, too large, or from a later release.
    pub fn from_fragment(fragment: &str) -> Result<Self, Error> {
        let damaged = || Error::bad_input("this link is damaged or cut short");
        let fragment = fragment.strip_prefix('#').unwrap_or(fragment);
        let (version, packed) =
            fragment.strip_prefix('v').and_then(|rest| rest.split_once('.')).ok_or_else(damaged)?;
        let version: u32 = version.parse().map_err(|_| damaged())?;
        if version != VERSION {
            return Err(Error::bad_input(format!(
                "this link has format {version}, and this release of regscope reads format {VERSION}"
            )));
        }
        let packed = URL_SAFE_NO_PAD.decode(packed).map_err(|_| damaged())?;
        let json = decompress_to_vec_zlib_with_limit(&packed, MAX_BYTES).map_err(|error| {
            if error.status == TINFLStatus::HasMoreOutput { too_large() } else { damaged() }
        })?;
        serde_json::from_slice(&json).map_err(|_| damaged())
    }
}

fn too_large() -> Error {
    Error::bad_input(format!("a link holds at most {} MB of text", MAX_BYTES >> 20))
}
