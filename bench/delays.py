"""What the agent adds to the waits of a service's users: young pauses and the latency of requests."""

import bisect
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import pairwise

import jvm
from comparison import Variants, interleaved, mean_and_interval
from overhead import HEAP, RECORDING

PAUSE = re.compile(
    r"JNI Weak Reference, ([\d.]+) secs\].*, ([\d.]+) secs\].*\n(?: .*\n)*.*stopped: ([\d.]+) .*took: ([\d.]+)"
)


def percentile(values: list[float], rank: int) -> float:
    return statistics.quantiles(values, n=100)[rank - 1]


def pause_parts(flags: list[str]) -> list[float]:
    """From the JVM's log, the µs of each pause that an agent can lengthen: the weak handles, and all outside the GC."""
    log = jvm.SCRATCH / "stops.log"
    logging = [f"-Xloggc:{log}", "-XX:+PrintGCDetails", "-XX:+PrintReferenceGC", "-XX:+PrintGCApplicationStoppedTime"]
    jvm.java([*flags, *logging], "Lifetimes random 20000 1 1")
    parts = [tuple(map(float, found)) for found in PAUSE.findall(log.read_text())[-600:]]
    return [1e6 * (handles + stopped - stopping - collecting) for handles, collecting, stopped, stopping in parts]


def pauses(rounds: int) -> None:
    rows = [["Added to a young pause, µs", "Median", "99th percentile", "Control: median", "Control: 99th"]]
    for collector, old_mb in (("Serial", 256), ("Serial", 8192), ("G1", 256), ("G1", 8192)):
        sizes = [f"-Xms{old_mb + 32}m", f"-Xmx{old_mb + 32}m", "-Xmn32m", f"-Dballast={old_mb * 3 // 4}"]
        heap = [jvm.COLLECTORS[collector], *sizes, "-XX:ParallelGCThreads=1", "-XX:InitiatingHeapOccupancyPercent=100"]
        variants = {"none": heap, "control": heap, "Tenure": [*heap, jvm.agent(RECORDING)]}
        results = interleaved(variants, rounds, lambda _, flags: pause_parts(flags))
        pooled = {name: [pause for run in runs for pause in run] for name, runs in results.items()}
        added = (
            percentile(pooled[name], rank) - percentile(pooled["none"], rank)
            for name in ("Tenure", "control")
            for rank in (50, 99)
        )
        rows.append([f"{collector}, {old_mb} MB old", *(f"{value:+.0f}" for value in added)])
    jvm.print_table(rows)


@dataclass(frozen=True)
class Window:
    service: int
    start_ns: int
    end_ns: int


@contextmanager
def attached(pid: int, core: int, *options: str) -> Iterator[None]:
    record = ["taskset", "-c", str(core), str(jvm.TENURE), "record", str(pid), "-o", "-", *options]
    with subprocess.Popen(record, stdout=subprocess.DEVNULL) as viewer:
        yield
        if viewer.poll() is not None:
            raise SystemExit("the viewer could not stay attached to Jetty")
        viewer.kill()


def chosen_intervals(pid: int, spans: list[tuple[int, int]]) -> Variants:
    """The sampling interval that the agent chooses by itself, in each span of seconds after an attach."""
    began = time.monotonic()

    def counts_at(second: int) -> tuple[int, int]:
        time.sleep(began + second - time.monotonic())
        report = jvm.tenure_json("report", str(pid), "-d", "0s")
        return report["totals"]["allocated_bytes"], sum(site["samples"] for site in report["sites"])

    variants = {}
    with attached(pid, 0):
        for start, end in spans:
            before, after = counts_at(start), counts_at(end)
            interval = f"{(after[0] - before[0]) // (after[1] - before[1]) // 1024}k"
            variants[f"As {start} to {end} s after an attach, {interval}"] = ["--interval", interval]
    return variants


def latency(rounds: int) -> None:
    """The machine drifts, and two JVMs differ, by more than the agent adds. So two run at once, each on a core of its
    own, which it shares with the agent's thread and the viewer; and the agent is attached to each in short turns."""
    rate, warm_up, spans, turns_each, settling, watching = 4000, 25, [(12, 22), (60, 80)], 5 * rounds, 1, 2
    seconds = warm_up + spans[-1][1] + 2 * turns_each * (len(spans) + 1) * (settling + watching + 0.05) + 3
    command = jvm.command(HEAP, f"JettySessions {int(seconds * rate)} 1500 {rate}")
    with ExitStack() as stack:
        services = [
            stack.enter_context(subprocess.Popen(["taskset", "-c", core, *command], stdout=subprocess.PIPE, text=True))
            for core in "01"
        ]

        def watch(core: int, options: list[str]) -> Window:
            with attached(services[core].pid, core, *options) if options else nullcontext():
                start = time.monotonic_ns() + settling * 10**9
                time.sleep(settling + watching)
            return Window(core, start, start + watching * 10**9)

        time.sleep(warm_up)
        variants = {"control": [], **chosen_intervals(services[0].pid, spans)}
        windows = interleaved(variants, turns_each, lambda _, options: [watch(core, options) for core in (0, 1)])
        logs = [[tuple(map(int, line.split())) for line in s.communicate()[0].splitlines()[1:]] for s in services]

    def each_second(service: int, window: Window) -> list[float]:
        """The 99th percentile. Other guests of the host spoil a second now and then, on one core alone."""
        edges = [bisect.bisect(logs[service], (at,)) for at in range(window.start_ns, window.end_ns + 1, 10**9)]
        return [percentile([taken / 1000 for _, taken in logs[service][a:b]], 99) for a, b in pairwise(edges)]

    def ratio(window: Window) -> float:
        seconds = zip(each_second(window.service, window), each_second(1 - window.service, window), strict=True)
        return statistics.median(watched / other for watched, other in seconds)

    base = statistics.median(p99 for turn in windows["control"] for w in turn for p99 in each_second(w.service, w))
    rows = [[f"Jetty at {rate:,} requests a second", f"Added to a 99th percentile of {base:.0f} µs", "Median"]]
    for name, results in windows.items():
        added = [statistics.geometric_mean(map(ratio, turn)) - 1 for turn in results]
        rows.append([name, mean_and_interval(added, "+.1%"), f"{statistics.median(added):+.1%}"])
    jvm.print_table(rows)
