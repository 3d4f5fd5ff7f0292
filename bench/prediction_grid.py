"""The workloads and settings that predictions are judged on, and their real results."""

import hashlib
import json
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

import gc_log
import jvm

RECORDED_YOUNG_MB = 32


@dataclass(frozen=True)
class Workload:
    name: str
    program: str
    heap_mb: int
    recorded_heap_mb: int  # small enough that old is collected
    held_out: bool = False


WORKLOADS = [
    Workload("checkout", "CheckoutService 3000", 384, 96),
    Workload("exponential", "Lifetimes random 3000 6 4", 384, 96),
    Workload("bursts", "Lifetimes bursts 3000 5 5", 384, 96),
    Workload("Xalan", "RealPrograms xalan 20 10000", 512, 96),
    Workload("Clojure", "RealPrograms clojure 15 50000", 512, 96),
    Workload("Derby", "RealPrograms derby 15 10000", 512, 96),
    Workload("200 threads", "KnownBytes slow random 40000", 384, 96, held_out=True),
    Workload("ECJ", jvm.ecj(4, 60), 512, 128, held_out=True),
    Workload("Jetty", "JettySessions 15000 1500", 512, 96, held_out=True),
]


@dataclass(frozen=True)
class Setting:
    recorded_on: str
    collector: str
    young_mb: int
    extra: str = ""

    def flags(self) -> list[str]:
        return f"{jvm.COLLECTORS[self.collector]} -Xmn{self.young_mb}m {self.extra}".split()


def same(collector: str, young_mb: int, extra: str = "") -> Setting:
    return Setting(collector, collector, young_mb, extra)


SETTINGS = {
    8: [
        same("Serial", 16),
        same("Serial", 64),
        same("Serial", 128, "-XX:SurvivorRatio=2"),
        same("CMS", 32, "-XX:MaxTenuringThreshold=1"),
        same("CMS", 48, "-XX:SurvivorRatio=4"),
        same("CMS", 128),
        same("Parallel fixed", 24),
        same("Parallel fixed", 96, "-XX:SurvivorRatio=3"),
        same("Parallel fixed", 128),
        Setting("Parallel", "Serial", 64, "-XX:SurvivorRatio=3"),
        same("Parallel", 16),
        same("Parallel", 64),
        same("Parallel", 128),
        same("G1", 16),
        same("G1", 64),
        same("G1", 128, "-XX:SurvivorRatio=3"),
    ],
    21: [same("G1", 16), same("G1", 64), same("G1", 128, "-XX:SurvivorRatio=3")],
}


def heap_flags(workload: Workload) -> list[str]:
    return [f"-Xms{workload.heap_mb}m", f"-Xmx{workload.heap_mb}m"]


def bad_flags(workload: Workload, collector: str) -> list[str]:
    heap = workload.recorded_heap_mb
    return [f"-Xms{heap}m", f"-Xmx{heap}m", *same(collector, RECORDED_YOUNG_MB).flags()]


def kept_path(flags: list[str], workload: Workload, release: int, suffix: str) -> Path:
    """Results stay in build/bench, so that a change to the model is judged without running everything again."""
    jvm.SCRATCH.mkdir(exist_ok=True)
    return jvm.SCRATCH / (hashlib.sha256(repr((flags, workload.name, release)).encode()).hexdigest()[:16] + suffix)


def recording(workload: Workload, collector: str, release: int) -> Path:
    flags = bad_flags(workload, collector)
    path = kept_path(flags, workload, release, ".tenure")
    if not path.exists():
        jvm.java([*flags, jvm.agent(path.with_suffix(".part"))], workload.program, release)
        path.with_suffix(".part").rename(path)
    return path


def real(workload: Workload, flags: list[str], release: int) -> gc_log.GcLog:
    """The median of three runs without the agent."""
    path = kept_path(flags, workload, release, ".json")
    if not path.exists():
        runs = []
        for _ in range(3):
            jvm.java([*flags, *gc_log.flags(path.with_suffix(".log"), release)], workload.program, release)
            runs.append(asdict(gc_log.read(path.with_suffix(".log"))))
        path.write_text(json.dumps({key: statistics.median(run[key] for run in runs) for key in runs[0]}))
    return gc_log.GcLog(**json.loads(path.read_text()))
