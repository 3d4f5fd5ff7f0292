"""What the agent adds to the 99th percentile of Jetty's latency.

A core's speed drifts within a second, and two JVMs differ, by more than the agent adds. So two services take turns on
one core, each stopped while the other runs, and the agent is attached first to one and then to the other.
"""

import bisect
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import jvm
from comparison import mean_and_interval, percentile
from overhead import HEAP

RATE = 4000
CORES = (0, 1)
WARM_UP_SECONDS = 25
ATTACH_SECONDS = 0.4
SKIPPED_SECONDS = 30
BLOCK_SECONDS = 6
CONTROL, EARLY, LASTING = "No agent against itself", "The first 9 s after an attach", "From 40 s on"
BLOCKS = {CONTROL: 5, EARLY: 3, LASTING: 20}
Slots = list[tuple[int, int]]


@dataclass
class Service:
    core: int
    process: subprocess.Popen[str]
    starts_ns: list[int] = field(default_factory=list)
    taken_us: list[float] = field(default_factory=list)

    def read_log(self) -> None:
        numbers = self.process.communicate()[0].split()[1:]
        self.starts_ns = [int(start) for start in numbers[::2]]
        self.taken_us = [int(taken) / 1000 for taken in numbers[1::2]]

    def tail_us(self, slots: Slots) -> float:
        spans = (slice(*(bisect.bisect(self.starts_ns, edge) for edge in slot)) for slot in slots)
        return percentile([taken for span in spans for taken in self.taken_us[span]], 99)


@contextmanager
def started(core: int, seconds: float) -> Iterator[Service]:
    command = jvm.command(HEAP, f"JettySessions {int(seconds * RATE)} 1500 {RATE}")
    with subprocess.Popen(["taskset", "-c", str(core), *command], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Service(core, process)
        finally:
            process.kill()


@contextmanager
def attached(service: Service) -> Iterator[None]:
    record = [str(jvm.TENURE), "record", str(service.process.pid), "-o", "-"]
    with subprocess.Popen(["taskset", "-c", str(service.core), *record], stdout=subprocess.DEVNULL) as viewer:
        try:
            yield
            if viewer.poll() is not None:
                raise SystemExit("the viewer could not stay attached to Jetty")
        finally:
            viewer.kill()


def send(services: list[Service], number: signal.Signals) -> None:
    for service in services:
        service.process.send_signal(number)


def take_turns(sides: list[list[Service]], seconds: float) -> list[Slots]:
    """When each side ran, less the edges, where caches are cold or a request is cut in two."""
    slots: list[Slots] = [[] for _ in sides]
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for side, ran in zip(sides, slots, strict=True):
            send(side, signal.SIGCONT)
            start = time.monotonic_ns()
            # Of random length, so that the agent's timer falls anywhere in a turn.
            time.sleep(random.uniform(0.05, 0.15))
            ran.append((start + 5_000_000, time.monotonic_ns() - 2_000_000))
            send(side, signal.SIGSTOP)
    return slots


def run(rounds: int) -> None:
    turns_seconds = BLOCK_SECONDS * sum(BLOCKS.values())
    seconds = WARM_UP_SECONDS + rounds * (1.03 * turns_seconds + ATTACH_SECONDS + SKIPPED_SECONDS)
    blocks: dict[str, list[list[list[Slots]]]] = {name: [[], []] for name in BLOCKS}
    with ExitStack() as stack:
        sides = [[stack.enter_context(started(core, seconds)) for core in CORES] for _ in range(2)]
        everyone = [*sides[0], *sides[1]]
        time.sleep(WARM_UP_SECONDS)
        send(everyone, signal.SIGSTOP)

        def watch(side: int, name: str) -> None:
            blocks[name][side] += [take_turns(sides, BLOCK_SECONDS) for _ in range(BLOCKS[name])]

        def run_alone(side: int, seconds: float) -> None:
            send(sides[side], signal.SIGCONT)
            time.sleep(seconds)
            send(sides[side], signal.SIGSTOP)

        for side in (0, 1) * rounds:
            watch(side, CONTROL)
            with ExitStack() as viewers:
                send(sides[side], signal.SIGCONT)
                for service in sides[side]:
                    viewers.enter_context(attached(service))
                run_alone(side, ATTACH_SECONDS)
                watch(side, EARLY)
                run_alone(side, SKIPPED_SECONDS)
                watch(side, LASTING)
        send(everyone, signal.SIGCONT)
        for service in everyone:
            service.read_log()

    def added(first: list[Slots], second: list[Slots], core: int) -> float:
        one, other = (side[core] for side in sides)
        ratios = one.tail_us(first[0]) / other.tail_us(first[1]), other.tail_us(second[1]) / one.tail_us(second[0])
        return statistics.geometric_mean(ratios) - 1

    base = statistics.median(sides[0][core].tail_us(block[0]) for block in blocks[CONTROL][0] for core in CORES)
    rows = [[f"Jetty at {RATE:,} requests a second", f"Added to a 99th percentile of {base:.0f} µs"]]
    for name, by_side in blocks.items():
        each = [added(first, second, core) for first, second in zip(*by_side, strict=True) for core in CORES]
        rows.append([name, mean_and_interval(each, "+.1%")])
    jvm.print_table(rows)
