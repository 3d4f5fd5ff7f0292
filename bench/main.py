"""The entry of `./dev bench`. Run it while nothing else uses the machine."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import cpu_share
import jvm
import latency
import overhead
import pauses
import validate
import viewer_speed


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Prints the tables of docs/performance.md and docs/prediction.md."
    )
    parser.add_argument(
        "--async-profiler",
        type=Path,
        default=os.environ.get("ASYNC_PROFILER"),
        metavar="LIBRARY",
        help="libasyncProfiler.so, to measure beside",
    )
    parser.add_argument("--rounds", type=int, default=5, help="runs of each variant, at least 2")
    parser.add_argument("--details", action="store_true", help="list every case of `predict`")
    parts: dict[str, Callable[[argparse.Namespace], None]] = {
        "sample": lambda given: overhead.cost_per_sample(given.async_profiler, given.rounds),
        "start": lambda given: overhead.start_up(given.async_profiler, given.rounds),
        "pause": lambda given: pauses.run(given.rounds),
        "attach": lambda given: overhead.attach(given.rounds),
        "detach": lambda given: overhead.after_detach(given.rounds),
        "viewer": lambda _: viewer_speed.run(),
        "programs": lambda given: overhead.real_programs(given.async_profiler, given.rounds),
        "cpu": lambda _: cpu_share.run(),
        "latency": lambda given: latency.run(given.rounds),
        "predict": lambda given: validate.run(given.details),
    }
    parser.add_argument("parts", nargs="*", choices=[*parts, "all"], help="by default sample, start, pause and attach")
    given = parser.parse_args()
    if given.async_profiler:
        given.async_profiler = given.async_profiler.resolve(strict=True)
    jvm.SCRATCH.mkdir(exist_ok=True)
    for name in parts if "all" in given.parts else given.parts or ["sample", "start", "pause", "attach"]:
        parts[name](given)


if __name__ == "__main__":
    main()
