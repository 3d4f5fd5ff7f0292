"""What the agent adds to young pauses."""

import re

import jvm
from comparison import interleaved, percentile
from overhead import RECORDING

PAUSE = re.compile(
    r"JNI Weak Reference, ([\d.]+) secs\].*, ([\d.]+) secs\].*\n(?: .*\n)*.*stopped: ([\d.]+) .*took: ([\d.]+)"
)


def pause_parts(flags: list[str]) -> list[float]:
    """From the JVM's log, the µs of each pause that an agent can lengthen: the weak handles, and all outside the GC."""
    log = jvm.SCRATCH / "stops.log"
    logging = [f"-Xloggc:{log}", "-XX:+PrintGCDetails", "-XX:+PrintReferenceGC", "-XX:+PrintGCApplicationStoppedTime"]
    jvm.java([*flags, *logging], "Lifetimes random 20000 1 1")
    parts = [tuple(map(float, found)) for found in PAUSE.findall(log.read_text())[-600:]]
    return [1e6 * (handles + stopped - stopping - collecting) for handles, collecting, stopped, stopping in parts]


def run(rounds: int) -> None:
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
