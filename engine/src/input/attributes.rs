//! The function attributes that every target models, or that cannot change the pass's result.
//!
//! The `audit` suites read these two lists, and try each name against llc.

use crate::mir::ir::{Attribute, Ir, Signature};
use crate::mir::scan::lists;

const KEYWORDS: &str = "addrspace allockind allocsize alwaysinline argmemonly cold comdat convergent \
    coro_elide_safe coro_only_destroy_when_complete disable_sanitizer_instrumentation fn_ret_thunk_extern hot \
    inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable local_unnamed_addr memory minsize \
    mustprogress nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree \
    noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone noreturn \
    nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug optforfuzzing optnone \
    optsize presplitcoroutine readnone readonly returns_twice safestack sanitize_address sanitize_alloc_token \
    sanitize_hwaddress sanitize_memory sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking \
    sanitize_thread sanitize_type skipprofile speculatable ssp sspreq sspstrong strictfp unnamed_addr uwtable \
    vscale_range willreturn writeonly";

const QUOTED: &str = "alloc-family alloc-variant-zeroed approx-func-fp-math builtin \
    correctly-rounded-divide-sqrt-fp-math denormal-fp-math denormal-fp-math-f32 denormal_fpenv disable-tail-calls \
    dontcall-error dontcall-warn frame-pointer function-instrument implicit-section-name \
    instrument-function-entry instrument-function-entry-inlined instrument-function-exit \
    instrument-function-exit-inlined kcfi-target kernel less-precise-fpmad min-legal-vector-width modular-format \
    no-infs-fp-math no-inline-line-tables no-jump-tables no-nans-fp-math no-prototype no-signed-zeros-fp-math \
    no-stack-arg-probe no-trapping-math nooutline omp_target_num_teams omp_target_thread_limit patchable-function-entry \
    patchable-function-prefix prefer-vector-width profile-sample-accurate reciprocal-estimates \
    sample-profile-suffix-elision-policy stack-probe-size stack-protector-buffer-size stackrealign target-cpu \
    target-features thunk trap-func-name tune-cpu uniform-work-group-size unsafe-fp-math use-sample-profile \
    use-soft-float warn-stack-size xray-instruction-threshold";

pub(crate) fn is_known(name: &str) -> bool {
    lists(KEYWORDS, name) || lists(QUOTED, name) || name.starts_with("no-builtin")
}

/// The module flags that stand for an attribute of every function, on ARM and AArch64.
const PROTECTIONS: [&str; 4] = [
    "sign-return-address",
    "branch-target-enforcement",
    "branch-protection-pauth-lr",
    "guarded-control-stack",
];

/// Adds the attributes that llc takes from such flags as it reads the IR. A flag of 2 says that this was done.
pub(super) fn inherit_protections(ir: Ir<'_>, signature: &mut Signature) {
    let is_arm = |triple: &str| ["arm", "thumb", "aarch64"].iter().any(|start| triple.starts_with(start));
    let Some(location) = signature.location.filter(|_| ir.triple().is_some_and(is_arm)) else { return };
    if PROTECTIONS.iter().any(|name| ir.module_flag(name) == Some("2")) {
        return;
    }
    let scope = if ir.module_flag("sign-return-address-all") == Some("1") { "all" } else { "non-leaf" };
    for (name, value) in PROTECTIONS.into_iter().zip([scope, "", "", ""]) {
        if ir.module_flag(name) == Some("1") && !signature.has(name) {
            signature.attributes.push(Attribute {
                name: name.into(),
                value: value.into(),
                is_quoted: true,
                location,
            });
        }
    }
    // Older releases spell out that a protection is off.
    let is_off = |attribute: &Attribute| {
        PROTECTIONS.contains(&attribute.name.as_str()) && matches!(attribute.value.as_str(), "none" | "false")
    };
    signature.attributes.retain(|attribute| !is_off(attribute));
}
