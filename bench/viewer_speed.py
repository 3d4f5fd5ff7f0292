"""How long each command takes on long recordings of a real program."""

import os
import pty
import signal
import subprocess
import time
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


def stretched(hours: int) -> Path:
    """Xalan's real updates, repeated at the stream's own budget of bytes until they hold 5 GCs a second."""
    source = jvm.SCRATCH / "xalan.tenure"
    if not source.exists():
        jvm.java(["-Xms128m", "-Xmx128m", "-Xmn32m", jvm.agent(source)], "RealPrograms xalan 30 20000")
    path = jvm.SCRATCH / f"xalan-{hours}h.tenure"
    subprocess.run([jvm.BUILD / "bin" / "stretch_recording", source, str(hours), path], check=True)
    return path


def timed(arguments: list[str]) -> str:
    start = time.perf_counter()
    with subprocess.Popen([jvm.TENURE, *arguments], stdout=subprocess.DEVNULL) as process:
        usage = os.wait4(process.pid, 0)[2]
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def first_frame(recording: Path) -> str:
    start = time.perf_counter()
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(jvm.TENURE, ["tenure", "top", str(recording)], {"TERM": "xterm"})
    while b"Verdict" not in os.read(terminal, 65536):
        pass
    seconds = time.perf_counter() - start
    os.kill(pid, signal.SIGKILL)
    return f"{seconds:.2f} s, {os.wait4(pid, 0)[2].ru_maxrss / 1024:.0f} MB"


def run() -> None:
    recordings = [stretched(1), stretched(10)]
    rows = [
        ["Command", "One hour", "Ten hours"],
        ["(size)", *(f"{path.stat().st_size / 2**20:.1f} MB" for path in recordings)],
    ]
    rows += [[f"`{' '.join(command)}`", *(timed([*command, str(path)]) for path in recordings)] for command in COMMANDS]
    jvm.print_table([*rows, ["`top`, first frame", *map(first_frame, recordings)]])
