//! The devices of a runtime, and the threads on which the followers run.

use std::thread::{self, JoinHandle};

use super::endpoint::Endpoint;
use super::follower::follow;
use super::message::Message;
use crate::backend::cores;
use crate::device::DeviceContext;
use crate::error::Result;
use crate::options::{Device, Options};
use crate::outcome::DeviceStats;

/// One device's link to the others. Dropping the lead's shuts them down.
pub struct DeviceGroup {
    endpoint: Endpoint,
    /// The followers in this process, or the thread that talks to the other processes.
    threads: Vec<JoinHandle<()>>,
}

/// Starts one of the `devices` of this process.
pub fn start_device(devices: &[Device], options: &Options, number: u32) -> Result<DeviceContext> {
    let (device, mut options) = (devices[number as usize], options.clone());
    let sharers = devices.iter().filter(|other| **other == device).count() as u32;
    // Each GPU has a thread on the host, which must not wait for a core.
    let gpus = devices.iter().filter(|other| matches!(other, Device::Cuda(_))).count() as u32;
    if gpus != 0 && options.threads.is_none() {
        options.threads = Some((cores().saturating_sub(gpus) / sharers).max(1));
    }
    DeviceContext::start(device, options, number, sharers)
}

impl DeviceGroup {
    pub fn new(endpoint: Endpoint, threads: Vec<JoinHandle<()>>) -> Self {
        Self { endpoint, threads }
    }

    /// Starts all of `devices` but the first, each on a thread.
    pub fn within_process(devices: &[Device], options: &Options) -> Self {
        let mut endpoints = Endpoint::within_process(devices.len().max(1)).into_iter();
        let own = endpoints.next().expect("there is a first device");
        let start = |endpoint: Endpoint| {
            let (devices, options) = (devices.to_vec(), options.clone());
            thread::spawn(move || {
                follow(&endpoint, || start_device(&devices, &options, endpoint.number()), &[])
            })
        };
        Self::new(own, endpoints.map(start).collect())
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Waits until the followers have started, and describes them in order.
    pub fn await_followers(&self) -> Result<Vec<DeviceStats>> {
        let mut devices = Vec::new();
        while devices.len() + 1 < self.endpoint.devices() as usize {
            if let (from, Message::Started(device)) = self.endpoint.wait() {
                devices.push((from, device.map_err(|failure| failure.error)?));
            }
        }
        devices.sort_by_key(|(number, _)| *number);
        Ok(devices.into_iter().map(|(_, device)| device).collect())
    }
}

impl Drop for DeviceGroup {
    fn drop(&mut self) {
        if self.endpoint.number() == 0 {
            self.endpoint.send_to_followers(|| Message::Shutdown);
        }
        self.endpoint.close();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
