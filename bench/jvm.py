"""Starts the fixtures on real JVMs, with or without an agent."""

import json
import os
import resource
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


def java(flags: list[str], program: str, release: int = 8) -> Run:
    SCRATCH.mkdir(exist_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    done = subprocess.run(command(flags, program, release), cwd=SCRATCH, capture_output=True, text=True, check=False)
    wall = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{program} failed under {' '.join(flags)}:\n{done.stdout}{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    truths = (line.split() for line in done.stdout.splitlines() if line.startswith("truth "))
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run({name: int(value) for _, name, value in truths}, wall, cpu)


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
