//! Divides a launch into its ramp-up, its steady part and its tail.

/// One time bucket of a launch, with the mean numbers of busy workers and of queued tasks.
pub struct Moment {
    pub nanos: u64,
    pub busy: f64,
    pub queued: f64,
}

/// The three parts of a launch, or their sums over launches.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stages {
    /// Until nine tenths of the launch's greatest number of busy workers were busy.
    pub ramp_up: Period,
    /// Between the two.
    pub steady: Period,
    /// After half of that number were last busy.
    pub tail: Period,
}

/// Some of the launches' time.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Period {
    /// Its length.
    pub nanos: u64,
    /// The integral over it of the workers in procedures.
    pub busy: f64,
    /// The same of the tasks in the workers' queues.
    pub queued: f64,
    /// For at least so many nanoseconds of it, no worker was in a procedure.
    pub taskless: f64,
}

impl Stages {
    pub(super) fn of(launch: &[Moment]) -> Self {
        let peak = launch.iter().map(|moment| moment.busy).fold(0.0, f64::max);
        let start = launch.iter().position(|moment| moment.busy >= 0.9 * peak).unwrap_or(0);
        let end = launch.iter().rposition(|moment| moment.busy >= 0.5 * peak).map_or(0, |last| last + 1);
        let [ramp_up, steady, tail] = [&launch[..start], &launch[start..end], &launch[end..]].map(Period::of);
        Self { ramp_up, steady, tail }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.ramp_up.add(&other.ramp_up);
        self.steady.add(&other.steady);
        self.tail.add(&other.tail);
    }
}

impl Period {
    fn of(moments: &[Moment]) -> Self {
        let integral = |level: fn(&Moment) -> f64| {
            moments.iter().map(|moment| level(moment) * moment.nanos as f64).sum()
        };
        Self {
            nanos: moments.iter().map(|moment| moment.nanos).sum(),
            busy: integral(|moment| moment.busy),
            queued: integral(|moment| moment.queued),
            taskless: integral(|moment| (1.0 - moment.busy).max(0.0)),
        }
    }

    fn add(&mut self, other: &Self) {
        self.nanos += other.nanos;
        self.busy += other.busy;
        self.queued += other.queued;
        self.taskless += other.taskless;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_is_divided_at_nine_tenths_and_at_half_of_its_peak() {
        let launch =
            [0.0, 8.0, 9.0, 2.0, 10.0, 5.0, 4.0, 0.25].map(|busy| Moment { nanos: 100, busy, queued: 3.0 });
        let Stages { ramp_up, steady, tail, .. } = Stages::of(&launch);
        assert_eq!([ramp_up.nanos, steady.nanos, tail.nanos], [200, 400, 200]);
        assert_eq!([tail.busy, tail.queued, tail.taskless], [425.0, 600.0, 75.0]);
        assert_eq!(Stages::of(&[]).steady.nanos, 0);
    }
}
