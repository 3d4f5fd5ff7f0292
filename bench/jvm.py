"""Starts the fixtures on real JVMs, with or without an agent."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"
SCRATCH = BUILD / "bench"
TENURE = BUILD / "bin" / "tenure"
AGENT = BUILD / "lib" / "libtenure.so"
JDK8 = Path(os.environ["JAVA_HOME"])

COLLECTORS = {
    "Serial": "-XX:+UseSerialGC",
    "CMS": "-XX:+UseConcMarkSweepGC",
    "Parallel fixed": "-XX:+UseParallelGC -XX:-UseAdaptiveSizePolicy",
    "Parallel": "-XX:+UseParallelGC",
    "G1": "-XX:+UseG1GC",
}


def jdk(release: int) -> Path:
    return JDK8 if release == 8 else Path(os.environ["TENURE_JDKS"]) / str(release)


def ecj(rounds: int | str, files: int) -> str:
    return f"RealPrograms ecj {rounds} {files} {JDK8} ecj"


@dataclass(frozen=True)
class Run:
    truth: dict[str, int]
    wall_seconds: float
    cpu_seconds: float


def command(flags: list[str], program: str, release: int = 8) -> list[str]:
    class_path = f"{BUILD / 'fixtures.jar'}:{(BUILD / 'real-programs.classpath').read_text()}"
    return [str(jdk(release) / "bin" / "java"), "-cp", class_path, *flags, *program.split()]


def java(flags: list[str], program: str, release: int = 8, core: int | None = None, folder: Path = SCRATCH) -> Run:
    folder.mkdir(exist_ok=True)
    pinned = [] if core is None else ["taskset", "-c", str(core)]
    start = time.perf_counter()
    with subprocess.Popen(
        pinned + command(flags, program, release),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{program} failed under {' '.join(flags)}:\n{output}")
    truths = (line.split() for line in output.splitlines() if line.startswith("truth "))
    return Run({name: int(value) for _, name, value in truths}, wall, usage.ru_utime + usage.ru_stime)


def agent(recording: Path, options: str = "") -> str:
    return f"-agentpath:{AGENT}=file={recording},{options}"


def tenure_json(verb: str, *arguments: str | Path) -> Any:
    output = subprocess.run([TENURE, verb, "--format", "json", *arguments], stdout=subprocess.PIPE, check=True)
    return json.loads(output.stdout)


def print_table(rows: list[list[str]]) -> None:
    """In Markdown, as the docs hold them."""
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
