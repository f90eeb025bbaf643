//! The YAML keys that LLVM has, and the releases that have each.

use std::ops::RangeInclusive;

use super::scan::lists;
use super::yaml::Node;
use crate::warning::{Warning, WarningKind};

/// The ends stand for all that came before and after, too.
pub(crate) const RELEASES: RangeInclusive<u8> = 14..=23;
/// A header with more strays than this is not worth listing.
const MOST_WARNINGS: usize = 20;
/// Longer than any key of LLVM's.
const LONGEST_KEY: usize = 60;

/// Names, separated by spaces, of keys that may stand under one of `parents`.
pub(crate) struct Keys {
    pub(crate) parents: &'static str,
    pub(crate) names: &'static str,
}

/// The parent of the keys at the margin.
const FUNCTION: &str = "function";

/// Keys that these releases print for every function, unless asked to simplify, and that no other has.
const DATED: &[(Keys, RangeInclusive<u8>)] = &[
    (Keys { parents: FUNCTION, names: "hasEHCatchret" }, 14..=20),
    (Keys { parents: "frameInfo", names: "functionContext" }, 15..=23),
    (Keys { parents: FUNCTION, names: "debugInstrRef" }, 16..=23),
    (Keys { parents: FUNCTION, names: "isOutlined entry_values" }, 17..=23),
    (Keys { parents: "frameInfo", names: "isCalleeSavedInfoValid" }, 19..=23),
    (Keys { parents: FUNCTION, names: "noPhis isSSA noVRegs hasFakeUses" }, 20..=23),
    (Keys { parents: FUNCTION, names: "hasEHContTarget" }, 21..=23),
    (Keys { parents: "frameInfo", names: "framePointerPolicy" }, 23..=23),
];

const UNDATED: &[Keys] = &[
    Keys {
        parents: FUNCTION,
        names: "name alignment exposesReturnsTwice legalized regBankSelected selected failedISel tracksRegLiveness \
            hasWinCFI callsEHReturn callsUnwindInit hasEHScopes hasEHFunclets failsVerification \
            tracksDebugUserValues registers liveins calleeSavedRegisters frameInfo fixedStack stack callSites \
            debugValueSubstitutions constants machineFunctionInfo jumpTable machineMetadataNodes calledGlobals \
            prefetch-targets body",
    },
    Keys {
        parents: "frameInfo",
        names: "isFrameAddressTaken isReturnAddressTaken hasStackMap hasPatchPoint stackSize offsetAdjustment \
            maxAlignment adjustsStack hasCalls stackProtector maxCallFrameSize cvBytesOfCalleeSavedRegisters \
            hasOpaqueSPAdjustment hasVAStart hasMustTailInVarArgFunc hasTailCall localFrameSize savePoint \
            restorePoint",
    },
    Keys {
        parents: "stack fixedStack",
        names: "id type offset size alignment stack-id callee-saved-register callee-saved-restored",
    },
    Keys { parents: "stack", names: "name local-offset" },
    Keys { parents: "fixedStack", names: "isImmutable isAliased" },
    Keys { parents: "entry_values", names: "entry-value-register" },
    Keys {
        parents: "stack fixedStack entry_values",
        names: "debug-info-variable debug-info-expression debug-info-location",
    },
    Keys { parents: "savePoint restorePoint", names: "point registers" },
    Keys { parents: "registers", names: "id class preferred-register flags" },
    Keys { parents: "liveins", names: "reg virtual-reg" },
    Keys { parents: "callSites", names: "bb offset fwdArgRegs calleeTypeIds" },
    Keys { parents: "fwdArgRegs", names: "arg reg" },
    Keys { parents: "calledGlobals", names: "bb offset callee flags" },
    Keys { parents: "debugValueSubstitutions", names: "srcinst srcop dstinst dstop subreg" },
    Keys { parents: "constants", names: "id value alignment isTargetSpecific" },
    Keys { parents: "jumpTable", names: "kind entries" },
    Keys { parents: "entries", names: "id blocks" },
];

/// A warning for each key of a function's header that is repeated, or that neither LLVM nor the target has.
/// With no keys `of_target`, any will do there.
pub(crate) fn strays(header: &Node, of_target: Option<&'static [Keys]>) -> Vec<Warning> {
    let mut search = Search { of_target, found: Vec::new() };
    search.visit(FUNCTION, header);
    search.found
}

struct Search {
    of_target: Option<&'static [Keys]>,
    found: Vec<Warning>,
}

impl Search {
    fn rows(&self) -> impl Iterator<Item = &'static Keys> + use<> {
        UNDATED.iter().chain(DATED.iter().map(|(keys, _)| keys)).chain(self.of_target.unwrap_or_default())
    }

    /// `value` is a map, or a list of maps.
    fn visit(&mut self, parent: &str, value: &Node) {
        let maps = value.each();
        let is_unknown = parent == "machineFunctionInfo" && self.of_target.is_none();
        if is_unknown || maps.iter().all(|map| map.entries().is_empty()) {
            return;
        }
        let rows = self.rows().filter(|keys| lists(keys.parents, parent));
        let known: Vec<&str> = rows.flat_map(|keys| keys.names.split_ascii_whitespace()).collect();
        let mut seen = vec![false; known.len()];
        for map in maps {
            seen.fill(false);
            for (key, child) in map.entries() {
                match known.iter().position(|name| name == key) {
                    _ if self.found.len() >= MOST_WARNINGS => return,
                    Some(at) if !std::mem::replace(&mut seen[at], true) => self.visit(key, child),
                    Some(_) => self.warn(child, format!("`{key}` is given twice, and only the first counts")),
                    None => self.warn(child, self.describe(key, parent, &known)),
                }
            }
        }
    }

    fn warn(&mut self, value: &Node, message: String) {
        self.found.push(Warning { kind: WarningKind::StrayKey, message, location: value.key_location });
    }

    fn describe(&self, key: &str, parent: &str, known: &[&str]) -> String {
        let key = &key[..key.floor_char_boundary(LONGEST_KEY)];
        let place = |parent| match parent {
            FUNCTION => "at a function's top level".into(),
            _ => format!("under `{parent}`"),
        };
        let distance = |name: &&&str| strsim::damerau_levenshtein(&key.to_lowercase(), &name.to_lowercase());
        let home =
            self.rows().find(|keys| lists(keys.names, key)).and_then(|keys| keys.parents.split(' ').next());
        let hint = match (home, known.iter().min_by_key(distance)) {
            (Some(home), _) => format!("; it belongs {}", place(home)),
            (None, Some(nearest)) => format!("; the nearest is `{nearest}`"),
            (None, None) => String::new(),
        };
        format!("LLVM has no key `{key}` {}, so it is ignored{hint}", place(parent))
    }
}

/// Whether a release could have printed this header.
pub(crate) fn fits_release(header: &Node, release: u8) -> bool {
    let frame = header.get("frameInfo");
    let is_complete = [header.get("failsVerification"), header.get("legalized"), frame.get("hasVAStart")]
        .iter()
        .all(|value| value.text() == "false");
    let fits = |(keys, releases): &(Keys, RangeInclusive<u8>)| {
        let map = if keys.parents == FUNCTION { header } else { header.get(keys.parents) };
        let is_present = keys.names.split(' ').any(|key| !map.get(key).is_absent());
        if releases.contains(&release) { is_present || !is_complete } else { !is_present }
    };
    // From LLVM 22 on, a save point is a list that is printed only if it has an entry.
    let save_point = frame.get("savePoint");
    let is_old_point = !save_point.is_absent() && save_point.items().unwrap_or_default().is_empty();
    DATED.iter().all(fits) && (release < 22 || !is_old_point)
}
