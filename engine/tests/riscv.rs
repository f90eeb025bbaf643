//! RISC-V beyond what the recorded cases show.

mod common;

use common::{case, log, run, trace};
use regscope_engine::{ErrorKind, Module, Options};

#[test]
fn only_far_locals_that_a_block_would_move_have_a_caveat() {
    let mir = case("riscv/local-block.mir");
    let caveats = |mir: &str| trace(mir, &Options::default()).caveats;
    assert!(caveats(&mir)[0].contains("base register"));
    assert!(caveats(&mir.replace("5000", "200").replace("5008", "208")).is_empty());
    assert!(caveats(&mir.replace("alignment: 16", "alignment: 4").replace("5008", "5004")).is_empty());
}

#[test]
fn a_dump_shows_an_interrupt_handler_and_the_e_extension() {
    let module = Module::read(log("rv32e-handler")).unwrap();
    let logged = module.functions().next().unwrap().logged_result(&Options::default());
    assert_eq!(logged.unwrap().unwrap().difference, None);
}

#[test]
fn what_is_not_modelled_is_named() {
    for (from, to, named) in [
        ("+f", "+e,+d", "`ilp32e`"),
        ("+f", "+zilsd", "`+zilsd`"),
        ("\"machine\"", "\"qci-nest\"", "`qci-nest`"),
    ] {
        let error = run(&case("riscv/interrupt.mir").replace(from, to), &Options::default()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported, "{named}");
        assert!(error.message.contains(named), "{error:?}");
    }
}
