"""Rerun the measurements behind docs/results.md, and keep what each one prints."""

import argparse
import subprocess
import sys
from pathlib import Path

RUNS = {
    "latency": "benchmarks.latency",
    "latency_full_hd": "benchmarks.latency --full-hd",
    "latency_learning": "benchmarks.latency --infra-red --learning --seconds 70",
    "frame_cost": "benchmarks.frame_cost",
    "footage": "benchmarks.footage",
    "training_speed": "benchmarks.training_speed",
    "basics": "benchmarks.basics",
    "sizes": "benchmarks.sizes",
    "newcomers": "benchmarks.newcomers",  # before the kills, which leave ports behind
    "faults": "benchmarks.faults",
    "real_time": "benchmarks.real_time",
    "real_rovers": "benchmarks.real_rovers --paper {out}/paper.onnx",
    "learning": "benchmarks.learning",
    "endurance": "benchmarks.endurance",
    "lecture": "goalie lecture --overwrite --out {out}/lecture",
    "experiment": "goalie experiment --overwrite --out {out}/experiment",
}


def run(name: str, out: Path) -> bool:
    print(f"\n== {name}", flush=True)
    command = [sys.executable, "-u", "-m", *(word.format(out=out) for word in RUNS[name].split())]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process,
        open(out / f"{name}.txt", "w") as log,
    ):
        for line in process.stdout:
            print(line, end="", flush=True)
            log.write(line)
    return process.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"(default: all of {', '.join(RUNS)})")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"), metavar="DIR")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RUNS):
        parser.error(f"there is no benchmark {min(unknown)}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    if failed := [name for name in arguments.names or RUNS if not run(name, arguments.out)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
