//! The loop that decides what a job does next, on the thread that called `Job::run`.

mod device_list;
mod lead;
mod results;
mod rounds;

pub use device_list::DeviceList;
pub use lead::Host;
pub use rounds::Coordinator;
