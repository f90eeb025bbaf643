//! The descriptions that come with regscope. `describe/machines.txt` says how each is made.

use std::sync::OnceLock;

use super::Machine;
use crate::error::{Error, Result};

struct Shipped {
    name: &'static str,
    /// None in a build that leaves it to its host to [supply](Machine::supply) the text.
    text: Option<&'static str>,
    loaded: OnceLock<Machine>,
}

macro_rules! shipped {
    ($($name:literal)*) => {
        static SHIPPED: [Shipped; [$($name),*].len()] = [$(Shipped {
            name: $name,
            #[cfg(feature = "machines")]
            text: Some(include_str!(concat!("../../machines/", $name, ".json"))),
            #[cfg(not(feature = "machines"))]
            text: None,
            loaded: OnceLock::new(),
        }),*];
    };
}

shipped! {
    "aarch64" "amdgpu" "amdgpu-llvm10" "arm" "avr" "bpf" "hexagon" "lanai" "loongarch" "m68k" "mips" "msp430"
    "powerpc" "r600" "riscv" "sparc" "systemz" "ve" "x86" "xcore" "xtensa"
}

fn find(name: &str) -> Result<&'static Shipped> {
    let found = SHIPPED.iter().find(|shipped| shipped.name == name);
    found.ok_or_else(|| Error::bad_input(format!("no machine description is named `{name}`")))
}

impl Machine {
    pub(crate) fn shipped(name: &str) -> Result<Self> {
        let Shipped { name, text, loaded } = find(name)?;
        let load = |text| *loaded.get_or_init(|| Self::load(text).expect("each one that ships is tested"));
        loaded.get().copied().or_else(|| text.map(load)).ok_or_else(|| {
            Error::unsupported(format_args!("`{name}`, whose description has not been supplied"))
        })
    }

    pub(crate) fn is_at_hand(name: &str) -> bool {
        find(name).is_ok_and(|shipped| shipped.text.is_some() || shipped.loaded.get().is_some())
    }

    /// For a build without the `machines` feature: takes the text of `machines/NAME.json`, which a function
    /// [needs](crate::MachineFunction::missing_machine).
    ///
    /// # Errors
    /// If the text is no description.
    pub fn supply(name: &str, text: String) -> Result<(), Error> {
        let loaded = &find(name)?.loaded;
        if loaded.get().is_none() {
            let _ = loaded.set(Self::load(text.leak())?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_exported_file_ships_and_loads() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/machines")).unwrap();
        assert_eq!(files.count(), SHIPPED.len());
        for Shipped { name, .. } in &SHIPPED {
            let machine = Machine::shipped(name).unwrap();
            assert!(machine.opcode("COPY").is_described(), "{name}");
            assert!(machine.register_names().count() > 10, "{name}");
        }
    }
}
