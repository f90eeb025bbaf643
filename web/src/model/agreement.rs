//! At every step, the grid, the funnel, the sentence and each register's reason tell of one moment.

#[path = "../../../engine/tests/generated/functions.rs"]
mod functions;

use regscope_engine::trace::{Candidate, Effect, Event, RegId, Request, Verdict};
use regscope_engine::{Direction, Link, explain};
use regscope_service::switches::set_walk;

use super::grid::{Grid, Status};
use super::scene::Scene;
use super::session::{Action, Origin, Session};
use crate::examples::EXAMPLES;

const SEEDS: u64 = 3;

#[test]
fn in_every_example() {
    for example in EXAMPLES {
        step_through(example.title, example.link());
    }
}

#[test]
fn in_generated_functions() {
    for machine in functions::MACHINES {
        for seed in 0..SEEDS {
            let mut link = Link::default();
            link.text = machine.function(&mut fastrand::Rng::with_seed(seed));
            step_through(&format!("{} at seed {seed}", machine.flags), link);
        }
    }
}

fn step_through(name: &str, mut link: Link) {
    for walk in [Direction::Backward, Direction::Forward] {
        set_walk(&mut link.options, walk);
        let mut session = Session::default();
        session.act(Action::Show(Box::new(link.clone()), Origin::Given));
        let mut scene = session.scene.unwrap();
        for step in 0..=scene.trace().last_step() {
            scene.go(step);
            let moment = Moment {
                place: format!("{name}, {walk}, step {}", step + 1),
                scene: &scene,
                grid: Grid::new(&scene),
            };
            moment.each_reason_fits_its_cell();
            moment.an_assigned_register_is_not_free();
            if let Some((_, request)) =
                scene.request().filter(|_| matches!(scene.now().event, Event::Decide { .. } | Event::Fail))
            {
                moment.the_decision_fits_the_grid(request);
            }
        }
    }
}

struct Moment<'a> {
    place: String,
    scene: &'a Scene,
    grid: Grid<'a>,
}

impl Moment<'_> {
    /// The cells that the grid draws unfolded.
    fn cells(&self) -> impl Iterator<Item = RegId> {
        let banks = self.scene.trace().banks.iter().zip(&self.scene.run.groups);
        banks
            .flat_map(|(bank, groups)| {
                groups.iter().filter(|group| !group.folds).flat_map(|group| &bank.cells[group.cells.clone()])
            })
            .map(|(reg, _)| *reg)
    }

    fn each_reason_fits_its_cell(&self) {
        let (trace, step) = (self.scene.trace(), self.scene.step);
        for reg in self.cells() {
            let (cell, reason) = (self.grid.cell(reg), explain::why(trace, step, reg));
            let words: &[&str] = match (cell.verdict, cell.status) {
                (Some(Verdict::Chosen), _) => &["taken", "spill"],
                (Some(Verdict::Operand { .. }), _) => &["is an operand"],
                (Some(Verdict::UsedInRange { .. } | Verdict::NeededSooner { .. }), _) => &["is touched by"],
                (Some(Verdict::AlreadyScavenged { .. }), _) => &["already scavenged"],
                (Some(Verdict::Live { .. }), _) => &["live", "is pristine", "is taken by request"],
                (Some(Verdict::Reserved), _) | (None, Status::Reserved) => &["is reserved"],
                (Some(_), _) => &["comes first", "cannot be spilled"],
                (None, Status::Allocatable) => &["is allocatable"],
                (None, Status::Free) => &["is free"],
                (None, Status::Live) => &["is live", "counts as live"],
                (None, Status::Pristine) => &["is pristine"],
                (None, Status::OnLoan) => &["is on loan", "is taken by request"],
            };
            assert!(
                words.iter().any(|word| reason.text.contains(word)),
                "{}: {cell:?}, but {}",
                self.place,
                reason.text
            );

            for (claim, effects) in
                [("reads it", [Effect::Read, Effect::Kill]), ("wrote it", [Effect::Write, Effect::Dead])]
            {
                let Some(line) =
                    reason.line.filter(|_| cell.verdict.is_none() && reason.text.contains(claim))
                else {
                    continue;
                };
                let mut operands = trace[line].versions.iter().flat_map(|version| &version.operands);
                let is_true = operands.any(|token| {
                    token.reg.is_some_and(|named| trace.overlap(named, reg))
                        && token.effect.is_some_and(|effect| effects.contains(&effect))
                });
                assert!(is_true, "{}: {}, but it is {}", self.place, reason.text, trace[line].at(step).text);
            }
        }
    }

    fn an_assigned_register_is_not_free(&self) {
        if let Event::Assign { request, .. } = self.scene.now().event {
            let taken = self.scene.trace()[request].taken().unwrap();
            assert_ne!(self.grid.status(taken), Status::Free, "{}", self.place);
        }
    }

    fn the_decision_fits_the_grid(&self, request: &Request) {
        let trace = self.scene.trace();
        let is_free = |candidate: &Candidate| self.grid.status(candidate.reg) == Status::Free;
        let mut in_the_running = 0;
        for candidate in &request.candidates {
            let name = &trace[candidate.reg].name;
            match candidate.verdict {
                Verdict::Live { .. } => {
                    assert!(!is_free(candidate), "{}: {name} is live, but drawn free", self.place)
                }
                Verdict::Chosen if request.spill.is_some() => {
                    assert!(!is_free(candidate), "{}: {name} is spilled, but drawn free", self.place)
                }
                Verdict::Chosen | Verdict::LaterInOrder | Verdict::NeededSooner { .. } => {
                    // A loan that only waits for its restore leaves its register free.
                    let is_idle = self.scene.state.holder(trace, candidate.reg).is_none();
                    // By the time of a failure, a free winner is in use.
                    let has_won = candidate.verdict == Verdict::Chosen;
                    in_the_running += usize::from(is_free(candidate) || is_idle || has_won);
                }
                _ => {}
            }
        }
        assert_eq!(
            request.funnel().free,
            in_the_running,
            "{}: free in the funnel, and in the grid",
            self.place
        );
        if self.scene.now().event != Event::Fail {
            let sentence = explain::sentence(trace, self.scene.step);
            assert_eq!(sentence.contains("free candidate"), in_the_running > 0, "{}: {sentence}", self.place);
        }
    }
}
