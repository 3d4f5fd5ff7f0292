"""Judges `predict` and `advise` against real runs without the agent."""

import statistics
from dataclasses import dataclass

import jvm
import prediction_grid as grid

FLOOR = 0.005  # of allocation
FIXED = ("Serial", "CMS", "Parallel fixed")


@dataclass(frozen=True)
class Case:
    workload: grid.Workload
    setting: grid.Setting
    real_share: float
    share: float
    error: float
    covered: bool
    count_error: float
    no_change_error: float
    inverse_eden_error: float


def judge(workload: grid.Workload, setting: grid.Setting, release: int) -> Case:
    flags = grid.heap_flags(workload) + setting.flags()
    real = grid.real(workload, flags, release)
    result = jvm.tenure_json("predict", grid.recording(workload, setting.recorded_on, release), "--", *flags)
    observed, predicted = result["observed"], result["predicted"]
    allocated = observed["allocated_bytes"]
    # G1's log does not show what is allocated straight into old and freed by the next young GC.
    for outcome in (observed, predicted, result["low"], result["high"]):
        outcome["promoted_bytes"] -= outcome["promoted_by_cause"].get("humongous", 0)

    def error(promoted: float) -> float:
        return float(abs(promoted - real.promoted_bytes) / max(real.promoted_bytes, FLOOR * allocated))

    return Case(
        workload,
        setting,
        real_share=real.promoted_bytes / allocated,
        share=predicted["promoted_bytes"] / allocated,
        error=error(predicted["promoted_bytes"]),
        covered=result["low"]["promoted_bytes"] <= real.promoted_bytes <= result["high"]["promoted_bytes"],
        count_error=abs(predicted["young_collections"] - real.young_collections) / real.young_collections,
        no_change_error=error(observed["promoted_bytes"]),
        inverse_eden_error=error(observed["promoted_bytes"] * grid.RECORDED_YOUNG_MB / setting.young_mb),
    )


def spread(errors: list[float]) -> str:
    return f"{statistics.median(errors):.1%} / {statistics.quantiles(errors, n=10, method='inclusive')[-1]:.1%}"


def summary_row(name: str, cases: list[Case]) -> list[str]:
    return [
        name,
        str(len(cases)),
        spread([case.error for case in cases]),
        spread([case.no_change_error for case in cases]),
        spread([case.inverse_eden_error for case in cases]),
        f"{statistics.mean(case.covered for case in cases):.0%}",
        spread([case.count_error for case in cases]),
    ]


def judge_predictions(workloads: list[grid.Workload], release: int, details: bool) -> None:
    cases = [judge(workload, setting, release) for workload in workloads for setting in grid.SETTINGS[release]]
    if details:
        rows = [["Workload", "Flags", "Real", "Predicted", "Error", "Covered", "GC count error"]]
        for case in cases:
            figures = [f"{case.real_share:.2%}", f"{case.share:.2%}", f"{case.error:.0%}", str(case.covered)]
            rows.append([case.workload.name, " ".join(case.setting.flags()), *figures, f"{case.count_error:.0%}"])
        jvm.print_table(rows)
    rows = [[f"JDK {release}", "Cases", "Model", "No change", "Inverse to Eden", "In interval", "Young GC count"]]
    for fixed, kind in ((True, "Fixed sizes"), (False, "Adaptive Parallel and G1" if release == 8 else "G1")):
        for part in ("tuned on", "held out", "short runs"):
            chosen = [c for c in cases if (c.setting.collector in FIXED) == fixed and c.workload.group == part]
            if chosen:
                rows.append(summary_row(f"{kind}, {part}", chosen))
    jvm.print_table(rows)


def judge_advice(workloads: list[grid.Workload]) -> None:
    rows = [["Workload", "Collector", "Advice", "Promoted MB", "Best in grid", "Pause ms"]]
    for index, workload in enumerate(workloads):
        collector = ("Parallel", "Serial", "G1", "CMS")[index % 4]
        recording = grid.recording(workload, collector, 8)
        advice = jvm.tenure_json("advise", recording, "--heap", f"{workload.heap_mb}m")
        if not advice["choices"]:
            rows.append([workload.name, collector, advice["advice"], "", "", ""])
            continue
        for choice in advice["choices"]:
            jvm.java(grid.bad_flags(workload, collector) + choice["flags"], "-version")
        flags = advice["choices"][0]["flags"]
        before = grid.real(workload, grid.bad_flags(workload, collector), 8)
        after = grid.real(workload, grid.bad_flags(workload, collector) + flags, 8)
        settings = (grid.heap_flags(workload) + setting.flags() for setting in grid.SETTINGS[8])
        best = min(grid.real(workload, setting, 8).promoted_bytes for setting in settings)
        promoted = f"{before.promoted_bytes / 2**20:.1f} to {after.promoted_bytes / 2**20:.1f}"
        pause = f"{before.pause_seconds * 1000:.0f} to {after.pause_seconds * 1000:.0f}"
        rows.append([workload.name, collector, f"`{' '.join(flags[2:])}`", promoted, f"{best / 2**20:.1f}", pause])
    jvm.print_table(rows)


def run(details: bool = False) -> None:
    print("Errors are the median / the 90th percentile.\n")
    for release in grid.SETTINGS:
        judge_predictions(grid.WORKLOADS, release, details)
    judge_advice([workload for workload in grid.WORKLOADS if workload.group != "short runs"])
