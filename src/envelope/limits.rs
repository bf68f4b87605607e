//! The environment variables that narrow an envelope.

use std::env;

use opencl3::error_codes::CL_INVALID_VALUE;

use super::data::{Envelope, Extras, Mapping};
use crate::error::{Error, Result};

pub(super) fn from_environment(mut envelope: Envelope) -> Result<Envelope> {
    if env::var_os("CLFFT_NO_EXTRAS").is_some_and(|value| !value.is_empty() && value != "0") {
        envelope.extras = Extras::default();
    }
    narrow(envelope, &env::var_os("CLFFT_LIMITS").unwrap_or_default().to_string_lossy())
}

pub(super) fn narrow(mut envelope: Envelope, limits: &str) -> Result<Envelope> {
    for limit in limits.split(',').map(str::trim).filter(|limit| !limit.is_empty()) {
        apply(&mut envelope, limit).ok_or_else(|| {
            let message = format!(
                "CLFFT_LIMITS holds {limit:?}, which is none of mapping=gpu|cpu, fp64=0|1, \
                 vector=16|32|64, group=N, units=N, local=BYTES, cache=BYTES and private=BYTES"
            );
            Error::opencl(CL_INVALID_VALUE, message)
        })?;
    }
    Ok(envelope)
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
        ("group", _) => lower(&mut envelope.max_group)?,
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
    use crate::envelope::{Facts, vendors};

    fn h100() -> Envelope {
        vendors::envelope(&Facts {
            platform_name: "NVIDIA CUDA".into(),
            extensions: "cl_khr_fp64".into(),
            capability: Some((9, 0)),
            max_group: 1024,
            local_bytes: 49152,
            ..Facts::default()
        })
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
