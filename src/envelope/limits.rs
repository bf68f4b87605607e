//! The environment variables that narrow an envelope.

use std::env;

use opencl3::error_codes::CL_INVALID_VALUE;

use super::data::{Envelope, Extras, Mapping};
use super::families::{Family, families};
use crate::error::{Error, Result};

pub(super) fn forbids_extras() -> bool {
    env::var_os("CLFFT_NO_EXTRAS").is_some_and(|value| !value.is_empty() && value != "0")
}

impl Envelope {
    /// By `CLFFT_LIMITS` and `CLFFT_NO_EXTRAS`.
    pub fn narrowed_by_environment(mut self) -> Result<Self> {
        let limits = env::var_os("CLFFT_LIMITS").unwrap_or_default();
        // Once for the device's own extras, and once for those of a part that it poses as.
        let forbidden = forbids_extras();
        if forbidden {
            self.extras = Extras::NONE;
        }
        let narrowed = narrow(self, &limits.to_string_lossy())?;
        Ok(if forbidden { Self { extras: Extras::NONE, ..narrowed } } else { narrowed })
    }
}

/// The family whose part has this name, in either case.
pub fn part(name: &str) -> Result<&'static Family> {
    families().find(|family| family.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names = families().map(|family| family.name).collect::<Vec<_>>().join(", ");
        Error::opencl(CL_INVALID_VALUE, format!("no part is {name:?}. The parts are {names}"))
    })
}

pub(super) fn narrow(mut envelope: Envelope, limits: &str) -> Result<Envelope> {
    let limits = limits.split(',').map(str::trim).filter(|limit| !limit.is_empty());
    let posed = |limit| str::split_once(limit, '=').filter(|(name, _)| name.trim() == "as");
    // The others narrow the part, wherever it stands in the list.
    for (_, name) in limits.clone().filter_map(posed) {
        envelope = pose(&envelope, &part(name.trim())?.part);
    }
    for limit in limits.filter(|limit| posed(limit).is_none()) {
        apply(&mut envelope, limit).ok_or_else(|| {
            let message = format!(
                "CLFFT_LIMITS holds {limit:?}, which is none of as=PART, mapping=gpu|cpu, fp64=0|1, \
                 vector=16|32|64, group=N, units=N, local=BYTES, cache=BYTES and private=BYTES"
            );
            Error::opencl(CL_INVALID_VALUE, message)
        })?;
    }
    Ok(envelope)
}

/// All that is believed of `part`, within what `real` can run. What either of them has only as an
/// extra stays one.
fn pose(real: &Envelope, part: &Envelope) -> Envelope {
    let group = |of: &Envelope| of.extras.large_group_items.unwrap_or(of.max_group);
    let local = |of: &Envelope| of.extras.large_local_bytes.unwrap_or(of.local_bytes);
    let unforeseen = real.unit.local.driver_bytes.saturating_sub(part.unit.local.driver_bytes);
    let max_group = part.max_group.min(real.max_group);
    let local_bytes = part.local_bytes.min(real.local_bytes.saturating_sub(unforeseen));
    let most_local = local(part).min(local(real).saturating_sub(unforeseen));
    let extras = Extras {
        large_group_items: Some(group(part).min(group(real))).filter(|&n| n > max_group),
        large_local_bytes: Some(most_local).filter(|&bytes| bytes > local_bytes),
        ..part.extras.common(real.extras)
    };
    Envelope {
        max_group,
        local_bytes,
        private_bytes: real.private_bytes,
        max_buffer_bytes: real.max_buffer_bytes,
        fp64: part.fp64 && real.fp64,
        extras,
        ..part.clone()
    }
}

fn apply(envelope: &mut Envelope, limit: &str) -> Option<()> {
    let (name, value) = limit.split_once('=')?;
    let value = value.trim();
    let lower = |field: &mut u64| {
        *field = value.parse::<u64>().ok().filter(|&n| n > 0)?.min(*field);
        Some(())
    };
    match (name.trim(), value) {
        ("mapping", "gpu") => envelope.mapping = Mapping::Gpu,
        ("mapping", "cpu") => envelope.mapping = Mapping::Cpu,
        ("fp64", "0" | "1") => envelope.fp64 &= value == "1",
        ("vector", "16" | "32" | "64") => lower(&mut envelope.vector_bytes)?,
        ("group", _) => envelope.narrow_groups(value.parse().ok().filter(|&n| n > 0)?),
        ("units", _) => lower(&mut envelope.compute_units)?,
        ("cache", _) => lower(&mut envelope.cache_bytes)?,
        ("private", _) => lower(&mut envelope.private_bytes)?,
        ("local", _) => {
            let mut large = envelope.extras.large_local_bytes.unwrap_or(0);
            lower(&mut large)?;
            lower(&mut envelope.local_bytes)?;
            envelope.extras.large_local_bytes = (large > envelope.local_bytes).then_some(large);
        }
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn h100() -> Envelope {
        part("sm_90").unwrap().part.clone()
    }

    #[test]
    fn a_part_is_posed_as_within_what_the_device_can_run() {
        let (radeon, posed) =
            (&part("gfx1030").unwrap().part, narrow(h100(), "as=GFX1030").unwrap());
        assert_eq!((posed.unit, posed.rates), (radeon.unit, radeon.rates));
        assert_eq!((posed.max_group, posed.local_bytes), (256, 49152 - 64));
        let extras = Extras { large_local_bytes: Some(65536), ..radeon.extras };
        assert_eq!(posed.extras, extras);
        assert!(!narrow(h100(), "as=tgllp").unwrap().fp64);
        let plain = narrow(Envelope { extras: Extras::NONE, ..h100() }, "as=sm_86").unwrap();
        assert_eq!((plain.local_bytes, plain.extras), (49152, Extras::NONE));
        let small = narrow(h100(), "group=128, as = gfx90a").unwrap();
        assert_eq!((small.max_group, small.extras.large_group_items), (128, None));
        assert!(narrow(h100(), "as=gfx").unwrap_err().message.contains("gfx90a, gfx906"));
    }

    #[test]
    fn limits_narrow_and_never_widen() {
        let small = narrow(h100(), " group = 32, local=16384,fp64=0,fp64=1,\r\n").unwrap();
        assert_eq!((small.max_group, small.local_bytes, small.fp64), (32, 16384, false));
        assert_eq!(small.extras.large_local_bytes, None);
        assert_eq!(narrow(h100(), "group=4096,local=999999").unwrap(), h100());
        assert_eq!(narrow(h100(), "local=65536").unwrap().extras.large_local_bytes, Some(65536));
    }

    #[test]
    fn a_bad_limit_is_named() {
        for bad in ["group=0", "group", "groups=4", "local=16K", "vector=24", "mapping=fpga"] {
            assert!(narrow(h100(), bad).unwrap_err().message.contains(&format!("{bad:?}")));
        }
    }
}
