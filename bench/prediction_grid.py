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
    group: str
    heap_mb: int = 512
    recorded_heap_mb: int = 96


def tuned_on(name: str, program: str, size: int, short_size: int, **heaps: int) -> list[Workload]:
    """A full run has some hundred young GCs. A short one is mostly start-up, and often has no old collection."""
    return [
        Workload(name, program.format(size), "tuned on", **heaps),
        Workload(name, program.format(short_size), "short runs", **heaps),
    ]


def with_jars(name: str, jars: str, program: str, group: str) -> Workload:
    """Saxon's jar would replace the XML parser of the other programs, so each has its own class path."""
    class_path = ":".join(f"/usr/share/java/{jar}.jar" for jar in jars.split())
    return Workload(name, f"-cp ../fixtures.jar:{class_path} {program}", group)


def other(name: str, jars: str, arguments: str) -> Workload:
    return with_jars(name, jars, f"OtherPrograms {arguments}", "tuned on")


def held_out(name: str, jars: str, arguments: str) -> Workload:
    return with_jars(name, jars, f"LibraryPrograms {arguments}", "held out")


WORKLOADS = [
    *tuned_on("checkout", "CheckoutService {}", 7000, 3000, heap_mb=384),
    *tuned_on("exponential", "Lifetimes random {} 6 4", 7000, 3000, heap_mb=384),
    *tuned_on("bursts", "Lifetimes bursts {} 5 5", 7000, 3000, heap_mb=384),
    *tuned_on("200 threads", "KnownBytes slow random {}", 90000, 40000, heap_mb=384),
    *tuned_on("Xalan", "RealPrograms xalan {} 10000", 110, 20),
    *tuned_on("Clojure", "RealPrograms clojure {} 50000", 45, 15),
    *tuned_on("Derby", "RealPrograms derby {} 10000", 60, 15),
    *tuned_on("ECJ", jvm.ecj("{}", 60), 40, 4, recorded_heap_mb=128),
    *tuned_on("Jetty", "JettySessions {} 1500", 55000, 15000),
    Workload("ring", "Lifetimes ring 7000 4 6 4096", "tuned on"),
    Workload("mixed sizes", "KnownBytes one periodic 130000", "tuned on"),
    Workload("Xerces", "RealPrograms dom 160 120", "tuned on"),
    Workload("Rhino", "RealPrograms rhino 110 8000", "tuned on"),
    Workload("javac", f"RealPrograms javac 50 30 {jvm.JDK8} javac", "tuned on"),
    Workload("large bursts", "Lifetimes bursts 7000 8 7 2048", "tuned on"),
    Workload("slow decay", "Lifetimes random 7000 10 6 256", "tuned on"),
    other("Saxon", "saxon", "saxon 6000 600"),
    other("HSQLDB", "hsqldb1.8.0", "hsqldb 1500000 20000"),
    other("Jython", "jython", "jython 70 4000"),
    other("Gson", "gson", "gson 500000 3000"),
    other("jsoup", "jsoup", "jsoup 32000 200"),
    Workload("long ring", "Lifetimes ring 7000 9 5 128", "held out"),
    Workload("quick decay", "Lifetimes random 7000 3 9 64", "held out"),
    Workload("dense bursts", "Lifetimes bursts 7000 7 10 1024", "held out"),
    Workload("long batches", "Lifetimes batch 7000 9 6 256", "held out"),
    held_out("Commons CSV", "commons-csv", "csv 120000 batch 130 12"),
    held_out("FreeMarker", "freemarker", "freemarker 90000 random 530 1"),
    held_out("Guava", "guava", "guava 700000"),
    held_out("JDOM", "jdom2", "jdom 140000 fifo 250 14"),
    held_out("Lucene", "lucene-core-4.10.4 lucene-analyzers-common-4.10.4", "lucene 55000"),
    held_out("POI", "poi commons-collections4 commons-codec commons-math3", "poi 65000 random 110 7"),
    held_out("XStream", "xstream", "xstream 70000 fifo 680 3"),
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
    return jvm.SCRATCH / (hashlib.sha256(repr((flags, workload.program, release)).encode()).hexdigest()[:16] + suffix)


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
