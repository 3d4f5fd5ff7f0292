"""Reads a GC log, which is the ground truth for runs without the agent."""

import re
from dataclasses import dataclass
from pathlib import Path

UNITS = {"B": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


@dataclass
class GcLog:
    young_collections: int = 0
    promoted_bytes: float = 0
    pause_seconds: float = 0


def flags(path: Path, release: int) -> list[str]:
    if release == 8:
        return [f"-Xloggc:{path}", "-XX:+PrintGCDetails"]
    return [f"-Xlog:gc,gc+heap=debug:file={path}::filecount=0"]


def size(text: str) -> float:
    return float(text[:-1]) * UNITS[text[-1]]


def read_generational(text: str) -> GcLog:
    log = GcLog(young_collections=len(re.findall(r"\[(?:DefNew|ParNew)|\[GC \([^)]*\) (?:--)?\[PSYoungGen", text)))
    young = r"\[(?:DefNew|ParNew|PSYoungGen): (\d+K)->(\d+K)\(\d+K\)(?:, [\d.]+ secs)?\] (\d+K)->(\d+K)"
    for match in re.finditer(young, text):
        young_before, young_after, heap_before, heap_after = map(size, match.groups())
        log.promoted_bytes += (heap_after - young_after) - (heap_before - young_before)
    return log


def read_g1(text: str) -> GcLog:
    """Survivors are printed in whole regions, so differences are summed with their sign and the rounding cancels."""
    log = GcLog()
    old: float | None = 0
    for event in re.split(r"\[(?=GC pause|GC cleanup|Full GC)", text)[1:]:
        sizes = re.search(r"Survivors: \S+->(\S+) Heap: \S+->([\d.]+[BKMG])", event)
        now = size(sizes[2]) - size(sizes[1]) if sizes else None
        log.young_collections += event.startswith("GC pause")
        if "(young)" in event.splitlines()[0] and old is not None and now is not None:
            log.promoted_bytes += now - old
        old = now
    log.promoted_bytes = max(0, log.promoted_bytes)
    return log


def read_unified_g1(text: str) -> GcLog:
    """The same, for JDK 9 and later."""
    log = GcLog()
    old: float | None = 0
    for event in re.split(r"Heap before GC", text)[1:]:
        after = re.search(r"Heap after GC.*?used (\d+K).*?survivors \((\d+K)\)", event, re.DOTALL)
        now = size(after[1]) - size(after[2]) if after else None
        young = re.search(r"Pause Young \((\w+)", event)
        log.young_collections += young is not None
        if young and young[1] != "Mixed" and old is not None and now is not None:
            log.promoted_bytes += now - old
        # A remark frees regions, and some releases print no sizes around it.
        old = None if "Pause Remark" in event else now
    log.promoted_bytes = max(0, log.promoted_bytes)
    log.pause_seconds = sum(map(float, re.findall(r"Pause .* ([\d.]+)ms", text))) / 1000
    return log


def read(path: Path) -> GcLog:
    text = path.read_text()
    if "Using G1" in text:
        return read_unified_g1(text)
    log = read_g1(text) if "garbage-first" in text else read_generational(text)
    log.pause_seconds = sum(
        map(float, re.findall(r", ([\d.]+) secs\]\s*(?:\[Times|\n   \[Parallel|\n   \[Eden)", text))
    )
    return log
