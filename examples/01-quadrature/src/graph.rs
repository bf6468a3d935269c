use swingletree::{Procedure, Task, graph};

/// A spike a thousandth wide. No fixed step suits both it and its tails.
fn spike(x: f64) -> f64 {
    1e-3 / (1e-6 + x * x)
}

pub struct Refine;

impl Procedure for Refine {
    type Graph = Quadrature;
    type Payload = [f64; 2];
    type Scratch = ();

    fn run([left, right]: [f64; 2], task: &impl Task<Self>) {
        let (middle, width, tolerance) = ((left + right) / 2.0, right - left, *task.env());
        let (midpoint, trapezoid) = (width * spike(middle), width * (spike(left) + spike(right)) / 2.0);
        if (midpoint - trapezoid).abs() <= tolerance {
            return task.accumulate((2.0 * midpoint + trapezoid) / 3.0); // Simpson's rule
        }
        task.spawn::<Refine>([left, middle]);
        task.spawn::<Refine>([middle, right]);
    }
}

graph! { pub Quadrature { env: f64, totals: f64, procedures: [Refine] } }
