//! One contender on one case: what it is asked, and what comes of that.

use serde::{Deserialize, Serialize};

use crate::case::list::GroupedCase;
use crate::case::workload::Workload;
use crate::case::{Case, Size};
use crate::contender::{Contender, Participation};
use crate::device::ListedDevice;
use crate::record::{Failure, Record, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Errand {
    pub contender: Contender,
    pub case: Case,
    pub batch: u64,
}

impl Errand {
    pub fn workload(&self) -> Workload {
        Workload::with_batch(&self.case, self.batch)
    }
}

pub struct Pairing {
    pub errand: Errand,
    pub record: Record,
}

impl Pairing {
    /// Case by case, and within a case in the order of `contenders`.
    pub fn all(
        entries: &[GroupedCase],
        contenders: &[Contender],
        device: &ListedDevice,
        fill: Size,
    ) -> Vec<Self> {
        let mut pairings = Vec::new();
        for entry in entries {
            let workload = Workload::new(&entry.case, fill);
            let batch = workload.batch;
            let mut add = |contender, case: &Case, obstacle: Option<String>| {
                let mut record = Record::new(device.title(), entry, batch, contender);
                obstacle
                    .into_iter()
                    .for_each(|why| record.fail(Failure::new(Status::Unsupported, why)));
                pairings
                    .push(Self { errand: Errand { contender, case: case.clone(), batch }, record });
            };
            if let Some(why) = device.obstacle_to(&workload) {
                add(Contender::Ours, &entry.case, Some(why));
                continue;
            }
            for &contender in contenders {
                match contender.part_in(&entry.case) {
                    Participation::Absent => {}
                    Participation::Runs(case) => add(contender, &case, None),
                    Participation::Declines(why) => add(contender, &entry.case, Some(why.into())),
                }
            }
        }
        pairings
    }

    /// Whether nothing has ruled it out yet.
    pub fn is_open(&self) -> bool {
        self.record.status == Status::Ok
    }
}
