"""The jobs of sweep.py through each interface, and the files that they work on."""

import pickle
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from shapes import TARGET, as_log, as_related, with_follow_up, with_numeric_target

import plainly
from plainly.learners import LEARNERS
from plainly.learners.clustering import CLUSTERERS

DATA, NUMERIC, MODEL, J48 = "frame.parquet", "numeric.parquet", "rules.plainly", "j48.txt"
FOLLOWED, LOG = "followed.parquet", "orders.parquet"
RELATED_TARGET, QUESTION = f"owners.{TARGET}", "no orders in the next 90 days"
CLUSTERS, IMPORTED_DEPTH = 5, 30
NUMERIC_JOBS = [name for name, learner in LEARNERS.items() if not learner.predicts_classes]


class Inputs:
    """One table in each form that a job takes."""

    def __init__(self, frame: pd.DataFrame) -> None:
        from sklearn.tree import DecisionTreeClassifier

        self.frame, self.numeric = frame, with_numeric_target(frame)
        self.related, self.world = as_related(frame), as_related(frame, yes_or_no=True)
        self.followed, self.log = with_follow_up(frame), as_log(frame)
        self.model_text = str(plainly.learn(frame, TARGET))
        self.numbers = frame.select_dtypes("number")
        self.tree = DecisionTreeClassifier(max_depth=IMPORTED_DEPTH, random_state=0)
        self.tree.fit(self.numbers[:100_000], frame[TARGET][:100_000])

    def table_for(self, job: str) -> pd.DataFrame:
        return self.numeric if job in NUMERIC_JOBS else self.frame

    def write(self, folder: Path) -> None:
        (folder / "inputs.pickle").write_bytes(pickle.dumps(self))  # Parquet would not keep Python strings
        self.frame.to_parquet(folder / DATA)
        self.numeric.to_parquet(folder / NUMERIC)
        self.followed.to_parquet(folder / FOLLOWED)
        self.log.to_parquet(folder / LOG)
        (folder / MODEL).write_text(self.model_text)
        (folder / J48).write_text(_as_j48(self.tree))
        for name, tables in (("related", self.related), ("world", self.world)):
            (folder / name).mkdir()
            for table, frame in tables.items():
                frame.to_parquet(folder / name / f"{table}.parquet")


def _as_j48(fitted: Any) -> str:
    tree = fitted.tree_

    def below(node: int, indent: str) -> str:
        if tree.children_left[node] < 0:
            return f": {fitted.classes_[tree.value[node].argmax()]} ({tree.n_node_samples[node]}.0)"
        name, cut = fitted.feature_names_in_[tree.feature[node]], min(tree.threshold[node], 99)
        sides = (("<=", tree.children_left[node]), (">", tree.children_right[node]))
        return "".join(f"\n{indent}{name} {sign} {cut:f}{below(to, indent + '|   ')}" for sign, to in sides)

    sizes = f"Number of Leaves  : \t{tree.n_leaves}\n\nSize of the tree : \t{tree.node_count}\n"
    return f"J48 pruned tree\n------------------\n{below(0, '')}\n\n{sizes}"


# Each command line, and the same work in Python. Learning is timed without the test on unseen rows.
COMMANDS: dict[str, tuple[str, Callable[[Inputs], object]]] = {
    "inspect": (f"inspect {DATA}", lambda on: str(plainly.inspect(on.frame))),
    "bins": (f"inspect {FOLLOWED} --target {TARGET} --bins", lambda on: plainly.bins(on.followed, TARGET)),
    "compare": (
        f"compare {DATA} --learner rules --learner c45 --folds 2",
        lambda on: plainly.compare(on.frame, learners=["rules", "c45"], folds=2),
    ),
    "predict": (f"predict {MODEL} {DATA}", lambda on: on.model.predict(on.frame)),
    "score": (f"score {MODEL} {DATA}", lambda on: plainly.score(on.model, on.frame)),
    "monitor": (f"monitor {MODEL} {DATA}", lambda on: plainly.monitor(on.model, on.frame)),
    "explain": (f"explain {MODEL} {DATA} --row 1", lambda on: plainly.explain(on.model, on.frame, 1)),
    "report": (f"report {MODEL} {DATA} -o report.html", lambda on: plainly.report(on.model, on.frame)),
    "plot": (f"plot {MODEL} {DATA} -o plot.svg", lambda on: plainly.plot(on.model, on.frame)),
    "convert": (f"convert {MODEL} --to ruleset", lambda on: plainly.convert(on.model, "ruleset")),
    "simplify": (f"simplify {MODEL}", lambda on: plainly.simplify(on.model)),
    "diff": (f"diff {MODEL} {MODEL}", lambda on: plainly.diff(on.model, on.model)),
    "export": (f"export {MODEL} --to sql", lambda on: plainly.export(on.model, "sql")),
    "import": (f"import {J48} --data {DATA}", lambda on: plainly.import_model(on.tree, on.frame, TARGET)),
    "associate": (f"associate {DATA}", lambda on: plainly.associate(on.frame)),
    "subgroups": (f"associate {DATA} --target {TARGET}", lambda on: plainly.associate(on.frame, TARGET)),
    "related": (
        f"learn related --target {RELATED_TARGET} --no-evaluate",
        lambda on: plainly.learn(on.related, RELATED_TARGET),
    ),
    "refit": (
        f"learn {DATA} --start {MODEL} --refit --no-evaluate",
        lambda on: plainly.learn(on.frame, TARGET, start=on.model, refit=True),
    ),
    "exposure": (
        f"learn {FOLLOWED} --target {TARGET} --exposure days --no-evaluate",
        lambda on: plainly.learn(on.followed, TARGET, exposure="days"),
    ),
    "duration": (
        f"learn {FOLLOWED} --target {TARGET} --duration days --no-evaluate",
        lambda on: plainly.learn(on.followed, TARGET, duration="days"),
    ),
    "question": (
        f"learn {LOG} --each owner_id --time day --target '{QUESTION}' --no-evaluate",
        lambda on: plainly.learn({"orders": on.log}, QUESTION, each="owner_id", time="day"),
    ),
    "induce": (
        f"induce world --target {RELATED_TARGET} --no-evaluate",
        lambda on: plainly.induce(on.world, RELATED_TARGET),
    ),
}
JOBS = (*LEARNERS, *CLUSTERERS, *COMMANDS)


def arguments(job: str) -> list[str]:
    if job in COMMANDS:
        return shlex.split(COMMANDS[job][0])
    if job in CLUSTERERS:
        return ["cluster", DATA, "--learner", job, "--k", str(CLUSTERS), "--ignore", TARGET]
    return ["learn", NUMERIC if job in NUMERIC_JOBS else DATA, "--learner", job, "--no-evaluate"]


def function(job: str, inputs: Inputs) -> object:
    if job in COMMANDS:
        return COMMANDS[job][1](inputs)
    if job in CLUSTERERS:
        return plainly.cluster(inputs.frame, learner=job, k=CLUSTERS, ignore=[TARGET])
    return plainly.learn(inputs.table_for(job), TARGET, learner=job)


def estimator(job: str, inputs: Inputs) -> object:
    from plainly import estimators

    family = estimators.PlainlyRegressor if job in NUMERIC_JOBS else estimators.PlainlyClassifier
    family, options = (estimators.PlainlyClusterer, {"k": CLUSTERS}) if job in CLUSTERERS else (family, {})
    (chosen,) = (each for each in family.__subclasses__() if each._learner == job)
    table = inputs.table_for(job)
    return chosen(**options).fit(table.drop(columns=TARGET), table[TARGET])
