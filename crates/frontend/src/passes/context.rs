//! What the passes share.

use crate::Options;
use crate::analysis::Facts;
use crate::analysis::effects::Summaries;
use crate::message::Messages;
use crate::model::{Block, Unit};

/// What every pass has to hand.
pub struct Context<'a> {
    pub unit: &'a mut Unit,
    pub calls: &'a Summaries,
    pub options: &'a Options,
    pub messages: &'a mut Messages,
    /// What is to go outside the procedures, at the place of its span.
    pub additions: Vec<Block>,
}

impl Context<'_> {
    pub fn facts(&self) -> Facts<'_> {
        Facts {
            unit: self.unit,
            calls: self.calls,
        }
    }
}
