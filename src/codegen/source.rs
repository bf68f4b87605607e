//! Wraps a kernel's body in its signature and all that must come before it.

use super::callbacks::Callbacks;
use super::emit::{Code, Declared, GROUP, GROUPS, PACK, Space};
use super::gpu::nvidia::fused;
use super::memory::vector_helpers;
use super::program::{Arg, ENTRY, Grid, Kernel};
use crate::envelope::Mapping;
use crate::problem::{Precision, Side};
use crate::schedule::Launch;
use crate::tables::Table;

const FP64: &str = "#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
";

fn parameter_type(arg: &Arg, code: &Code) -> String {
    let (problem, scalar) = (code.problem, code.vector(1));
    let stored = |side: &Side| format!("global {} *", side.storage.scalar_name(problem.precision));
    match arg {
        Arg::Input(_) => stored(&problem.input),
        Arg::Output(_) => stored(&problem.output),
        Arg::Scratch => format!("global {scalar} *"),
        Arg::Table(Table::RaderLog { .. }) => "global const ushort *restrict".into(),
        Arg::Table(_) | Arg::Operand(_) => format!("global const {scalar} *restrict"),
        Arg::PreData | Arg::PostData => "global void *".into(),
        Arg::Counters(_) => "global uint *".into(),
        Arg::Offset(_) => "long".into(),
        Arg::Numbers => "long4".into(),
    }
}

fn arrays(code: &Code, space: Space) -> String {
    let (scalar, alignment) = (code.vector(1), if space == Space::Local { 16 } else { 128 });
    let arrays = code.arrays.iter().filter(|array| array.space == space && array.scalars > 0);
    let declare = |Declared { name, scalars, .. }: &Declared| {
        format!(" {space} {scalar} {name}[{scalars}] __attribute__((aligned({alignment})));\n")
    };
    arrays.map(declare).collect()
}

/// A CPU's kernel only calls its body, since PoCL compiles a kernel three times over.
fn out_of_line(code: &Code, head: &str, params: &str) -> String {
    let mut params = format!("{params}, uint {GROUP}, uint {GROUPS}");
    let mut values = code.params.iter().map(|param| format!("{}, ", param.1)).collect::<String>();
    values += "get_group_id(0), get_num_groups(0)";
    for Declared { name, .. } in code.arrays.iter().filter(|array| array.space == Space::Local) {
        params += &format!(", local void *{name}");
        values += &format!(", {name}");
    }
    format!(
        "CF_OUT_OF_LINE void cf_tile({params})\n{{\n{}{}}}\n\n\
         {head} if (get_work_dim() == 1) cf_tile({values});\n}}\n",
        arrays(code, Space::Private),
        code.text
    )
}

pub fn kernel(mut code: Code, launch: &Launch, grid: Grid) -> Kernel {
    if !code.packed.is_empty() {
        code.params.push((Arg::Table(Table::Pack(code.packed.clone())), PACK.into()));
    }
    let mut source = String::new();
    if code.mapping == Mapping::Cpu {
        source += &vector_helpers(&code);
    }
    if launch.fusion().is_some() {
        source += &fused::helpers(code.problem.precision);
    }
    // Callers' sources may draw warnings, which some drivers print.
    let mut options = String::from("-w");
    let attribute = match launch.gpu().and_then(|launch| launch.registers) {
        // NVIDIA's compiler ignores the cap once it is told the group's size.
        Some(registers) => {
            options += &format!(" -cl-nv-maxrregcount={registers}");
            String::new()
        }
        // The hint keeps Intel's CPU compiler from running several items in one vector. That would
        // multiply a CPU kernel's private memory, and it miscompiles some GPU kernels.
        None => format!(
            "__attribute__((reqd_work_group_size({}, 1, 1), vec_type_hint(float4)))\n",
            launch.group_size()
        ),
    };
    let params =
        code.params.iter().map(|(arg, name)| format!("{} {name}", parameter_type(arg, &code)));
    let params = params.collect::<Vec<_>>().join(", ");
    let head =
        format!("{attribute}kernel void {ENTRY}({params})\n{{\n{}", arrays(&code, Space::Local));
    source += &match code.mapping {
        Mapping::Gpu => format!(
            "{head} uint {GROUP} = get_group_id(0), {GROUPS} = get_num_groups(0);\n{}}}\n",
            code.text
        ),
        Mapping::Cpu => out_of_line(&code, &head, &params),
    };
    let callbacks = Callbacks::of(&code);
    if let Some(callbacks) = &callbacks {
        source = callbacks.around(&source);
    }
    if code.problem.precision == Precision::Double {
        source.insert_str(0, FP64);
    }
    Kernel {
        source,
        rehearses: code.mapping == Mapping::Cpu,
        options,
        has_callback: callbacks.is_some(),
        args: code.params.into_iter().map(|param| param.0).collect(),
        group_size: launch.group_size(),
        grid,
    }
}
