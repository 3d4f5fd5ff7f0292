"""All of the agent's CPU time at default settings, counted by perf: whole runs differ by more than it adds."""

import re
import subprocess

import jvm
from overhead import HEAP, REAL_PROGRAMS, RECORDING

HERTZ = 4000
# The agent's thread and library, the small libraries that its hooks call, and HotSpot's slow path and handle walk.
SUSPECT = re.compile(
    r"^ *[Tt]enure|libtenure|\[vdso\]|/libm\.|/ld-linux|weak_oops_do|IsAliveClosure|KeepAliveClosure"
    r"|(Runtime1?|oopFactory)::new_|InterpreterRuntime::a?_?new|Klass::allocate|ThreadLocalAllocBuffer::|tlab"
    r"|CollectedHeap::.*(allocat|fill)|mem_allocate"
)
UNUSUAL_PROGRAMS = {
    "Stacks 500 deep": "Stacks depth 500 150000",
    "16 million different stacks": "Stacks varied 24 120000",
    "50,000 classes loaded": "ClassChurn hoard 50000",
    "Frequent GCs": "-Xmn64m CheckoutService 60000 6000",
    "Idle for 30 s, with 200 threads": "Footprint 200 30000",
}


def counted_seconds(flags: list[str], program: str) -> tuple[float, float]:
    """In all, and in the code where an agent's cost falls."""
    data = jvm.SCRATCH / "perf.data"
    record = ["perf", "record", "--quiet", "-e", "cpu-clock", "-F", str(HERTZ), "-o", str(data)]
    subprocess.run(record + jvm.command(HEAP + flags, program), cwd=jvm.SCRATCH, capture_output=True, check=True)
    script = ["perf", "script", "-i", str(data), "-F", "comm,ip,sym,dso"]
    ticks = subprocess.run(script, capture_output=True, text=True, check=True).stdout.splitlines()
    return len(ticks) / HERTZ, sum(1 for tick in ticks if SUSPECT.search(tick)) / HERTZ


def run() -> None:
    rows = [["Program", "CPU s", "Young GCs a second", "Agent, ms", "Share"]]
    for title, program in (REAL_PROGRAMS | UNUSUAL_PROGRAMS).items():
        whole, suspect = counted_seconds([jvm.agent(RECORDING)], program)
        added = suspect - counted_seconds([], program)[1]
        totals = jvm.tenure_json("report", RECORDING)["totals"]
        pace = totals["young_collections"] / totals["seconds"]
        rows.append([title, f"{whole:.1f}", f"{pace:.0f}", f"{1000 * added:.0f}", f"{added / whole:.2%}"])
    jvm.print_table(rows)
