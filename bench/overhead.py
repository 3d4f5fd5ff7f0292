"""What the agent costs the JVM, beside no agent, JFR and async-profiler."""

import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jvm
from comparison import Variants, differences, interleaved, mean_and_interval

RECORDING = jvm.SCRATCH / "overhead.tenure"
HEAP = ["-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-Xmn256m"]
REAL_PROGRAMS = {
    "Xalan": "RealPrograms xalan 50 40000",
    "ECJ": jvm.ecj(3, 500),
    "Clojure": "RealPrograms clojure 200 200000",
    "Derby": "RealPrograms derby 140 20000",
    "Jetty": "JettySessions 150000 1500",
}


def async_profiler(library: Path | None, options: str = "") -> Variants:
    output = jvm.SCRATCH / "async.collapsed"
    return {"async-profiler": [f"-agentpath:{library}=start,event=alloc,{options}file={output}"]} if library else {}


def cost_per_sample(library: Path | None, rounds: int) -> None:
    """All CPU time that sampling adds to the process, over the samples taken. Dense sampling lifts it above noise."""
    rows = [["JDK", "Depth", "Tenure, µs", "async-profiler, µs", "Ratio"]]
    for release, depth in ((8, 5), (8, 50), (21, 5), (21, 50)):
        variants = {
            "none": [],
            "Tenure": [jvm.agent(RECORDING, "interval=16k")],
            **async_profiler(library, "alloc=16k,"),
        }
        samples: dict[str, int] = {}

        def measure(
            name: str, flags: list[str], release: int = release, depth: int = depth, samples: dict[str, int] = samples
        ) -> float:
            # On JDK 8 async-profiler samples once for each TLAB, so all get small ones.
            tlabs = ["-XX:TLABSize=16k", "-XX:-ResizeTLAB"] if release == 8 else []
            run = jvm.java(
                ["-XX:+UseSerialGC", "-Xms256m", "-Xmn32m", *tlabs, *flags], f"Stacks depth {depth} 4000", release
            )
            if name == "Tenure":
                samples[name] = jvm.tenure_json("report", RECORDING)["totals"]["estimated"]["samples"]
            elif flags:
                samples[name] = sum(
                    int(line.split()[-1]) for line in (jvm.SCRATCH / "async.collapsed").read_text().splitlines()
                )
            return run.cpu_seconds

        results = interleaved(variants, rounds, measure)
        costs = {name: [1e6 * extra / count for extra in differences(results, name)] for name, count in samples.items()}
        row = [str(release), str(depth), mean_and_interval(costs["Tenure"], ".2f"), "not given", ""]
        if library:
            ratio = statistics.mean(costs["Tenure"]) / statistics.mean(costs["async-profiler"])
            row[3:] = [mean_and_interval(costs["async-profiler"], ".2f"), f"{ratio:.2f}"]
        rows.append(row)
    jvm.print_table(rows)


def start_up(library: Path | None, rounds: int) -> None:
    variants = {"none": [], "control": [], "Tenure": [jvm.agent(RECORDING)], **async_profiler(library)}
    results = interleaved(
        variants, rounds * 6, lambda _, flags: 1000 * jvm.java(flags, "CheckoutService 1").wall_seconds
    )
    rows = [[name, mean_and_interval(differences(results, name), "+.1f")] for name in variants if name != "none"]
    jvm.print_table([["Start-up and exit", "Added ms"], *rows])


def rivals(library: Path | None) -> Variants:
    """They write into their own working folders."""
    flight = "-XX:StartFlightRecording=settings=profile,filename=flight.jfr"
    ours = jvm.agent(Path(RECORDING.name))
    return {"control": [], "Tenure": [ours], "JFR profile": [flight], **async_profiler(library)}


def added_cpu_share(flags: list[str], program: str, core: int) -> float:
    """Each core's speed drifts by itself, so a run without `flags` shares the core."""

    def seconds(side: int, given: list[str]) -> float:
        return jvm.java(HEAP + given, program, core=core, folder=jvm.SCRATCH / f"core{core}-{side}").cpu_seconds

    with ThreadPoolExecutor() as pool:
        with_flags, without = pool.map(seconds, (0, 1), (flags, []))
    return with_flags / without - 1


def real_programs(library: Path | None, rounds: int) -> None:
    variants = rivals(library)

    def measure(program: str) -> dict[str, list[float]]:
        def on_both_cores(_: str, flags: list[str]) -> list[float]:
            with ThreadPoolExecutor() as pool:
                return list(pool.map(lambda core: added_cpu_share(flags, program, core), (0, 1)))

        pairs = interleaved(variants, (rounds + 1) // 2, on_both_cores)
        return {name: [added for pair in each for added in pair] for name, each in pairs.items()}

    results = {title: measure(program) for title, program in REAL_PROGRAMS.items()}
    results["All five"] = {name: [added for each in results.values() for added in each[name]] for name in variants}
    rows = [[title, *(mean_and_interval(each[name], "+.1%") for name in variants)] for title, each in results.items()]
    jvm.print_table([["Added CPU time", *variants], *rows])


def attach(rounds: int) -> None:
    log = jvm.SCRATCH / "attach.log"
    flags = [*HEAP, "-XX:+StartAttachListener", f"-Xloggc:{log}", "-XX:+PrintGCApplicationStoppedTime"]
    times = []
    with subprocess.Popen(jvm.command(flags, "Footprint 200 600000"), stdout=subprocess.PIPE, text=True) as service:
        try:
            while service.stdout and service.stdout.readline() != "ready\n":
                pass
            time.sleep(5)  # until biased locking has started, which is a pause of the JVM's own
            for _ in range(rounds * 4):
                start = time.perf_counter()
                subprocess.run(
                    [jvm.TENURE, "record", str(service.pid), "-d", "0s", "-o", "-"],
                    stdout=subprocess.DEVNULL,
                    check=True,
                )
                times.append(1000 * (time.perf_counter() - start))
                time.sleep(0.1)
        finally:
            service.terminate()
    stops = re.findall(r"([\d.]+): Total time .*? stopped: ([\d.]+)", log.read_text())
    longest = max(1000 * float(seconds) for at, seconds in stops if float(at) > 5)
    jvm.print_table(
        [
            ["Attach, record and leave: first", "Later", "Longest pause"],
            [f"{times[0]:.0f} ms", mean_and_interval(times[1:], ".0f") + " ms", f"{longest:.2f} ms"],
        ]
    )


def after_detach(rounds: int) -> None:
    def measure(name: str, _: list[str]) -> float:
        command = jvm.command(
            ["-XX:+UseSerialGC", "-Xms256m", "-Xmn32m", "-XX:+StartAttachListener"], "Stacks afterwards 5 8000"
        )
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as service:
            if service.stdout and service.stdout.readline() and name == "detached":
                subprocess.run(
                    [jvm.TENURE, "record", str(service.pid), "-d", "0s", "-o", "-"],
                    stdout=subprocess.DEVNULL,
                    check=True,
                )
            time.sleep(0.2)
            return int(service.communicate("\n")[0].split()[2]) / 1e6

    variants: Variants = {"none": [], "control": [], "detached": []}
    results = interleaved(variants, rounds * 2, measure)
    base = statistics.mean(results["none"])
    rows = [
        [name, mean_and_interval([d / base for d in differences(results, name)], "+.1%")]
        for name in ("control", "detached")
    ]
    jvm.print_table([["Allocating 8 GB at 200 GCs a second", "Added time"], *rows])
