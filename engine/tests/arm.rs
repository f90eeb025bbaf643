//! The ARM family: Thumb1, Thumb2 and ARM.

mod common;

use common::{case, instructions, options, run};
use regscope_engine::{Direction, Options};

fn pool(mir: &str) -> Vec<&str> {
    let values = mir.lines().filter_map(|line| line.split_once("value:"));
    values.map(|(_, value)| value.split(',').next().unwrap().trim_matches([' ', '\''])).collect()
}

#[test]
fn the_pool_order_follows_the_walk() {
    let mir = case("patches/backward-walk.mir");
    let llvm_16 = options(|options| {
        (options.walk, options.scavenger) = (Some(Direction::Forward), Some(Direction::Backward));
    });
    for (options, release, order) in
        [(Options::default(), 22, ["i32 5120", "i32 4100"]), (llvm_16, 16, ["i32 4100", "i32 5120"])]
    {
        let ours = run(&mir, &options).unwrap();
        let theirs = case(&format!("patches/recorded/backward-walk.llvm{release}.mir"));
        assert_eq!(instructions(&ours), instructions(&theirs), "LLVM {release}");
        assert_eq!(pool(&ours), pool(&theirs), "LLVM {release}");
        // The prologue's and the epilogue's words come first.
        assert_eq!(pool(&ours)[2..], order);
    }
}
