//! Everything that runs on the device: the `swingletree-roots-device` crate, which this module
//! re-exports, and the graphs for equations that are read from text.

pub use swingletree_roots_device::*;

use self::procedures::teams::{BlockPrune, Load, NetworkEnv, NetworkGraph, Shave, WarpPrune};
use self::procedures::{Begin, BoxSide, Contract, Narrow, Newton, Text};

__search_graph! { pub(crate) Line, Text, 168, [Narrow<Line>] }
__search_graph! { pub(crate) UpTo4, Text, 168, [Begin<UpTo4, 5>, Contract<UpTo4, 5>, Newton<UpTo4, 5>] }
__search_graph! { pub(crate) UpTo12, Text, 255, [Begin<UpTo12, 13>, Contract<UpTo12, 13>, Newton<UpTo12, 13>] }

graph! {
    pub(crate) ByWarp {
        version: 1,
        env: NetworkEnv,
        totals: i64,
        output: BoxSide,
        procedures: [Load<ByWarp>, WarpPrune<ByWarp>],
        registers: 168,
    }
}

impl NetworkGraph for ByWarp {
    type Prune = WarpPrune<Self>;
}

graph! {
    pub(crate) ByBlock {
        version: 1,
        env: NetworkEnv,
        totals: i64,
        output: BoxSide,
        procedures: [Load<ByBlock>, BlockPrune<ByBlock>, Shave<ByBlock>],
        registers: 255,
    }
}

impl NetworkGraph for ByBlock {
    type Prune = BlockPrune<Self>;
}
