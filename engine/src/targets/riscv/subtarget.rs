//! What a RISC-V processor, its features and its ABI mean for the frame.

use std::ops::RangeInclusive;

use bitflags::bitflags;

use super::registers::{self, Float, x};
use super::vector;
use crate::error::{Error, Result};
use crate::input::Setup;
use crate::regs::{Reg, RegFile};
use crate::targets::look_up;

bitflags! {
    /// The extensions that change frame code.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Has: u16 {
        const COMPRESSED = 1;
        const SHIFT_ADD = 1 << 1;
        const SINGLE = 1 << 2;
        const DOUBLE = 1 << 3;
        const VECTOR = 1 << 4;
        const LUI_ADDI_FUSION = 1 << 5;
        /// Only 16 integer registers.
        const EMBEDDED = 1 << 6;
        const PUSH_POP = 1 << 7;
        const SAVE_RESTORE = 1 << 8;
        const MULTIPLY = 1 << 9;
    }
}

const FLOAT: Has = Has::SINGLE.union(Has::DOUBLE);
const MC: Has = Has::MULTIPLY.union(Has::COMPRESSED);
const GC: Has = FLOAT.union(MC);
const GCB: Has = GC.union(Has::SHIFT_ADD);
const GCBV: Has = GCB.union(Has::VECTOR);
const ZCMP: Has = Has::COMPRESSED.union(Has::PUSH_POP);

const PROCESSORS: &[(&str, Has)] = &[
    ("generic generic-rv32 generic-rv64 rocket-rv32 rocket-rv64", Has::empty()),
    ("sifive-e20 sifive-e21 sifive-e31 sifive-s21 sifive-s51", MC),
    ("syntacore-scr1-base", Has::COMPRESSED),
    ("syntacore-scr1-max syntacore-scr3-rv32 syntacore-scr3-rv64", MC),
    ("sifive-e24 sifive-e34 sifive-e76", MC.union(Has::SINGLE)),
    ("sifive-s54 sifive-s76 sifive-u54 sifive-u74", GC),
    ("syntacore-scr4-rv32 syntacore-scr4-rv64 syntacore-scr5-rv32 syntacore-scr5-rv64", GC),
    ("xiangshan-nanhu", GCB),
    ("rp2350-hazard3", ZCMP.union(Has::SHIFT_ADD).union(MC)),
    ("sifive-p450 sifive-p550 veyron-v1", GCB.union(Has::LUI_ADDI_FUSION)),
    ("sifive-x280 spacemit-x60 syntacore-scr7 tt-ascalon-d8 xiangshan-kunminghu", GCBV),
    ("sifive-p470 sifive-p670 sifive-p870", GCBV.union(Has::LUI_ADDI_FUSION)),
];

/// The names that only `tune-cpu` takes.
const TUNINGS: &[(&str, Has)] = &[("generic-ooo rocket sifive-7-series", Has::empty())];

/// Each feature that may be turned on, by what it implies.
const FEATURES: &[(&str, Has)] = &[
    ("c zca zcb zcmop zcmt", Has::COMPRESSED),
    ("zce zcmp", ZCMP),
    ("e", Has::EMBEDDED),
    ("save-restore", Has::SAVE_RESTORE),
    ("zcf", Has::COMPRESSED.union(Has::SINGLE)),
    ("m zmmul", Has::MULTIPLY),
    ("zcd", FLOAT.union(Has::COMPRESSED)),
    ("rva20s64 rva20u64", GC),
    ("b zba", Has::SHIFT_ADD),
    ("rva22s64 rva22u64 rvb23s64 rvb23u64", GCB),
    ("rva23s64 rva23u64", GCBV),
    ("f zfa zfh zfhmin zfbfmin", Has::SINGLE),
    ("d q", FLOAT),
    (
        "zve32x zve64x zvbb zvbc zvkb zvkg zvkn zvknc zvkned zvkng zvknha zvknhb zvks zvksc zvksed zvksg zvksh",
        Has::VECTOR,
    ),
    ("zve32f zve64f zvfh zvfhmin zvfbfmin zvfbfwma", Has::VECTOR.union(Has::SINGLE)),
    ("v zve64d", Has::VECTOR.union(FLOAT)),
    ("lui-addi-fusion", Has::LUI_ADDI_FUSION),
    (
        "32bit 64bit a h i relax experimental forced-atomics unaligned-scalar-mem unaligned-vector-mem supm za64rs za128rs zaamo \
         zabha zacas zalasr zalrsc zama16b zawrs zbb zbc zbkb zbkc zbkx zbs zfinx zic64b zicbom zicbop zicboz ziccamoa ziccamoc \
         ziccif zicclsm ziccrse zicntr zicond zicsr zifencei zihintntl zihintpause zihpm zimop zk zkn zknd zkne zknh zkr zks zksed \
         zksh zkt ztso zvkt zvl32b zvl64b zvl128b zvl256b zvl512b zvl1024b zvl2048b zvl4096b zvl8192b zvl16384b \
         zvl32768b zvl65536b zdinx zhinx zhinxmin rvi20u32 rvi20u64",
        Has::empty(),
    ),
    // Tuning, which steers other passes.
    (
        "add-load-fusion addi-load-fusion auipc-addi-fusion auipc-load-fusion bfext-fusion conditional-cmv-fusion \
         ld-add-fusion lui-load-fusion shifted-zextw-fusion shxadd-load-fusion zexth-fusion zextw-fusion \
         no-default-unroll no-trailing-seq-cst-fence predictable-select-expensive prefer-w-inst tagged-globals \
         use-postra-scheduler",
        Has::empty(),
    ),
    // Privileged extensions.
    (
        "sdext sdtrig sha shcounterenw shgatpa shlcofideleg shtvala shvsatpa shvstvala shvstvecd smaia smcdeleg \
         smcntrpmf smcsrind smctr smdbltrp smepmp smmpm smnpm smrnmi smstateen ssaia ssccfg ssccptr sscofpmf \
         sscounterenw sscsrind ssctr ssdbltrp ssnpm sspm ssqosid ssstateen ssstrict sstc sstvala sstvecd ssu64xl \
         svade svadu svbare svinval svnapot svpbmt svvptc",
        Has::empty(),
    ),
];

/// The features whose removal takes an extension away, and those that then go with it.
const REMOVALS: &[(&str, Has)] = &[
    ("zca", ZCMP),
    ("zcmp", Has::PUSH_POP),
    ("e", Has::EMBEDDED),
    ("save-restore", Has::SAVE_RESTORE),
    ("zba", Has::SHIFT_ADD),
    ("zmmul", Has::MULTIPLY),
    ("d", Has::DOUBLE),
    ("f", FLOAT),
    ("zicsr", FLOAT.union(Has::VECTOR)),
    ("zve32x", Has::VECTOR),
    ("zvl32b", Has::VECTOR),
    ("lui-addi-fusion", Has::LUI_ADDI_FUSION),
];

/// The processors and features that promise more than 32 bits in a vector, beside `zvlNb`.
const LEAST_BITS: &[(&str, i64)] = &[
    ("zve64x zve64f zve64d", 64),
    ("v rva23s64 rva23u64 sifive-p470 sifive-p670 sifive-p870 syntacore-scr7 xiangshan-kunminghu", 128),
    ("spacemit-x60 tt-ascalon-d8", 256),
    ("sifive-x280", 512),
];
const MOST_BITS: i64 = 65536;
const LENGTH_FLAGS: [&str; 2] = ["-riscv-v-vector-bits-min", "-riscv-v-vector-bits-max"];

pub(super) struct Subtarget {
    pub(super) is_64_bit: bool,
    pub(super) has: Has,
    pub(super) stack_align: i64,
    pub(super) vector_bits: RangeInclusive<i64>,
    pub(super) callee_saved: Vec<Reg>,
    pub(super) user_reserved: Vec<Reg>,
}

impl Subtarget {
    pub(super) fn new(setup: &Setup<'_>, file: &RegFile) -> Result<Self> {
        let cpu = if setup.cpu.is_empty() { "generic" } else { &setup.cpu };
        let base = look_up(PROCESSORS, cpu).ok_or_else(|| setup.unknown_cpu())?;
        let tune = setup.signature.value("tune-cpu").or(setup.run_line.tuning.as_deref()).unwrap_or(cpu);
        let tuning = look_up(PROCESSORS, tune)
            .or(look_up(TUNINGS, tune))
            .ok_or_else(|| Error::unsupported(format_args!("tuning for `{tune}`")))?;
        let mut has = (base - Has::LUI_ADDI_FUSION) | (tuning & Has::LUI_ADDI_FUSION);
        let mut user_reserved = Vec::new();
        for (on, name) in &setup.features {
            let register = name.strip_prefix("reserve-x").and_then(|number| number.parse().ok());
            match (register.filter(|number| (3..32).contains(number) && ![8, 9].contains(number)), on) {
                (Some(number), true) => user_reserved.push(x(number)),
                (Some(number), false) => user_reserved.retain(|&reg| reg != x(number)),
                (None, true) => {
                    has |= look_up(FEATURES, name)
                        .ok_or_else(|| Error::unsupported(format_args!("the RISC-V feature `+{name}`")))?
                }
                // clang lists hundreds of these on every function.
                (None, false) => {
                    has -= REMOVALS.iter().find(|(known, _)| name == known).map_or(Has::empty(), |row| row.1)
                }
            }
        }

        let is_64_bit = setup.architecture() == "riscv64";
        let widest = [(Has::DOUBLE, Float::Double), (Has::SINGLE, Float::Single)]
            .into_iter()
            .find_map(|(needs, view)| has.contains(needs).then_some(view));
        // llc falls back on the default for an ABI that the processor cannot provide.
        let abi = setup.abi().unwrap_or_default().strip_prefix(if is_64_bit { "lp64" } else { "ilp32" });
        let has_embedded_abi = has.contains(Has::EMBEDDED) || abi == Some("e");
        if has_embedded_abi && has.intersects(Has::DOUBLE | Has::VECTOR) {
            return Err(Error::unsupported("the `ilp32e` and `lp64e` ABIs with the D or vector extensions"));
        }
        let convention = setup.signature.convention.as_str();
        let preserves_most = convention == "preserve_mostcc";
        let is_handler = !preserves_most && is_handler(setup)?;
        let mut callee_saved = match abi {
            _ if preserves_most => registers::most(register_count(has)),
            _ if is_handler => registers::saved_by_handler(register_count(has), widest),
            _ if has_embedded_abi => registers::EMBEDDED_SAVED.into(),
            Some("") => registers::callee_saved(None),
            Some("f") if has.contains(Has::SINGLE) => registers::callee_saved(Some(Float::Single)),
            _ => registers::callee_saved(widest),
        };
        if has.contains(Has::VECTOR) && (is_handler || convention == "riscv_vector_cc") {
            callee_saved.extend(vector::callee_saved(file, is_handler));
        }
        let word = if is_64_bit { 8 } else { 4 };
        let stack_align = if has_embedded_abi { word } else { 16 };
        Ok(Self {
            is_64_bit,
            has,
            stack_align,
            vector_bits: vector_bits(setup, cpu),
            callee_saved,
            user_reserved,
        })
    }

    /// The length of a vector, if it is known.
    pub(super) fn vector_bytes(&self) -> Option<i64> {
        (self.vector_bits.start() == self.vector_bits.end()).then_some(self.vector_bits.start() / 8)
    }
}

/// A flag goes before `vscale_range`, and that before what the extensions promise.
fn vector_bits(setup: &Setup<'_>, cpu: &str) -> RangeInclusive<i64> {
    let promise = |name: &str| {
        name.strip_prefix("zvl")
            .and_then(|bits| bits.strip_suffix('b')?.parse().ok())
            .or(look_up(LEAST_BITS, name))
    };
    let mut promised = look_up(LEAST_BITS, cpu).unwrap_or(32);
    for (on, name) in setup.features.iter().filter(|(on, name)| *on || name.starts_with("zvl")) {
        if let Some(bits) = promise(name) {
            promised = if *on { promised.max(bits) } else { promised.min(bits / 2) };
        }
    }
    let scales: Vec<&str> = setup.signature.value("vscale_range").unwrap_or_default().split(',').collect();
    let [least, most] = [(0, scales.first()), (1, scales.last())].map(|(end, scale)| {
        let flag = setup.run_line.value(LENGTH_FLAGS[end]).and_then(|bits| bits.parse().ok());
        let bits: Option<i64> =
            flag.or(scale.and_then(|scale| Some(64 * i64::from(scale.trim().parse::<u16>().ok()?))));
        bits.filter(|bits| (64..=MOST_BITS).contains(bits)).map(|bits| 1 << bits.ilog2())
    });
    least.unwrap_or(promised)..=most.unwrap_or(MOST_BITS)
}

pub(super) fn register_count(has: Has) -> u16 {
    if has.contains(Has::EMBEDDED) { 16 } else { 32 }
}

fn is_handler(setup: &Setup<'_>) -> Result<bool> {
    match setup.signature.value("interrupt") {
        _ if !setup.signature.has("interrupt") => Ok(false),
        Some("machine" | "supervisor" | "rnmi") => Ok(true),
        kind => Err(Error::unsupported(format_args!("the interrupt kind `{}`", kind.unwrap_or_default()))),
    }
}
