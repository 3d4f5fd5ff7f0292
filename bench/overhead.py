"""What the agent costs the JVM, beside no agent, JFR and async-profiler. Variants are interleaved."""

import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import jvm

RECORDING = jvm.SCRATCH / "overhead.tenure"
HEAP = ["-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-Xmn256m"]
Variants = dict[str, list[str]]


def interleaved[T](variants: Variants, rounds: int, measure: Callable[[str, list[str]], T]) -> dict[str, list[T]]:
    results: dict[str, list[T]] = {name: [] for name in variants}
    for _ in range(rounds):
        for name in random.sample(list(variants), len(variants)):
            results[name].append(measure(name, variants[name]))
    return results


def mean_and_interval(values: list[float], form: str) -> str:
    half = 2 * statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.mean(values):{form}} ± {half:{form.lstrip('+')}}"


def differences(results: dict[str, list[float]], name: str) -> list[float]:
    return [value - base for value, base in zip(results[name], results["none"], strict=True)]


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
    flight = f"-XX:StartFlightRecording=settings=profile,filename={jvm.SCRATCH / 'flight.jfr'}"
    return {
        "none": [],
        "control": [],
        "Tenure": [jvm.agent(RECORDING)],
        "JFR profile": [flight],
        **async_profiler(library),
    }


def real_programs(library: Path | None, rounds: int) -> None:
    programs = {
        "Xalan": "RealPrograms xalan 25 40000",
        "ECJ": jvm.ecj(3, 500),
        "Clojure": "RealPrograms clojure 90 200000",
        "Derby": "RealPrograms derby 70 20000",
        "Jetty": "JettySessions 50000 1500",
    }
    variants = rivals(library)
    rows = [["Program", "CPU s", "Agent's own count", *(f"{name}, CPU" for name in variants if name != "none")]]
    for title, program in programs.items():
        counted: list[float] = []

        def measure(name: str, flags: list[str], program: str = program, counted: list[float] = counted) -> float:
            seconds = jvm.java(HEAP + flags, program).cpu_seconds
            if name == "Tenure":
                own = jvm.tenure_json("report", RECORDING)["agent"]
                counted.append((own["hook_seconds"] + own["thread_cpu_seconds"] + own["in_pause_seconds"]) / seconds)
            return seconds

        results = interleaved(variants, rounds, measure)
        base = statistics.mean(results["none"])
        added = (
            mean_and_interval([d / base for d in differences(results, name)], "+.1%")
            for name in variants
            if name != "none"
        )
        rows.append([title, f"{base:.1f}", mean_and_interval(counted, ".2%"), *added])
    jvm.print_table(rows)


def latency(rounds: int) -> None:
    variants = {"none": [], "control": [], "Tenure": [jvm.agent(RECORDING)]}
    results = interleaved(
        variants,
        rounds,
        lambda _, flags: jvm.java(HEAP + flags, "JettySessions 20000 1500 2000").truth["p99Nanoseconds"] / 1000,
    )
    jvm.print_table(
        [
            ["Jetty at 2,000 requests a second", "p99, µs"],
            *([name, mean_and_interval(results[name], ".0f")] for name in variants),
        ]
    )


def pauses(rounds: int) -> None:
    """Whole safepoints, from the JVM's log, of a program whose own pauses are short and even."""
    log = jvm.SCRATCH / "stops.log"

    def stops(heap: list[str]) -> list[float]:
        jvm.java([*heap, f"-Xloggc:{log}", "-XX:+PrintGCApplicationStoppedTime"], "Lifetimes random 12000 1 0.2")
        return [1e6 * float(text) for text in re.findall(r"secs\]\n.*stopped: ([\d.]+)", log.read_text())][30:]

    rows = [["Added to a young pause, µs", "Median", "99th percentile", "Control: median", "Control: 99th"]]
    for collector, old_mb in (("Serial", 256), ("Serial", 8192), ("G1", 256), ("G1", 8192)):
        heap = [
            jvm.COLLECTORS[collector],
            f"-Xms{old_mb + 32}m",
            f"-Xmx{old_mb + 32}m",
            "-Xmn32m",
            "-XX:ParallelGCThreads=1",
        ]
        variants = {"none": heap, "control": heap, "Tenure": [*heap, jvm.agent(RECORDING)]}
        results = interleaved(variants, rounds, lambda _, flags: stops(flags))
        cuts = {
            name: statistics.quantiles([stop for run in runs for stop in run], n=100) for name, runs in results.items()
        }
        rows.append(
            [
                f"{collector}, {old_mb} MB old",
                *(f"{cuts[name][cut] - cuts['none'][cut]:+.0f}" for name in ("Tenure", "control") for cut in (49, 98)),
            ]
        )
    jvm.print_table(rows)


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
