//! The event queue, the random streams and the containers that a run is made of. It knows nothing of machines or jobs.

mod queue;
mod slab;
mod stream;
mod tree;

pub(crate) use queue::{EventQueue, Phase};
pub(crate) use slab::Slab;
pub use stream::Random;
pub(crate) use stream::{Seed, Stream};
pub(crate) use tree::{Ascending, Cursor, Entry, NodeId, Tree};
