//! Shrinks a function while a judge goes on seeing its fault.
//!
//! A [`Case`] is a function that is easy to cut and to print. Each of the [`cuts`] offers places where it could cut,
//! and one search, by halves, finds which of them can go. After a cut, [`flow`] mends the blocks and [`values`] the
//! liveness, so that the judge is only ever shown valid input.

mod case;
mod context;
mod cuts;
mod flow;
mod values;

use std::ops::Range;

pub(crate) use case::Case;

/// Says whether a case still has the fault.
pub(crate) trait Judge {
    /// None once it has done as much work as it may.
    fn sees_fault(&mut self, case: &Case, text: &str) -> Option<bool>;
}

/// Numbers the places that a cut offers, and takes those in a range.
struct Picker {
    offered: usize,
    taken: Range<usize>,
}

impl Picker {
    fn takes(&mut self) -> bool {
        self.offered += 1;
        self.taken.contains(&(self.offered - 1))
    }
}

type Cut = fn(&mut Case, &mut Picker);

struct Search<'a> {
    best: Case,
    size: (usize, usize),
    judge: &'a mut dyn Judge,
}

fn size(text: &str) -> (usize, usize) {
    (text.lines().count(), text.len())
}

pub(crate) fn shrink(start: Case, judge: &mut dyn Judge) -> Case {
    let mut search = Search { size: size(&start.text()), best: start, judge };
    search.exhaust();
    let mut tidy = search.best.clone();
    cuts::renumber(&mut tidy);
    if search.judge.sees_fault(&tidy, &tidy.text()) == Some(true) { tidy } else { search.best }
}

impl Search<'_> {
    fn exhaust(&mut self) -> Option<()> {
        loop {
            let before = self.size;
            cuts::ALL.iter().try_for_each(|&cut| self.apply(cut))?;
            if self.size == before {
                return Some(());
            }
        }
    }

    fn cut(&self, cut: Cut, taken: Range<usize>) -> (Case, usize) {
        let (mut case, mut picker) = (self.best.clone(), Picker { offered: 0, taken });
        cut(&mut case, &mut picker);
        (case, picker.offered)
    }

    fn apply(&mut self, cut: Cut) -> Option<()> {
        let mut width = self.cut(cut, 0..0).1;
        while width > 0 {
            let mut start = 0;
            while let (case, offered) = self.cut(cut, start..start + width)
                && start < offered
            {
                if !self.adopts(case)? {
                    start += width;
                }
            }
            width = if width == 1 { 0 } else { width.div_ceil(2) };
        }
        Some(())
    }

    fn adopts(&mut self, mut case: Case) -> Option<bool> {
        if !case.mend() {
            return Some(false);
        }
        let text = case.text();
        let is_better = size(&text) < self.size && self.judge.sees_fault(&case, &text)?;
        if is_better {
            (self.size, self.best) = (size(&text), case);
        }
        Some(is_better)
    }
}
