"""Compares variants of a run. They are interleaved, so that the machine's drift falls on all alike."""

import random
import statistics
from collections.abc import Callable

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


def percentile(values: list[float], rank: int) -> float:
    return statistics.quantiles(values, n=100)[rank - 1]
