//! A device other than the first: it takes part in the lead's rounds until it is dismissed.

use std::mem::take;
use std::sync::Arc;

use super::member::{Hold, Member, Role};
use super::message::{Failure, Finished, Message, Report};
use super::post::Post;
use crate::job::{Driver, Outputs, Sample, Setup, Steer};
use crate::site::Site;
use crate::{AnyGraph, Error, Result};

/// Tasks wait with their outputs while so many batches are unheard, and the next has so many.
const MOST_UNHEARD: u32 = 2;
const MOST_OUTPUTS: usize = 4096;

/// Tells the lead if its thread panics, since that would wait for ever.
struct Lifeline<'a>(&'a Post);

impl Drop for Lifeline<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.send(0, Message::Lost);
        }
    }
}

/// `graphs` are those that a lead in another process may name.
pub fn follow(post: &Post, start: impl FnOnce() -> Result<Site>, graphs: &[AnyGraph]) {
    let (_lifeline, failure) = (Lifeline(post), |error| Failure { device: post.me, error });
    let mut site = match start() {
        Ok(site) => site,
        Err(error) => return post.send(0, Message::Hello(Err(failure(error)))),
    };
    post.send(0, Message::Hello(Ok(site.introduce())));
    loop {
        match post.wait().1 {
            Message::Begin { setup, best, per_device, graph } => {
                let mut report = Report::default();
                let graph = graph.or_else(|| {
                    graphs.iter().copied().find(|graph| graph.fingerprint() == setup.fingerprint)
                });
                let graph = graph.ok_or_else(|| Error::NotServed { graph: setup.fingerprint.graph.clone() });
                if let Err(error) = graph.and_then(|graph| {
                    take_part(post, &mut site, graph, &setup, best, per_device, &mut report)
                }) {
                    report.stop = Some(Err(failure(error)));
                }
                report.profile = site.recorder.as_mut().map(|recorder| take(&mut recorder.profile).into());
                post.send(0, Message::Report(Box::new(report)));
            }
            Message::Gift(cargo) => post.send(0, Message::Stray(cargo)),
            Message::Dismiss => return,
            _ => {}
        }
    }
}

fn take_part(
    post: &Post,
    site: &mut Site,
    graph: AnyGraph,
    setup: &Arc<Setup>,
    best: i64,
    per_device: Vec<u64>,
    report: &mut Report,
) -> Result<()> {
    site.replace_arrays(&setup.inputs, &setup.buffers)?;
    let mut driver = Driver::new(site, graph, setup.settings.clone());
    (driver.best, driver.per_device) = (best, per_device);
    let weight = driver.prepare()?;
    post.send(0, Message::Ready { weight });

    let mut role = Follower { post, steer: Steer::Go, outputs: Outputs::default(), unheard: 0 };
    let mut hold =
        Hold { parts: Arc::clone(&setup.parts), copies: Some(Arc::clone(setup)), ..Hold::default() };
    let mut member = Member::new(post, post.devices(), &mut role, &mut hold, &driver, weight);
    let stop = member.work(&mut driver);
    report.gifts = member.gifts;
    role.send_outputs();
    report.stop = stop?.map(Ok);

    hold.abandon_part(&mut driver);
    if role.steer != Steer::Cancel {
        if !driver.is_dry() {
            report.cargo = driver.unload()?;
        }
        report.cargo.append(hold.reserve);
    }
    (report.totals, report.best) = (Some(driver.take_totals()), Some(driver.best));
    report.stats = take(&mut driver.stats);
    Ok(())
}

struct Follower<'a> {
    post: &'a Post,
    steer: Steer,
    outputs: Outputs,
    unheard: u32,
}

impl Follower<'_> {
    fn send_outputs(&mut self) {
        if self.outputs.count != 0 {
            self.post.send(0, Message::Outputs(take(&mut self.outputs)));
            self.unheard += 1;
        }
    }
}

impl Role for Follower<'_> {
    fn steer(&mut self) -> Steer {
        if self.unheard < MOST_UNHEARD || self.steer != Steer::Go {
            self.send_outputs();
        }
        self.steer
    }

    fn output(&mut self, bytes: &[u8]) {
        self.outputs.push(bytes);
    }

    fn takes_outputs(&self) -> bool {
        self.outputs.count < MOST_OUTPUTS
    }

    fn finished(&mut self, finished: Finished) {
        self.post.send(0, Message::Finished(finished));
    }

    fn takes_samples(&self) -> bool {
        true
    }

    fn sample(&mut self, sample: Option<Sample>) {
        if let Some(sample) = sample {
            self.post.send(0, Message::Sample(sample));
        }
    }

    fn hear(&mut self, _: u32, message: Message) {
        match message {
            Message::Heard => self.unheard -= 1,
            Message::Halt { keep } => self.steer = if keep { Steer::Pause } else { Steer::Cancel },
            _ => {}
        }
    }
}
