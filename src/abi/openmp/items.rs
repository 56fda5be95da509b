//! OpenMP's items, as OpenACC's clauses and the updates that its modifiers add.

use std::ffi::c_void;

use crate::abi::gcc::clauses::{DirectiveKind, Items, Modifier};
use crate::error::Result;
use crate::ids::QueueId;
use crate::runtime::clause::{Clause, Data, IfAbsent, PerClause};
use crate::runtime::data::{self, Directive, Origin};
use crate::runtime::target;

/// A construct's items, ready for the thread's device.
#[derive(Default)]
pub struct OmpItems {
    /// One clause for each.
    pub clauses: PerClause<Clause>,
    /// What `always` copies to the device first, if it is present.
    pub sent_first: Vec<Clause>,
    /// What `always` copies back at the end, if it is still present.
    pub fetched_last: Vec<Clause>,
}

impl OmpItems {
    /// Decodes GCC's arrays.
    pub fn of(items: Items<'_>, directive: DirectiveKind) -> Result<Self> {
        let (items, mut mapped) = (items.of_openmp(), Self::default());
        items.decode(directive, &mut mapped.clauses)?;
        for (index, clause) in mapped.clauses.iter_mut().enumerate() {
            match (items.modifier(index), &mut *clause) {
                (Some(Modifier::Implicit), _) => target::take_part_for_whole(clause)?,
                (Some(modifier), Clause::Data(data)) => {
                    if modifier == Modifier::AlwaysPresent {
                        *data = data.required();
                    }
                    let if_present = |update| {
                        Clause::Data(Data {
                            if_absent: IfAbsent::Skip,
                            ..update
                        })
                    };
                    mapped
                        .sent_first
                        .extend(data.copy_in.then(|| if_present(Data::copy_in(data.host))));
                    mapped
                        .fetched_last
                        .extend(data.copy_out.then(|| if_present(Data::copy_out(data.host))));
                }
                _ => {}
            }
        }
        Ok(mapped)
    }
}

/// Carries out updates.
pub fn update(clauses: &[Clause]) -> Result {
    if clauses.is_empty() {
        return Ok(());
    }
    data::update(
        Directive::new(clauses, QueueId::Sync),
        Origin::WholeDirective,
    )
}

/// Waits for the tasks that `depend` clauses name. A construct is then carried out at once, even
/// with `nowait`, as under libgomp.
///
/// # Safety
/// `depend` must be null, or a list of dependences as GCC lays it out.
pub unsafe fn wait_for_tasks(depend: *const c_void) {
    if !depend.is_null()
        && let Some(wait) =
            crate::host::symbols::libgomp!(c"GOMP_taskwait_depend", fn(*const c_void))
    {
        // SAFETY: the caller's promise.
        unsafe { wait(depend) };
    }
}
