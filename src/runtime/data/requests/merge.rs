//! Gives the sections of one construct that overlap a single copy on the device.

use super::Intent;
use crate::runtime::clause::Clause;
use crate::runtime::data::Section;

/// One clause for each group of sections that overlap, and the sections that must come back by themselves.
pub(super) fn merge(mut sections: Vec<(Section, Intent)>) -> (Vec<Clause>, Vec<Section>) {
    sections.sort_by_key(|(section, _)| section.host.start());
    let (mut clauses, mut downloads, mut rest) = (Vec::new(), Vec::new(), &sections[..]);
    while let [(first, intent), ..] = rest {
        let (mut data, mut count) = (intent.data(first.host), 1);
        while let Some((next, intent)) = rest
            .get(count)
            .filter(|(next, _)| next.host.start() < data.host.end())
        {
            data.host = data.host.joined_with(next.host);
            data.copy_in |= intent.copies_in;
            count += 1;
        }
        if count > 1 || first.has_gaps() {
            data.copy_out = false;
            downloads.extend(
                rest[..count]
                    .iter()
                    .filter(|(_, intent)| intent.copies_out)
                    .map(|(section, _)| section.clone()),
            );
        }
        clauses.push(data.into());
        rest = &rest[count..];
    }
    (clauses, downloads)
}
