"""Times every learner and command on every shape of table, beside the fastest peer. Needs Linux.

    uv run benchmarks/sweep.py --quick --seed 7
    uv run benchmarks/sweep.py rules tree --shapes 100k classes --ways function --cap 5
    uv run benchmarks/sweep.py predict score --shapes 1m --ways cli

Each cell is one run after a warm-up, so start-up is timed once, on the first line. `function` and `estimator`
start from a pandas frame, and `cli` from a Parquet file. A peer's seconds are its fit alone, so it is set
beside the first two only. The commands work on the model that `rules` learns from the table, `import` on a
scikit-learn tree, and `related` and `induce` on the table's rows as the items of owners.
`exposure` and `duration` learn a rate and a time to an event, and `question` takes the rows as a log.
Memory is the peak above what the process held before. Polars may reuse what an earlier cell freed, and so
show less. Work that reaches the cap is not repeated through the other ways.
The processor time and memory of `compare` leave out its helper processes.
"""

import argparse
import multiprocessing
import signal
import subprocess
import tempfile
import timeit
import warnings
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import peers
from common import require_shared
from peers.python_tree import sklearn_cart
from shapes import QUICK_SHAPES, SHAPES, TARGET, mixed
from sweep_cell import Cost, measure, start_up
from sweep_jobs import CLUSTERS, COMMANDS, JOBS, NUMERIC_JOBS, Inputs

import plainly

WAYS = ("function", "estimator", "cli")
CAP, QUICK_CAP, WARM_UP_ROWS = 10, 3, 300
SLOW = 0.5  # seconds; with --quick, such work is repeated through the other ways only on the small table
PEER_START_UP = 2  # seconds that a peer gets to start and read its files
WEKA_TICK = 0.01  # Weka prints hundredths of a second
WEKA_CLUSTERERS = {"kmeans": "SimpleKMeans", "em": "EM"}
# --quick runs only the first of each job's peers.
RIVALS = {
    "rules": ("sklearn-CART", "C5.0-rules", "JRip"),
    "tree": ("sklearn-CART", "C5.0-tree", "YDF-CART"),
    "exceptions": ("sklearn-CART", "C5.0-rules", "JRip"),
    "scorecard": ("sklearn-CART", "EBM"),
    "c45": ("sklearn-CART", "C5.0-tree", "J48"),
    "id3": ("sklearn-CART",),
    "part": ("PART",),
    "ripper": ("JRip",),
    "oner": ("OneR",),
    "table": ("DecisionTable",),
    "rectangles": ("NNge",),
    "model-tree": ("M5P", "Cubist"),
    "model-rules": ("M5Rules", "Cubist"),
    "predict": ("sklearn-predict",),
} | {job: (peer,) for job, peer in WEKA_CLUSTERERS.items()}


class Cell(NamedTuple):
    job: str
    way: str
    table: str
    seconds: float
    capped: bool
    peer: tuple[float, str] | None


class Bench:
    """One table, and its files."""

    def __init__(self, shape: str, table: pd.DataFrame, root: Path) -> None:
        self.shape, self.inputs, self.folder = shape, Inputs(table), root / shape
        self.folder.mkdir()
        self.inputs.write(self.folder)
        self.peer_seconds: dict[tuple[str, bool], float] = {}

    def __str__(self) -> str:
        rows, columns = self.inputs.frame.shape
        return f"{self.shape}, {rows:,} by {columns - 1:,}"

    def time(self, peer: str, job: str, cap: float) -> float:
        """A peer that has finished on this table is not run again."""
        if (key := (peer, job in NUMERIC_JOBS)) not in self.peer_seconds:
            self.peer_seconds[key] = self._run(peer, job, cap)
        return self.peer_seconds[key]

    def _run(self, peer: str, job: str, cap: float) -> float:
        if peer == "sklearn-predict":
            return min(timeit.repeat(lambda: self.inputs.tree.predict(self.inputs.numbers), number=1))
        clusters = peer in WEKA_CLUSTERERS.values()
        table = self.inputs.table_for(job).drop(columns=[TARGET] * clusters)
        table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
        if peer == "sklearn-CART":
            return sklearn_cart(table, table[:100])[0]
        kind = "unlabelled" if clusters else "numeric" if peer in peers.NUMERIC_FITS else "labelled"
        if not (folder := self.folder / kind).exists():
            folder.mkdir()
            peers.write_split(table, table[:100], folder)
        if clusters:
            return peers.weka_clusters([peer], CLUSTERS, folder, cap)[peer].seconds
        return (peers.FITS | peers.NUMERIC_FITS)[peer](folder, cap).seconds or WEKA_TICK


def serve(pipe: Connection) -> None:
    with suppress(EOFError):
        while True:
            pipe.send(measure(*pipe.recv()))


class Worker:
    """A process that is started again whenever it has ended."""

    def __init__(self, warm_up: Bench, cap: float) -> None:
        self.warm_up, self.cap = warm_up, cap
        self.over = f"over {cap:g} s"
        self._process: multiprocessing.process.BaseProcess | None = None

    def measure(self, job: str, way: str, bench: Bench) -> Cost | str:
        if self._process is None or not self._process.is_alive():
            self._pipe, theirs = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("spawn").Process(
                target=serve, args=[theirs], daemon=True
            )
            self._process.start()
            theirs.close()
        self._pipe.send((job, way, bench.folder, self.warm_up.folder, self.cap))
        try:
            cost: Cost | str = self._pipe.recv()
        except EOFError:
            self._process.join()
            status = self._process.exitcode
            return self.over if status == -signal.SIGPROF else f"failed with status {status}"
        return cost


def fastest(rivals: list[str], job: str, bench: Bench, cap: float) -> tuple[tuple[float, str] | None, str]:
    """The fastest peer that finished, and a note on those that did not."""
    finished, notes = [], []
    for peer in rivals:
        try:
            finished.append((bench.time(peer, job, cap), peer))
            cap = min(cap, PEER_START_UP + finished[-1][0])
        except subprocess.TimeoutExpired:
            notes.append(f"{peer} stopped after {cap:.1f} s")
        except (subprocess.CalledProcessError, FileNotFoundError, IndexError):
            notes.append(f"{peer} failed or is not installed")
    return min(finished, default=None), "; ".join(notes)


def cells(job: str, bench: Bench, worker: Worker, args: argparse.Namespace) -> Iterator[Cell]:
    """Prints each as it goes."""
    rivals = [peer for peer in RIVALS.get(job, ()) if peer in args.peers][: 1 if args.quick else None]
    best, note = None, ""
    for way in (way for way in args.ways if way != "estimator" or job not in COMMANDS):
        cost = worker.measure(job, way, bench)
        seconds = worker.cap if isinstance(cost, str) else cost.wall
        if rivals and way != "cli":
            # With --quick, a peer is stopped once it has lost.
            best, note = fastest(rivals, job, bench, PEER_START_UP + (seconds if args.quick else worker.cap))
            rivals = []
        peer = None if way == "cli" else best
        beside = f"{peer[1]} {peer[0]:.3f} s" if peer else note * (way != "cli")
        beside += (
            f"; ours takes {seconds / peer[0]:.2f} times that" if peer and isinstance(cost, Cost) else ""
        )
        figures = cost if isinstance(cost, str) else "{:8.3f}{:8.3f}{:7.0f}".format(*cost)
        print(f"{job:12}{bench.shape:11}{way:10}{figures:>23}  {beside}", flush=True)
        if isinstance(cost, Cost) or cost == worker.over:
            yield Cell(job, way, str(bench), seconds, cost == worker.over, peer)
        if cost == worker.over or (args.quick and seconds > SLOW and bench.shape != "small"):
            return


def print_worst(measured: list[Cell]) -> None:
    """Each job and table counts once, by its slower interface."""
    slowest = {(cell.job, cell.table): cell for cell in sorted(measured, key=lambda cell: cell.seconds)}
    alone = [cell for cell in slowest.values() if cell.job not in RIVALS]
    print("\nThe slowest with no peer:")
    for cell in sorted(alone, key=lambda cell: -cell.seconds)[:10]:
        print(f"  {cell.job} ({cell.way}) on {cell.table}: {'over ' * cell.capped}{cell.seconds:.2f} s")
    ranked = sorted(
        ((cell.seconds / cell.peer[0], cell) for cell in measured if cell.peer), key=lambda pair: pair[0]
    )
    worst = {(cell.job, cell.table): (ratio, cell) for ratio, cell in ranked}
    print("\n| work | table | plainly, seconds | peer | its seconds | ratio |\n|---|---|---|---|---|---|")
    for ratio, cell in sorted(worst.values(), key=lambda pair: -pair[0])[:10]:
        over, (seconds, peer) = "over " * cell.capped, cell.peer
        ours = f"`{cell.job}`, {cell.way} | {cell.table} | {over}{cell.seconds:.3f}"
        print(f"| {ours} | {peer} | {seconds:.4f} | {over}{ratio:.1f} |")


def main() -> None:
    known_peers = sorted({peer for rivals in RIVALS.values() for peer in rivals})
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"all by default: {', '.join(JOBS)}")
    parser.add_argument("--quick", action="store_true", help="small tables, and one peer for each job")
    parser.add_argument("--seed", type=int, default=0, help="another gives fresh tables")
    parser.add_argument("--shapes", nargs="+", choices=list(SHAPES | QUICK_SHAPES))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--peers", nargs="*", choices=known_peers, default=known_peers)
    parser.add_argument(
        "--cap", type=float, help=f"processor seconds for a cell: {CAP}, or {QUICK_CAP} if quick"
    )
    args = parser.parse_args()
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"no job named {unknown.pop()}; choose from {', '.join(JOBS)}")
    require_shared()
    warnings.simplefilter("ignore", plainly.PlainlyWarning)
    shapes = QUICK_SHAPES if args.quick else SHAPES
    makers = SHAPES | QUICK_SHAPES | shapes
    with tempfile.TemporaryDirectory() as root:
        warm_up = Bench("warm-up", mixed(WARM_UP_ROWS, args.seed).iloc[:, 10:], Path(root))
        worker = Worker(warm_up, args.cap or (QUICK_CAP if args.quick else CAP))
        print(f"A whole `learn` command on {WARM_UP_ROWS} rows takes {start_up(warm_up.folder):.2f} s.")
        print(f"{'':33}{'wall s':>8}{'CPU s':>8}{'MB':>7}  fastest peer", flush=True)
        benches = (Bench(shape, makers[shape](args.seed), Path(root)) for shape in args.shapes or shapes)
        jobs = args.jobs or JOBS
        print_worst([cell for bench in benches for job in jobs for cell in cells(job, bench, worker, args)])


if __name__ == "__main__":
    main()
