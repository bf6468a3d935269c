//! Payloads from none to the largest, whose every byte is checked on arrival.

use core::marker::PhantomData;

use bytemuck::Pod;
use swingletree::{Lists, Procedure, Task, graph};

use super::{Setup, mark};

/// A payload that starts with its task's number, and the type of its second child's.
pub trait Cargo: Pod {
    type Next: Cargo;

    #[inline(always)]
    fn of(id: u32) -> Self {
        let mut cargo = Self::zeroed();
        for (place, byte) in (0..).zip(bytemuck::bytes_of_mut(&mut cargo)) {
            *byte = byte_of(id, place);
        }
        cargo
    }
}

#[inline(always)]
fn byte_of(id: u32, place: u32) -> u8 {
    ((id >> (place % 4 * 8)) + place / 4) as u8
}

macro_rules! cargoes {
    ($($cargo:ty => $next:ty,)*) => {$(
        impl Cargo for $cargo {
            type Next = $next;
        }
    )*};
}

cargoes! {
    [u8; 7] => [u32; 5],
    [u32; 5] => [u128; 4],
    [u128; 4] => [u32; 17],
    [u32; 17] => [u64; 32],
    [u64; 32] => [u32; 256],
    [u32; 256] => [u8; 7],
}

/// A node of a binary tree of `knob` tasks. Each also spawns an [`Empty`].
pub struct Carry<T>(PhantomData<T>);

impl<T: Cargo> Procedure for Carry<T>
where
    Payloads: Lists<Self> + Spawns<T::Next>,
{
    type Graph = Payloads;
    type Payload = T;
    type Scratch = ();

    fn run(cargo: T, task: &impl Task<Self>) {
        let bytes = bytemuck::bytes_of(&cargo);
        let id = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        assert!((0..).zip(bytes).all(|(place, byte)| *byte == byte_of(id, place)));
        mark(task, id);
        task.spawn::<Empty>(());
        if 2 * id + 1 < task.env().knob {
            task.spawn::<Self>(T::of(2 * id + 1));
        }
        if 2 * id + 2 < task.env().knob {
            Payloads::spawn(task, T::Next::of(2 * id + 2));
        }
    }
}

/// Spares [`Carry`] a bound on the next one, which would go round in a circle.
pub trait Spawns<T> {
    fn spawn<P: Procedure<Graph = Payloads>>(task: &impl Task<P>, cargo: T);
}

macro_rules! spawns {
    ($($cargo:ty),*) => {$(
        impl Spawns<$cargo> for Payloads {
            #[inline(always)]
            fn spawn<P: Procedure<Graph = Self>>(task: &impl Task<P>, cargo: $cargo) {
                task.spawn::<Carry<$cargo>>(cargo);
            }
        })*

        graph! { pub Payloads { env: Setup, procedures: [Empty, $(Carry<$cargo>),*] } }
    };
}

spawns!([u8; 7], [u32; 5], [u128; 4], [u32; 17], [u64; 32], [u32; 256]);

/// Has no payload to carry a number in, so it draws the next one after the tree's from a cell.
pub struct Empty;

impl Procedure for Empty {
    type Graph = Payloads;
    type Payload = ();
    type Scratch = ();

    fn run((): (), task: &impl Task<Self>) {
        mark(task, task.env().knob + task.cells(task.env().cells).fetch_add(0, 1));
    }
}
