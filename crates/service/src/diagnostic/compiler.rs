//! `Compiler.*`.

use runtime::{Thread, code, thread, vm};

use super::{Arguments, Command, Outcome};

pub(super) const COMMANDS: &[Command] = &[
    Command::new("Compiler.codecache", "Prints how full the space for machine code is.", |t, _| Ok(code_cache(t))),
    Command { impact: "Medium", ..Command::new("Compiler.codelist", "Lists the compiled methods.", code_list) },
];

pub(super) fn code_cache(t: &mut Thread) -> String {
    let (baseline, optimized) = thread::at_safepoint(t, |stopped| {
        let is_optimized = code::all(stopped.caller.no_unloading()).map(|blob| blob.as_optimized().is_some());
        is_optimized
            .fold((0, 0), |(baseline, optimized), is| (baseline + usize::from(!is), optimized + usize::from(is)))
    });
    let (bounds, used, methods) = (code::reserved(), code::used_bytes(), baseline + optimized);
    let [size, used, most, free] = [bounds.len(), used, code::extent_bytes(), bounds.len() - used].map(|it| it >> 10);
    let state = if vm().options.baseline_only() { "disabled (baseline code only)" } else { "enabled" };
    format!(
        "CodeCache: size={size}Kb used={used}Kb max_used={most}Kb free={free}Kb\n \
         bounds [{:#018x}, {:#018x}, {:#018x}]\n \
         total_blobs={methods} nmethods={methods} baseline={baseline} optimized={optimized}\n \
         compilation: {state}\n",
        bounds.start,
        bounds.start + code::extent_bytes(),
        bounds.end
    )
}

fn code_list(t: &mut Thread, _: &Arguments) -> Outcome {
    Ok(thread::at_safepoint(t, |stopped| {
        let line = |blob: &code::CodeBlob| {
            let (tier, method, code) = (blob.tier_name(), blob.method(), blob.addresses());
            let name = format!("{}.{}{}", method.class(), method.name(), method.descriptor().0);
            format!("{tier} {name} [{:#018x} - {:#018x}]\n", code.start, code.end)
        };
        code::all(stopped.caller.no_unloading()).map(line).collect()
    }))
}
