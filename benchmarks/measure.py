"""Wall time and peak memory of one command, from its start to its exit."""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.gigabytes:6.2f} GB"


def measure(*command: object, exit_codes: tuple[int, ...] = (0,)) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process, peak = psutil.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=log), 0
        cpu = 0.0
        while process.poll() is None:  # the kernel's own peak would include this process's memory
            peak = max(peak, process.memory_info().rss)
            cpu = max(cpu, sum(process.cpu_times()[:2]))
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        if process.returncode not in exit_codes:
            log.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{log.read()}")
    return Cost(seconds, peak / 1e9, cpu)


def restock(*arguments: object, exit_codes: tuple[int, ...] = (0,)) -> Cost:
    return measure(sys.executable, "-m", "restock", *arguments, exit_codes=exit_codes)
