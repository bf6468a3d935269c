//! Several devices on one job, in one process or in many. `docs/devices.md` has the protocol.

mod balance;
mod cluster;
mod follower;
mod member;
mod message;
#[cfg(feature = "mpi")]
mod mpi;
mod post;
#[cfg(test)]
mod simulation;

use std::thread::{self, JoinHandle};

pub use self::cluster::Cluster;
pub(crate) use self::member::{Hold, Member, Role};
pub(crate) use self::message::{Finished, Gifts, Message, Report};
pub(crate) use self::post::Post;
use crate::executor::cores;
use crate::site::Site;
use crate::{Device, DeviceStats, Options, Result};

/// One device's link to the others. Dropping the lead's dismisses them.
pub(crate) struct Fleet {
    pub post: Post,
    /// The followers in this process, or the thread that talks to the others.
    threads: Vec<JoinHandle<()>>,
}

impl Fleet {
    /// Starts all of `devices` but the first, each on a thread.
    pub fn local(devices: &[Device], options: &Options) -> Self {
        let mut posts = Post::within_process(devices.len().max(1)).into_iter();
        let post = posts.next().expect("there is a first device");
        let start = |post: Post| {
            let (devices, options) = (devices.to_vec(), options.clone());
            thread::spawn(move || {
                follower::follow(&post, || Self::start_site(&devices, &options, post.me), &[])
            })
        };
        Self { post, threads: posts.map(start).collect() }
    }

    pub fn start_site(devices: &[Device], options: &Options, number: u32) -> Result<Site> {
        let device = devices[number as usize];
        let sharers = devices.iter().filter(|other| **other == device).count() as u32;
        let mut options = options.clone();
        // Each GPU has a thread on the host, which must not wait for a core.
        let gpus = devices.iter().filter(|other| matches!(other, Device::Cuda(_))).count() as u32;
        if gpus != 0 && options.threads.is_none() {
            options.threads = Some((cores().saturating_sub(gpus) / sharers).max(1));
        }
        Site::start(device, options, number, sharers)
    }

    pub fn size(&self) -> u32 {
        self.post.devices()
    }

    /// Waits until the followers have started.
    pub fn introductions(&self) -> Result<Vec<DeviceStats>> {
        let mut devices = Vec::new();
        while devices.len() + 1 < self.size() as usize {
            if let (from, Message::Hello(device)) = self.post.wait() {
                devices.push((from, device.map_err(|failure| failure.error)?));
            }
        }
        devices.sort_by_key(|(number, _)| *number);
        Ok(devices.into_iter().map(|(_, device)| device).collect())
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        if self.post.me == 0 {
            self.post.send_to_followers(|| Message::Dismiss);
        }
        self.post.hang_up();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
