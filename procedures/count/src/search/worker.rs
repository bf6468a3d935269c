//! One thread's depth-first search.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::agenda::{Agenda, Operation, Parent, Task};
use super::branching::Branching;
use super::cache::{Cache, Key};
use super::components::{Component, Components};
use super::frame::{Branch, Frame, PlannedTables, TablePlanner};
use super::index::Index;
use super::pool::{Pool, Progress};
use super::projection::Projection;
use super::truth_table::TruthTable;
use crate::formula::{Formula, Lit};
use crate::number::Number;
use crate::sat::Cdcl;

/// A thread looks at the clock and the pool after about this many clauses have been read.
const WORK_PER_POLL: usize = 4000;
/// And after this many conflicts in one call of the solver.
const CONFLICTS_PER_POLL: u32 = 500;
/// A component is shared only once it has taken this long, so that a task is worth setting up.
const LEAST_SHARED_AGE: Duration = Duration::from_micros(200);
/// The frames that a thread shares at once, times the formula's variables.
const MAX_SHARED_VARIABLES: usize = 1 << 22;
/// Tables are planned for a component once it has taken this long.
const LEAST_PLANNED_AGE: Duration = Duration::from_millis(5);
/// After planning, a thread searches for this many times as long as that took.
const SEARCH_PER_PLAN: u32 = 16;

pub(super) struct Worker<'a, 't> {
    index: &'a Index<'a>,
    branching: &'a Branching,
    cache: &'a Cache,
    pool: &'a Pool,
    thread: usize,
    planner: Option<TablePlanner<'t>>,
    solver: Cdcl,
    components: Components<'a>,
    truth_table: TruthTable<'a>,
    projection: Projection<'a>,
    /// Who waits for the count of the first frame.
    parent: Parent,
    frames: VecDeque<Frame<'t>>,
    /// The components that the frames' branches have yet to count.
    pending: Vec<Component>,
    /// Scratch for the solver's arguments.
    scope: Vec<u32>,
    pure: Vec<Lit>,
    has_seen_model: bool,
    progress: Progress,
    work_since_poll: usize,
    /// As of the last poll.
    now: Instant,
    next_plan: Instant,
}

impl<'a, 't> Worker<'a, 't> {
    pub fn new(
        index: &'a Index<'a>,
        branching: &'a Branching,
        cache: &'a Cache,
        pool: &'a Pool,
        thread: usize,
        planner: Option<TablePlanner<'t>>,
    ) -> Self {
        let Formula { variables, clauses } = index.formula();
        Self {
            index,
            branching,
            cache,
            pool,
            thread,
            planner,
            solver: Cdcl::new(variables.len(), clauses),
            components: Components::new(index),
            truth_table: TruthTable::new(index),
            projection: Projection::new(index, pool),
            parent: None,
            frames: VecDeque::new(),
            pending: Vec::new(),
            scope: Vec::new(),
            pure: Vec::new(),
            has_seen_model: false,
            progress: Progress::default(),
            work_since_poll: 0,
            now: Instant::now(),
            next_plan: Instant::now(),
        }
    }

    /// Takes tasks until the search stops.
    pub fn run(mut self) {
        while self.pool.with_next_task(|task| self.count(task)) {}
    }

    fn count(&mut self, task: Task) {
        self.solver.backtrack(0);
        self.pending.clear();
        (self.parent, self.now) = (task.parent, Instant::now());
        let component = self.components.gather(&task.variables);
        self.push_frame(component, None, None, task.share);
        self.begin_branch(&task.assignment, false);
        while let Some(Frame { branch, .. }) = self.frames.back() {
            if !branch.has_model {
                self.find_model();
            } else if self.pending.len() > branch.first_pending {
                self.enter_component();
            } else {
                self.end_branch();
            }
            if self.work_since_poll >= WORK_PER_POLL {
                self.poll();
            }
        }
        self.report();
    }

    fn top(&mut self) -> &mut Frame<'t> {
        self.frames.back_mut().expect("a task has a frame until it ends")
    }

    fn push_frame(&mut self, component: Component, key: Option<Key>, second: Option<Lit>, share: f64) {
        let (level, first_pending) = (self.solver.level(), self.pending.len());
        let share = if second.is_some() { share / 2.0 } else { share };
        let branch = Branch { has_model: false, level, product: Number::ZERO, first_pending, share };
        let (sum, started) = (Number::ZERO, self.now);
        self.frames.push_back(Frame {
            component,
            key,
            level,
            second,
            sum,
            branch,
            share,
            started,
            tables: None,
        });
    }

    /// Begins to count the last pending component.
    fn enter_component(&mut self) {
        let component = self.pending.pop().expect("one is pending");
        let (key, share) = (component.key, self.top().branch.share);
        if component.projected == 0 {
            return self.cache.insert(key, Number::ONE);
        }
        if Projection::suits(&component) {
            self.work_since_poll += WORK_PER_POLL;
            let found = self.projection.find(&component, &self.components, &mut self.solver);
            if let Some((variables, rows)) = found {
                let count = self.truth_table.weigh(variables, rows);
                return self.pass_on(Some(key), count);
            }
        }
        let variable = self.branching.choose(&component, &self.components, &self.solver);
        let first = variable.map(|variable| self.solver.witness(variable));
        self.progress.decisions += 1;
        self.push_frame(component, Some(key), first.map(|first| !first), share);
        self.begin_branch(first.as_slice(), true);
    }

    /// Assigns `literals`, and splits what is left of the top frame's component.
    fn begin_branch(&mut self, literals: &[Lit], has_model: bool) {
        let whole = self.top().component.clone();
        self.work_since_poll += whole.clause_count() + 1;
        let product = self.assign(literals, &whole).and_then(|left| {
            let first = self.pending.len();
            let weight = self.components.split(&whole, &left, &self.solver, &mut self.pending);
            self.count_easy_components(first, weight, has_model)
        });
        let Some(product) = product else { return self.refute_branch() };
        let (level, pending, frame) = (self.solver.level(), self.pending.len(), self.top());
        let share = frame.share / (pending - frame.branch.first_pending).max(1) as f64;
        frame.branch = Branch { has_model, level, product, share, ..frame.branch };
    }

    /// What is left of `whole`, or `None` after a conflict. An existential literal whose opposite is in no
    /// clause is assigned too, since it keeps every model of the projection.
    fn assign(&mut self, literals: &[Lit], whole: &Component) -> Option<Component> {
        let mut left = self.solver.assume(literals).then(|| self.components.restrict(whole, &self.solver))?;
        while self.index.has_existential() {
            self.pure.clear();
            self.pure.extend(self.components.pure_literals(&left));
            if self.pure.is_empty() {
                break;
            }
            left = self.solver.assume(&self.pure).then(|| self.components.restrict(&left, &self.solver))?;
        }
        Some(left)
    }

    /// Takes out the pending components from `first` on that need no search, and multiplies their counts into
    /// `product`. `None` if one has no model.
    fn count_easy_components(
        &mut self,
        first: usize,
        mut product: Number,
        has_model: bool,
    ) -> Option<Number> {
        for place in (first..self.pending.len()).rev() {
            let component = &self.pending[place];
            let count = if has_model && component.projected == 0 {
                Some(Number::ONE)
            } else if self.truth_table.suits(component) {
                Some(self.truth_table.count(component, &self.components, &self.solver)?)
            } else {
                self.cache.get(component.key)
            };
            if let Some(count) = count {
                product *= &count;
                self.pending.swap_remove(place);
            }
        }
        Some(product)
    }

    /// Asks the solver about the pending components of the top frame. The others are known to have a model.
    fn find_model(&mut self) {
        let first = self.top().branch.first_pending;
        self.scope.clear();
        self.pending[first..]
            .iter()
            .for_each(|component| self.scope.extend(self.components.variables(component)));
        match self.solver.solve(&self.scope, CONFLICTS_PER_POLL) {
            Some(true) => {
                self.top().branch.has_model = true;
                if !std::mem::replace(&mut self.has_seen_model, true) {
                    self.pool.update(Agenda::note_model);
                }
            }
            Some(false) => self.refute_branch(),
            None => {
                self.poll();
                if self.frames.len() == 1 && !self.top().branch.has_model && self.pool.wants_tasks() {
                    self.share_question();
                }
            }
        }
    }

    /// Splits the last branch that this thread holds, whose question to the solver is hard, so that an idle thread
    /// can have half of it. Everything outside the branch has a model, so its halves are tasks like any other.
    fn share_question(&mut self) {
        let choose = |part| self.branching.choose(part, &self.components, &self.solver);
        if let Some(variable) = self.pending_of(0).iter().find_map(choose) {
            self.share_first_frame(&Lit::both(variable).map(Some));
        }
    }

    /// Leaves the top frame in a branch that is about to end with 0.
    fn refute_branch(&mut self) {
        let branch = &mut self.top().branch;
        (branch.has_model, branch.product) = (true, Number::ZERO);
        let first_pending = branch.first_pending;
        self.pending.truncate(first_pending);
    }

    fn end_branch(&mut self) {
        let frame = self.top();
        frame.sum += &frame.branch.product;
        let (level, second) = (frame.level, frame.second.take());
        self.solver.backtrack(level);
        match second {
            Some(literal) => self.begin_branch(&[literal], false),
            None => {
                let Frame { key, sum, .. } = self.frames.pop_back().expect("it is the top frame");
                self.pass_on(key, sum);
            }
        }
    }

    /// Takes the count of a component whose frame is gone.
    fn pass_on(&mut self, key: Option<Key>, count: Number) {
        key.into_iter().for_each(|key| self.cache.insert(key, count.clone()));
        match self.frames.back_mut() {
            Some(frame) => frame.branch.product *= &count,
            None => self.pool.update(|agenda| agenda.deliver(self.parent, count, self.cache)),
        }
    }

    fn poll(&mut self) {
        (self.work_since_poll, self.now) = (0, Instant::now());
        if self.pool.wants_everything() {
            self.share_everything();
        }
        self.use_tables();
        while self.frames.len() > 1
            && self.pool.wants_tasks()
            && self.now - self.frames[0].started > LEAST_SHARED_AGE
        {
            self.share_first_frame(&[]);
        }
        self.report();
    }

    fn report(&mut self) {
        let waiting = |place: usize| {
            let Frame { second, share, branch, .. } = &self.frames[place];
            second.map_or(0.0, |_| *share) + self.pending_of(place).len() as f64 * branch.share
        };
        // Deeper frames have too small a share to show.
        let left = (0..self.frames.len().min(64)).map(waiting).sum();
        self.pool.report(self.thread, left, Progress { conflicts: self.solver.conflicts(), ..self.progress });
    }

    fn pending_of(&self, place: usize) -> &[Component] {
        let end = self.frames.get(place + 1).map_or(self.pending.len(), |next| next.branch.first_pending);
        &self.pending[self.frames[place].branch.first_pending..end]
    }

    /// Moves all frames to the agenda. A task lists its assignment and its variables, so a very deep stack would
    /// take too much memory, and its end is left to be searched again.
    fn share_everything(&mut self) {
        let kept = (MAX_SHARED_VARIABLES / self.index.formula().variables.len()).max(1);
        if self.frames.len() > kept {
            self.frames.truncate(kept);
            self.top().branch.has_model = false;
        }
        while !self.frames.is_empty() {
            self.share_first_frame(&[None]);
        }
    }

    /// Moves the first frame to the agenda, and makes tasks of what it has not begun. If its branch is not known
    /// to have a model, that becomes a task for each of `cases`.
    fn share_first_frame(&mut self, cases: &[Option<Lit>]) {
        let task = |parent, component, level, more: Option<Lit>, share| Task {
            parent,
            assignment: self.solver.assignment(level).iter().copied().chain(more).collect(),
            variables: self.components.variables(component).to_vec(),
            share,
        };
        let Frame { component, key, level, second, sum, branch, share, .. } = &self.frames[0];
        self.parent = self.pool.update(|agenda| {
            let sum = agenda.add_node(self.parent, Operation::Sum, sum.clone(), *key);
            if second.is_some() {
                agenda.add_task(task(sum, component, *level, *second, *share));
            }
            if !branch.has_model {
                for &case in cases {
                    agenda.add_task(task(sum, component, branch.level, case, share / cases.len() as f64));
                }
                agenda.deliver(sum, Number::ZERO, self.cache);
                return None;
            }
            let product = agenda.add_node(sum, Operation::Product, branch.product.clone(), None);
            for component in self.pending_of(0) {
                agenda.add_task(task(product, component, branch.level, None, branch.share));
            }
            // Otherwise the next frame's count is the product's last operand.
            if self.frames.len() == 1 {
                agenda.deliver(product, Number::ONE, self.cache);
            }
            product
        });
        self.frames.pop_front();
    }

    /// Hands a component to the tables once its search has taken as long as they would. That takes at most
    /// about twice as long as the better of the two, with no need to predict the search.
    fn use_tables(&mut self) {
        let (Some(planner), now) = (self.planner, self.now) else { return };
        let is_old = |frame: &&mut Frame| now - frame.started >= LEAST_PLANNED_AGE;
        for (place, frame) in self.frames.iter_mut().take_while(is_old).enumerate() {
            if frame.tables.is_none() && frame.key.is_some() && now >= self.next_plan {
                frame.tables = Some(planner(self.components.formula(&frame.component)));
                self.next_plan = now + now.elapsed() * SEARCH_PER_PLAN;
            }
            let is_due = |planned: &mut PlannedTables| now - frame.started >= planned.break_even;
            if let Some(planned) = frame.tables.as_mut().and_then(|planned| planned.take_if(is_due))
                && let Some(count) = (planned.count)()
            {
                let key = frame.key;
                self.solver.backtrack(frame.level);
                self.pending.truncate(frame.branch.first_pending);
                self.frames.truncate(place);
                (self.progress.tables, self.now) = (self.progress.tables + 1, Instant::now());
                return self.pass_on(key, count);
            }
        }
    }
}
