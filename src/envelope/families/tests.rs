use opencl3::device::CL_DEVICE_TYPE_GPU;

use super::*;

fn gpu(platform: &str, name: &str, vendor_id: u32) -> Facts {
    Facts {
        name: name.into(),
        platform_name: platform.into(),
        vendor_id,
        kind: CL_DEVICE_TYPE_GPU,
        compute_units: 96,
        max_group: 256,
        local_bytes: 64 * KIB,
        cache_bytes: 16 * KIB,
        ..Facts::default()
    }
}

fn nvidia(major: u32, minor: u32) -> Facts {
    Facts { capability: Some((major, minor)), ..gpu("NVIDIA CUDA", "", 0x10de) }
}

fn rocm(name: &str, wavefront: u64) -> Facts {
    let facts = gpu("AMD Accelerated Parallel Processing", name, 0x1002);
    Facts { wavefront: Some(wavefront), amd_max_group: Some(1024), ..facts }
}

fn intel(name: &str, max_group: u64, local_kib: u64) -> Facts {
    Facts { max_group, local_bytes: local_kib * KIB, ..gpu("Intel(R) OpenCL", name, 0x8086) }
}

fn envelope(facts: &Facts) -> Envelope {
    Family::of(facts).envelope(facts)
}

#[test]
fn every_family_is_some_devices() {
    let devices = [
        ("sm_120", nvidia(12, 1)),
        ("sm_120", nvidia(13, 0)),
        ("sm_110", nvidia(11, 0)),
        ("sm_103", nvidia(10, 3)),
        ("sm_90", nvidia(10, 7)),
        ("sm_89", nvidia(8, 9)),
        ("sm_87", nvidia(8, 7)),
        ("sm_86", nvidia(8, 8)),
        ("sm_80", nvidia(8, 0)),
        ("sm_75", nvidia(7, 5)),
        ("sm_70", nvidia(7, 0)),
        ("sm_61", nvidia(5, 2)),
        ("gfx1100", rocm("gfx1101", 32)),
        ("gfx1030", rocm("gfx1102", 32)),
        ("gfx1030", gpu("rusticl", "AMD Radeon RX 6600 (radeonsi, navi23, ACO, DRM 3.59)", 0x1002)),
        ("gfx942", rocm("gfx942:sramecc+:xnack-", 64)),
        ("gfx90a", rocm("gfx90a:sramecc+:xnack-", 64)),
        ("gfx906", rocm("gfx908", 64)),
        ("gfx803", rocm("Ellesmere", 64)),
        ("pvc", intel("Intel(R) Data Center GPU Max 1550", 1024, 128)),
        ("bmg", intel("Intel(R) Arc(TM) B580 Graphics", 1024, 128)),
        ("dg2", intel("Intel(R) Arc(TM) A770 Graphics", 1024, 64)),
        ("tgllp", intel("Intel(R) Iris(R) Xe Graphics", 512, 64)),
        ("skl", intel("Intel(R) UHD Graphics 630", 256, 64)),
        ("apple-m1", gpu("Apple", "Apple M3 Pro", 0x1027f00)),
        ("mali-g78", gpu("ARM Platform", "Mali-G610 r0p0", 0xa8670000)),
        ("adreno-650", gpu("QUALCOMM Snapdragon(TM)", "QUALCOMM Adreno(TM) 740", 0x5143)),
        ("other", gpu("PowerVR", "PowerVR B-Series", 0x1010)),
    ];
    let mut found: Vec<_> = devices.iter().map(|(_, facts)| Family::of(facts).name).collect();
    assert_eq!(found, devices.map(|(name, _)| name));
    found.dedup();
    assert!(families().map(|family| family.name).eq(found));
}

#[test]
fn nvidias_extras_and_cache_follow_the_capability() {
    let part =
        |major, minor, compute_units| envelope(&Facts { compute_units, ..nvidia(major, minor) });
    let h100 = part(9, 0, 132);
    assert_eq!((h100.cache_bytes, h100.extras.large_local_bytes), (50 * MIB, Some(226 * KIB)));
    assert!(part(9, 0, 16).cache_bytes < 8 * MIB);
    for newer in [part(10, 3, 148), part(10, 7, 148), part(11, 0, 20), part(12, 1, 48)] {
        assert!(newer.cache_bytes >= 16 * MIB && newer.extras.discards);
    }
    assert_eq!(part(6, 1, 20).extras, Extras { register_cap: true, ..Extras::NONE });
    let pocl = Facts { platform_name: "Portable Computing Language".into(), ..nvidia(9, 0) };
    assert_eq!(envelope(&pocl).extras, Extras::NONE);
}

#[test]
fn misleading_answers_are_mended() {
    let own = envelope(&rocm("gfx1031", 32));
    assert_eq!((own.compute_units, own.cache_bytes), (96, 80 * MIB));
    assert_eq!((own.max_group, own.extras.large_group_items), (256, Some(1024)));
    let mesa = envelope(&gpu("rusticl", "AMD Radeon RX 6800 (radeonsi, navi21, ACO)", 0x1002));
    assert_eq!((mesa.compute_units, mesa.cache_bytes, mesa.extras), (48, 128 * MIB, Extras::NONE));
    assert_eq!(envelope(&intel("Intel(R) Iris(R) Xe Graphics", 512, 64)).compute_units, 6);
}
