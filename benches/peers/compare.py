#!/usr/bin/env python3
"""Time graphnets beside the fastest of the six peers of peers.py, and print a table.

    compare.py [WORKLOAD ...] [--shapes] [--mode train infer] [--rounds N]

Every peer runs once. The two fastest then alternate with graphnets, and each figure is the
median over those rounds. docs/performance.md says what to install.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PEERS = [sys.executable, str(HERE / "peers.py")]
Result = dict[str, Any]


def run(command: list[str]) -> list[Result]:
    done = subprocess.run(command, cwd=HERE.parent.parent, stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def build(device: str) -> str:
    command = ["cargo", "bench", "--bench", "step", "--no-run", "--message-format", "json"]
    messages = run(command + (["--features", "wgpu"] if device == "gpu" else []))
    return next(x["executable"] for x in messages if x.get("target", {}).get("name") == "step")


def check_first_loss(bench: list[str], workload: str, expected: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        weights = str(Path(folder) / "weights.safetensors")
        run([*PEERS, workload, "--export", weights])
        found = run([*bench, workload, "--weights", weights, "--seconds", "0"])[0]["first_loss"]
    print(f"first_loss: graphnets {found}, peer {expected}", file=sys.stderr)
    if abs(found - expected) > 1e-4 * (1 + abs(expected)):
        sys.exit("the two do not compute the same model")


def compare(
    bench: list[str], script: list[str], peers: list[Result], rounds: int
) -> tuple[str, float, float]:
    """The best peer, its milliseconds, and ours. With no rounds, the peers' first runs count."""
    peers = sorted(peers, key=lambda x: x["median_ms"])
    task = [peers[0]["workload"], "--mode", peers[0]["mode"]]
    check_first_loss(bench, task[0], peers[0]["first_loss"])
    finalists = [result["peer"] for result in peers[:2]]
    results: list[Result] = []
    for _ in range(max(rounds, 1)):
        results += [x | {"peer": "graphnets"} for x in run([*bench, *task])]
        results += run([*script, *task, "--peer", *finalists]) if rounds else peers
    for result in peers + results:
        print(json.dumps(result), file=sys.stderr)

    def median(name: str) -> float:
        return statistics.median(x["median_ms"] for x in results if x["peer"] == name)

    best = min(finalists, key=median)
    return best, median(best), median("graphnets")


def print_memory(bench: list[str], training: dict[str, list[Result]]) -> None:
    """Each program's peak in MB, less its own peak on `agent`."""

    def ours(name: str, *options: str) -> int:
        return int(run([*bench, name, *options])[0]["peak_rss_mb"])

    runtime = {x["peer"]: x["peak_rss_mb"] for x in training["agent"]}
    print("\n| Workload | Leanest peer | Keeping activations | Recomputing them |")
    print("|---|--:|--:|--:|")
    for name in ("mesh", "large"):
        leanest = min(x["peak_rss_mb"] - runtime[x["peer"]] for x in training[name])
        kept, lean = (ours(name, "--recompute", x) - ours("agent") for x in ("false", "true"))
        print(f"| {name} | {leanest} | {kept} | {lean} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="names or JSON objects (default: all six)")
    parser.add_argument("--shapes", action="store_true", help="default to those of shapes.json")
    parser.add_argument("--mode", nargs="+", choices=("train", "infer"), default=["train", "infer"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--bench", metavar="FILE", help="our benchmark, if it is built already")
    parser.add_argument("--peer", nargs="+", help="only these (default: all six)")
    args = parser.parse_args()
    named, shapes = (json.loads((HERE / f"{x}.json").read_text()) for x in ("workloads", "shapes"))
    bench = [args.bench or build(args.device), "--device", args.device]
    script = [*PEERS, "--device", "cuda" if args.device == "gpu" else "cpu"]
    device = run([*bench, "agent", "--seconds", "0"])[0]["device"]
    if "in software" in device:
        sys.exit(f"{device} is no GPU, so its times would mislead")
    print(f"graphnets runs on: {device}\n")
    chosen = ["--peer", *args.peer] if args.peer else []
    training: dict[str, list[Result]] = {}

    print("| Workload | Mode | Best peer | Peer, ms | graphnets, ms | Ratio |")
    print("|---|---|---|--:|--:|--:|")
    for mode in args.mode:
        ratios = []
        for name in args.workloads or (shapes if args.shapes else named):
            workload = json.dumps(shapes[name]) if name in shapes else name
            peers = run([*script, workload, "--mode", mode, *chosen])
            training |= {name: peers} if mode == "train" else {}
            peer, theirs, ours = compare(bench, script, peers, args.rounds)
            ratios.append(theirs / ours)
            cells = [name, mode, peer, f"{theirs:.4g}", f"{ours:.4g}", f"{ratios[-1]:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
        print(f"| geometric mean | {mode} | | | | {statistics.geometric_mean(ratios):.2f} |")
    if args.device == "cpu" and training.keys() >= {"agent", "mesh", "large"}:
        print_memory(bench, training)


if __name__ == "__main__":
    main()
