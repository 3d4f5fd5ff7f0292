"""What the agent adds to the waits of a service's users: young pauses and the latency of requests."""

import bisect
import re
import statistics
import subprocess
import time

import jvm
from comparison import Variants, differences, interleaved, mean_and_interval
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


def latency(rounds: int) -> None:
    """Two JVMs differ by more than the agent adds, so one is attached to and left, again and again."""
    rate, warm_up, settling, watching, leaving = 4000, 30, 0.3, 1.2, 0.1
    variants: Variants = {"none": [], "control": [], "Tenure": []}
    turns = 15 * rounds
    seconds = warm_up + turns * len(variants) * (settling + watching + leaving + 0.03) + 2
    command = jvm.command(HEAP, f"JettySessions {int(seconds * rate)} 1500 {rate}")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:

        def window(name: str, _: list[str]) -> tuple[int, int]:
            record = [str(jvm.TENURE), "record", str(service.pid), "-o", "-"]
            with subprocess.Popen(record if name == "Tenure" else ["true"], stdout=subprocess.DEVNULL) as viewer:
                time.sleep(settling)
                start = time.monotonic_ns()
                time.sleep(watching)
                end = time.monotonic_ns()
                if name == "Tenure" and viewer.poll() is not None:
                    raise SystemExit("the viewer could not stay attached to Jetty")
                viewer.kill()
            time.sleep(leaving)
            return start, end

        time.sleep(warm_up)
        windows = interleaved(variants, turns, window)
        requests = [line.split() for line in service.communicate()[0].splitlines()[1:]]
    starts, microseconds = [int(start) for start, _ in requests], [int(taken) / 1000 for _, taken in requests]
    results = {
        name: [percentile(microseconds[bisect.bisect(starts, a) : bisect.bisect(starts, b)], 99) for a, b in spans]
        for name, spans in windows.items()
    }
    base = statistics.mean(results["none"])
    rows = [[f"Jetty at {rate:,} requests a second", f"Added to a 99th percentile of {base:.0f} µs"]]
    for name in ("control", "Tenure"):
        rows.append([name, mean_and_interval([added / base for added in differences(results, name)], "+.1%")])
    jvm.print_table(rows)
