//! Which device `ACC_RS_BIND` gives each rank of a node.

/// How the ranks of a node are given its GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Ranks take the GPUs in turn, so several may share one.
    Shared,
    /// Each GPU has one rank, and the other ranks stay on the host.
    Exclusive,
}

/// Where a binding puts one rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// On this GPU, of those that the rank sees.
    Gpu(u32),
    /// On the host.
    Host,
}

impl Binding {
    pub(super) fn place(self, local_rank: u32, gpus: u32) -> Option<Bound> {
        let turn = local_rank.checked_rem(gpus)?;
        Some(match self {
            Self::Exclusive if local_rank >= gpus => Bound::Host,
            _ => Bound::Gpu(turn),
        })
    }
}
