"""How long each command takes on long recordings of a real program."""

import os
import pty
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jvm

COMMANDS = [
    ["report"],
    ["report", "--format", "json"],
    ["report", "--format", "html"],
    ["export", "--format", "pprof"],
    ["export", "--format", "collapsed"],
    ["export", "--format", "csv"],
    ["predict"],
    ["advise"],
]
RUNS = 7
Cost = tuple[float, int]  # Seconds, and peak memory in KB.
Measure = Callable[[Path], Cost]


def stretched(hours: int) -> Path:
    """Xalan's real updates, repeated at the stream's own budget of bytes until they hold 5 GCs a second."""
    source = jvm.SCRATCH / "xalan.tenure"
    if not source.exists():
        jvm.java(["-Xms128m", "-Xmx128m", "-Xmn32m", jvm.agent(source)], "RealPrograms xalan 30 20000")
    path = jvm.SCRATCH / f"xalan-{hours}h.tenure"
    subprocess.run([jvm.BUILD / "bin" / "stretch_recording", source, str(hours), path], check=True)
    return path


def timed(command: list[str], recording: Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([jvm.TENURE, *command, recording], stdout=subprocess.DEVNULL) as process:
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss


def first_frame(recording: Path) -> Cost:
    start = time.perf_counter()
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(jvm.TENURE, ["tenure", "top", str(recording)], {"TERM": "xterm"})
    while b"Verdict" not in os.read(terminal, 65536):
        pass
    seconds = time.perf_counter() - start
    os.kill(pid, signal.SIGKILL)
    return seconds, os.wait4(pid, 0)[2].ru_maxrss


def cell(measure: Measure, recording: Path) -> str:
    seconds, peaks = zip(*(measure(recording) for _ in range(RUNS)), strict=True)
    return f"{statistics.median(seconds):.2f} s, {max(peaks) / 1024:.0f} MB"


def run() -> None:
    recordings = [stretched(1), stretched(10)]
    rows = [
        ["Command", "One hour", "Ten hours"],
        ["(size)", *(f"{path.stat().st_size / 2**20:.1f} MB" for path in recordings)],
    ]
    measures: dict[str, Measure] = {f"`{' '.join(command)}`": partial(timed, command) for command in COMMANDS}
    measures["`top`, first frame"] = first_frame
    rows += [[name, *(cell(measure, path) for path in recordings)] for name, measure in measures.items()]
    jvm.print_table(rows)
