#!/usr/bin/env python3
"""Time `graphnets inspect` beside pandas on synthetic tables of edges, and print a table.

    loading.py [--edges N ...] [--rounds N] [--binary FILE]

pandas reads the table and maps its ids to row numbers, with each of its two engines; its
start-up is not counted. For graphnets the whole process counts, which also finds loops, parallel
edges and the types of the columns. Each figure is the median over rounds that alternate.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Literal

KINDS = ("numbers", "names", "numbers, weights", "names, nodes.csv")
ENGINES: tuple[Literal["c", "pyarrow"], ...] = ("c", "pyarrow")


def write_tables(folder: Path, kind: str, edges: int) -> None:
    """Random edges among a tenth as many nodes."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    ids = pd.Series(rng.permutation(edges // 10))
    ids = "user_" + ids.astype(str) if "names" in kind else ids
    source, target = (ids.to_numpy()[rng.integers(len(ids), size=edges)] for _ in range(2))
    table = pd.DataFrame({"source": source, "target": target})
    if "weights" in kind:
        table["weight"] = rng.random(edges).round(6)
    table.to_csv(folder / "edges.csv", index=False)
    if "nodes" in kind:
        pd.DataFrame({"id": ids}).to_csv(folder / "nodes.csv", index=False)
    os.sync()  # Or the disk would be written while the first rounds are timed.


def time_pandas(folder: Path, engine: Literal["c", "pyarrow"]) -> tuple[float, int]:
    """The seconds, and the number of nodes."""
    import pandas as pd

    start = time.perf_counter()
    table = pd.read_csv(folder / "edges.csv", engine=engine)
    ends = [table["source"], table["target"]]
    if (folder / "nodes.csv").exists():
        ends.insert(0, pd.read_csv(folder / "nodes.csv", engine=engine)["id"])
    _, ids = pd.factorize(pd.concat(ends, ignore_index=True))
    return time.perf_counter() - start, len(ids)


def time_graphnets(binary: str, folder: Path) -> tuple[float, int, float]:
    """The seconds, the number of nodes, and the peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([binary, "inspect", folder, "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        nodes = json.load(process.stdout)["nodes"]
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, nodes, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--binary", default="target/release/graphnets")
    args = parser.parse_args()
    print("| Ids | Edges | graphnets, s | MB | pandas, s | Ratio | With pyarrow, s | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    # A child's peak memory starts at its parent's, so this process imports no pandas.
    worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    for kind, edges in ((kind, edges) for kind in KINDS for edges in args.edges):
        with tempfile.TemporaryDirectory() as name:
            worker.submit(write_tables, Path(name), kind, edges).result()
            ours, theirs = [], []
            for _ in range(args.rounds):
                seconds, nodes, megabytes = time_graphnets(args.binary, Path(name))
                runs = [worker.submit(time_pandas, Path(name), x).result() for x in ENGINES]
                assert all(count == nodes for _, count in runs), "the two find different nodes"
                ours.append(seconds)
                theirs.append([seconds for seconds, _ in runs])
        own = statistics.median(ours)
        cells = [kind, f"{edges:,}", f"{own:.2f}", f"{megabytes:.0f}"]
        for peer in map(statistics.median, zip(*theirs, strict=True)):
            cells += [f"{peer:.2f}", f"{peer / own:.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
