//! How the host wants the view dressed.

use yew::{AttrValue, Callback};

use super::full_page::FullPage;

#[derive(Clone, PartialEq)]
pub(crate) struct Look {
    /// None for an embed.
    pub(crate) page: Option<&'static FullPage>,
    /// Only stepping and selecting are offered.
    pub(crate) readonly: bool,
    pub(crate) panels: Panels,
    /// The URL of the build's folder, with its last slash.
    pub(crate) site: AttrValue,
    /// The theme to start in. None follows the system.
    pub(crate) dark: Option<bool>,
    pub(crate) ontheme: Callback<Option<bool>>,
    /// Opens a built-in lesson.
    pub(crate) onlesson: Callback<&'static str>,
    /// Gets the fragment of each link that is offered.
    pub(crate) onshare: Callback<String>,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            page: None,
            readonly: false,
            panels: Panels::ALL,
            site: AttrValue::default(),
            dark: None,
            ontheme: Callback::noop(),
            onlesson: Callback::noop(),
            onshare: Callback::noop(),
        }
    }
}

impl Look {
    pub(super) fn is_embedded(&self) -> bool {
        self.page.is_none()
    }

    /// An embed adds no landmarks to its host.
    pub(super) fn landmark(&self, tag: &'static str) -> &'static str {
        if self.is_embedded() { "div" } else { tag }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Panels {
    pub(super) code: bool,
    pub(super) registers: bool,
    pub(super) request: bool,
    pub(super) frame: bool,
}

impl Panels {
    pub(crate) const ALL: Self = Self { code: true, registers: true, request: true, frame: true };
    pub(crate) const COMPACT: Self = Self { frame: false, ..Self::ALL };

    /// Reads the `panels` attribute.
    pub(crate) fn named(names: &str) -> Result<Self, String> {
        let mut panels = Self { code: false, registers: false, request: false, frame: false };
        for name in names.split([' ', ',']).filter(|name| !name.is_empty()) {
            match name {
                "code" => panels.code = true,
                "registers" => panels.registers = true,
                "request" => panels.request = true,
                "frame" => panels.frame = true,
                _ => {
                    return Err(format!(
                        "`{name}` is not a panel; `panels` takes code, registers, request, frame."
                    ));
                }
            }
        }
        Ok(panels)
    }
}
