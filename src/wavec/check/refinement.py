"""`check A B`: does B behave as A does?"""

from __future__ import annotations

from wavec.check.comparison import Judge, Mismatch
from wavec.check.exploring import Coverage, Explorer, Settings, shared_wave_sizes
from wavec.check.inputs import Freedom, group_axes
from wavec.check.pairing import Pairing, Unpairable
from wavec.check.parting import find_parting
from wavec.check.shrinking import shrink_mismatch
from wavec.check.sides import Side
from wavec.check.tracing import Trace
from wavec.check.verdict import (
    DIFFERS,
    INCONCLUSIVE,
    NO_DIFFERENCE,
    Difference,
    Verdict,
    witness_of,
)
from wavec.ir.module import Variable


def compare(
    a: Side, b: Side, settings: Settings, pairs: list[tuple[Variable, Variable]] | None = None
) -> Verdict:
    """`pairs` go before those that are found by name or binding."""
    try:
        pairing = Pairing(a.module, b.module, pairs or [])
        freedom = _freedom(a, b, pairing, settings)
    except Unpairable as reason:
        return Verdict(INCONCLUSIVE, [a, b], Coverage(), str(reason))
    verdict = _search(a, b, pairing, freedom, settings)
    coverage, modules = verdict.coverage, (a.module, b.module)
    if coverage.inputs or not coverage.left_a_resource or all(m.robust for m in modules):
        return verdict
    # A filter that reads past an image's edge on every input is written for robust access.
    robust = [Side(side.name, side.module) for side in (a, b)]
    were_robust = [module.robust for module in modules]
    a.module.robust = b.module.robust = True
    try:
        again = _search(robust[0], robust[1], pairing, freedom, settings)
    finally:
        a.module.robust, b.module.robust = were_robust
    again.assumes_robustness = True
    return again if again.coverage.inputs else verdict


def _search(a: Side, b: Side, pairing: Pairing, freedom: Freedom, settings: Settings) -> Verdict:
    explorer, judge = Explorer([a, b], freedom, settings, is_judging=True), Judge(a, b, pairing)
    verdict = Verdict(NO_DIFFERENCE, [a, b], explorer.coverage, pairing=pairing)
    for trial in explorer.trials():
        excuse = judge.excuse(trial)
        explorer.count(trial, excuse)
        mismatch = None if excuse else judge.mismatch(trial)
        if mismatch is None:
            continue
        if pairing.doubts:
            verdict.status = INCONCLUSIVE
            verdict.reason = f"results differ, but {pairing.doubts[0]}"
        else:
            verdict.status = DIFFERS
            verdict.difference = _explain(judge, shrink_mismatch(mismatch, explorer, judge))
        return verdict
    if not explorer.coverage.inputs:
        verdict.status = INCONCLUSIVE
        verdict.reason = f"no input was usable: {explorer.coverage.excuses('A')}"
    return verdict


def _freedom(a: Side, b: Side, pairing: Pairing, settings: Settings) -> Freedom:
    wave_sizes = shared_wave_sizes([a, b], settings.wave_size)
    if not wave_sizes:
        raise Unpairable("there is no wave size that both shaders allow")
    in_a, in_b = ({spec.spec_id for spec in side.module.spec_constants} for side in (a, b))
    one_sampler, axes = pairing.has_stray_samplers(), group_axes([a, b])
    return Freedom(wave_sizes, in_a & in_b, one_sampler=one_sampler, group_axes=axes)


def _explain(judge: Judge, mismatch: Mismatch) -> Difference:
    case, case_for_b = mismatch.trial.case, judge.case_for_b(mismatch.trial)
    traces = Trace(judge.a, case), Trace(judge.b, case_for_b)
    witnesses = witness_of(judge.a, case), witness_of(judge.b, case_for_b)
    return Difference(mismatch, find_parting(*traces, judge.pairing, case), traces, witnesses)
