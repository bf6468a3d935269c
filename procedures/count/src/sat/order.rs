//! Which variable the solver decides next: the one most active in recent conflicts (VSIDS).

/// Each conflict counts this much more than the one before.
const GROWTH: f64 = 1.0 / 0.95;
const RESCALE_AT: f64 = 1e100;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    OutOfScope,
    /// In the scope, but not in the heap.
    Taken,
    Heap(u32),
}

pub(super) struct Order {
    activities: Vec<f64>,
    increment: f64,
    /// A binary heap with the most active first. The standard one cannot raise an element's priority.
    heap: Vec<u32>,
    places: Vec<Place>,
}

impl Order {
    pub fn new(variables: usize) -> Self {
        let places = vec![Place::OutOfScope; variables];
        Self { activities: vec![0.0; variables], increment: 1.0, heap: Vec::new(), places }
    }

    /// Only variables of the scope are ever decided.
    pub fn enter(&mut self, scope: &[u32]) {
        for &variable in scope {
            self.places[variable as usize] = Place::Taken;
            self.put_back(variable as usize);
        }
    }

    pub fn leave(&mut self, scope: &[u32]) {
        self.heap.clear();
        scope.iter().for_each(|&variable| self.places[variable as usize] = Place::OutOfScope);
    }

    pub fn put_back(&mut self, variable: usize) {
        if self.places[variable] == Place::Taken {
            self.heap.push(variable as u32);
            self.sift_up(self.heap.len() - 1);
        }
    }

    pub fn take_most_active(&mut self) -> Option<u32> {
        let top = *self.heap.first()?;
        self.heap.swap_remove(0);
        self.places[top as usize] = Place::Taken;
        if !self.heap.is_empty() {
            self.sift_down();
        }
        Some(top)
    }

    pub fn bump(&mut self, variable: usize) {
        self.activities[variable] += self.increment;
        if let Place::Heap(place) = self.places[variable] {
            self.sift_up(place as usize);
        }
    }

    /// Ends a conflict.
    pub fn decay(&mut self) {
        self.increment *= GROWTH;
        if self.increment > RESCALE_AT {
            self.increment /= RESCALE_AT;
            self.activities.iter_mut().for_each(|activity| *activity /= RESCALE_AT);
        }
    }

    fn activity_at(&self, place: usize) -> f64 {
        self.activities[self.heap[place] as usize]
    }

    fn put(&mut self, place: usize, variable: u32) {
        self.heap[place] = variable;
        self.places[variable as usize] = Place::Heap(place as u32);
    }

    fn sift_up(&mut self, mut place: usize) {
        let (variable, activity) = (self.heap[place], self.activity_at(place));
        while place > 0 && self.activity_at((place - 1) / 2) < activity {
            self.put(place, self.heap[(place - 1) / 2]);
            place = (place - 1) / 2;
        }
        self.put(place, variable);
    }

    fn sift_down(&mut self) {
        let (variable, activity, mut place) = (self.heap[0], self.activity_at(0), 0);
        while 2 * place + 1 < self.heap.len() {
            let (left, right) = (2 * place + 1, (2 * place + 2).min(self.heap.len() - 1));
            let child = if self.activity_at(right) > self.activity_at(left) { right } else { left };
            if self.activity_at(child) <= activity {
                break;
            }
            self.put(place, self.heap[child]);
            place = child;
        }
        self.put(place, variable);
    }
}
