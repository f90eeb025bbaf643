//! Endless small exercises. Each is a lesson of one page, made from its name alone.

mod function;
mod sabotage;

use std::fmt;
use std::hash::Hasher;
use std::str::FromStr;

use fastrand::Rng;
use regscope_engine::lesson::{Ask, Guess, Lesson};
use regscope_engine::{Module, Options};
use serde_json::json;

use self::function::{Dialect, GPU, RISCV, Shape};
use crate::Missing;

/// A set takes them in turn.
const KINDS: [Ask; 5] = [Ask::Live, Ask::Fits, Ask::Register, Ask::Restore, Ask::Fault];
/// Most functions that are drawn have an answer, so this is never reached.
const MOST_TRIES: usize = 200;

/// One exercise of a set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exercise {
    pub is_gpu: bool,
    /// From 1 to 3.
    pub level: u8,
    pub seed: u32,
    /// From 1.
    pub number: u32,
}

impl Exercise {
    /// The name of its set, such as `riscv-2-4711`.
    pub fn set(self) -> String {
        format!("{}-{}-{}", if self.is_gpu { "gpu" } else { "riscv" }, self.level, self.seed)
    }

    pub fn machine(self) -> &'static str {
        if self.is_gpu { "AMD GPU" } else { "RISC-V" }
    }

    fn dialect(self) -> &'static Dialect {
        if self.is_gpu { &GPU } else { &RISCV }
    }
}

impl fmt::Display for Exercise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.set(), self.number)
    }
}

/// A set's name means its first exercise.
impl FromStr for Exercise {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let (machine, rest) =
            name.split_once('-').filter(|(machine, _)| ["riscv", "gpu"].contains(machine)).ok_or(())?;
        let numbers: Vec<u32> = rest.split('-').map(str::parse).collect::<Result<_, _>>().map_err(drop)?;
        let (level, seed, number) = match numbers[..] {
            [level @ 1..=3, seed] => (level, seed, 1),
            [level @ 1..=3, seed, number @ 1..=u32::MAX] => (level, seed, number),
            _ => return Err(()),
        };
        Ok(Self { is_gpu: machine == "gpu", level: level as u8, seed, number })
    }
}

/// The same on every platform, which a draw of a `usize` is not.
fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

/// The lesson file.
///
/// # Errors
/// As for [`Service::answer`](crate::Service::answer).
pub fn lesson(exercise: Exercise) -> Result<Option<String>, Missing> {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(exercise.to_string().as_bytes());
    let (mut rng, ask) =
        (Rng::with_seed(hasher.finish()), KINDS[(exercise.number as usize - 1) % KINDS.len()]);
    for _ in 0..MOST_TRIES {
        let is_crowded =
            ask == Ask::Restore || exercise.level == 3 && matches!(ask, Ask::Register | Ask::Fault);
        let shape = Shape {
            level: exercise.level,
            is_crowded,
            is_far: !matches!(ask, Ask::Live | Ask::Fits),
            is_at_the_edge: ask == Ask::Fits,
        };
        let mir = exercise.dialect().function(&mut rng, shape);
        let Ok(module) = Module::read(mir.clone()) else { continue };
        if let Some(name) =
            module.functions().find_map(|function| function.missing_machine(&Options::default()))
        {
            return Err(Missing(name));
        }
        if let Some(file) = pose(exercise, ask, (&mir, &module), &mut rng) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// None if this function makes no good question.
fn pose(exercise: Exercise, ask: Ask, (mir, module): (&str, &Module), rng: &mut Rng) -> Option<String> {
    let (function, options, dialect) = (module.functions().next()?, Options::default(), exercise.dialect());
    let replay = function.trace(&options).ok().filter(|trace| trace.outcome.is_ok())?;
    let helped = |hint: &str| if exercise.level < 3 { hint.to_owned() } else { String::new() };
    let (title, at, name, say, question) = match ask {
        Ask::Live => (
            "what is live?",
            format!("cross {}", rng.u32(2..=3 + u32::from(exercise.level))),
            "live",
            format!(
                "The walk has come up to the cursor.{}",
                helped(
                    " A register is live there if something below reads it before anything overwrites it. The return reads the registers that it lists."
                )
            ),
            "Which registers are live at the cursor?",
        ),
        Ask::Fits => (
            "does it fit?",
            "access".into(),
            "fits",
            format!("A frame index is about to become an address.{}", helped(dialect.reach)),
            "Can the instruction hold the offset?",
        ),
        Ask::Register => {
            let rule = match replay.requests.first()?.spill {
                Some(_) => {
                    "No register is free, so the scavenger borrows one that the instructions around the temporary leave alone. It looks upward, and of those that stay untouched for longest it takes the first"
                }
                None => {
                    "The scavenger takes the first register that is free for as long as the temporary is needed,"
                }
            };
            (
                "which register?",
                "ask".into(),
                "register",
                format!("{rule} in the order {}.", dialect.order),
                "Which register will it take?",
            )
        }
        Ask::Restore => (
            "where is the restore?",
            "spill".into(),
            "restore",
            format!(
                "Every register was live, so one has just been spilled to the emergency slot.{}",
                helped(" Its value comes back as soon as the temporary has been used for the last time.")
            ),
            "After which instruction does the restore go?",
        ),
        Ask::Fault => (
            "find the fault",
            "end".into(),
            "fault",
            format!(
                "This output has been damaged on purpose, and no longer does what its input did.{}",
                helped(
                    " Check each address against the frame, and look for a value that is overwritten while it is still needed."
                )
            ),
            "Which instruction does the damage?",
        ),
    };
    let after =
        if ask == Ask::Fault { sabotage::damaged(&replay, exercise.level, rng)? } else { String::new() };
    let page = json!({ "at": at, "say": say, "ask": name, "question": question });
    let title = format!("Exercise {}: {title}", exercise.number);
    let file =
        json!({ "version": 2, "title": title, "mir": mir, "after": after, "pages": [page] }).to_string();

    let output = (ask == Ask::Fault).then(|| Module::read(after)).transpose().ok()?;
    let report = output.as_ref().and_then(|output| function.check_against(output, &options).ok());
    let trace = output.map_or(Ok(replay), |output| function.view(Some(&output), &options)).ok()?;
    let quiz = Lesson::read(&file).ok()?.pages[0].quiz(&trace, report.as_ref()).ok()??;
    let is_trivial = matches!(&quiz.key, Guess::Live(live) if live.len() < 2);
    (!is_trivial).then_some(file)
}
