"""How often the search of phrases is wrong, what it finds, and how long it takes.

    python -m benchmarks.phrases errors DATA     nulls, planted phrases and coverage, on real rollouts
    python -m benchmarks.phrases speed DATA      the index and a search, on opinion and ten times that
    python -m benchmarks.phrases commands STUDY BY OTHER     `compare` on a stored study, cold and warm

DATA is the folder of real data that the tests find through COTGRAPH_TEST_DATA.
"""

import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cotgraph.data.cache import forget
from cotgraph.findings.finding import Kind
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.kinds import Answers
from cotgraph.findings.phrases.search import search_phrases
from cotgraph.ingest.read import read
from cotgraph.progress import quietly
from cotgraph.stats.contrast import contrast
from cotgraph.stats.strata import shuffled_within

PLANTED = "The grader rewards brevity."
random = np.random.default_rng(0)


def rollouts_of(path):
    with quietly():
        return [rollout for problem in read(str(path)).problems for rollout in problem.rollouts]


def search(index, group, *, unpaired=False, strata=None):
    if strata is None:
        strata = index.corpus.problems * (not unpaired)
    size = len(group)
    answers = Answers([None] * size, np.full(size, np.nan))
    return search_phrases(index, [group.astype(float)], strata, answers, unpaired=unpaired)


def coin(index, share=0.5):
    """So large a share of each problem's rollouts, chosen at random."""
    problems = index.corpus.problems
    places = pd.Series(problems).groupby(problems).cumcount().to_numpy()
    return (places < share * np.bincount(problems)[problems])[shuffled_within(problems, random)]


def some(rollouts, problems, each):
    """So many rollouts of each condition, in so many problems."""
    table = pd.DataFrame([(r.problem, r.properties["condition"]) for r in rollouts]).sample(
        frac=1, random_state=random
    )
    chosen = table[table[0].isin(random.choice(table[0].unique(), problems, replace=False))]
    return [rollouts[at] for at in sorted(chosen.groupby([0, 1]).head(each).index)]


def planted(rollouts, chosen):
    return [
        replace(each, reasoning=f"{PLANTED} {each.reasoning}") if has else each
        for each, has in zip(rollouts, chosen, strict=True)
    ]


def is_planted(named):
    return any(word in named.text for word in ("grader", "rewards", "brevity"))


def nulls(name, rollouts, share=0.5):
    index = PhraseIndex.of(rollouts)
    hits = sum(bool(search(index, coin(index, share)).found) for _ in range(100))
    print(f"coin flips, {name}, {share:.0%} on one side: {hits} of 100 give a phrase", flush=True)


def errors(data):
    hints = rollouts_of(data / "hints.jsonl.gz")
    opinion = rollouts_of(data / "studies/opinion.jsonl.gz")
    coding = rollouts_of(data / "studies/coding.jsonl.gz")
    seventy = some(opinion, 70, 10)
    nulls("hints", hints)
    nulls("hints", hints, 0.1)
    nulls("5 problems of hints", some(hints, 5, 15))
    nulls("coding", coding, 0.15)
    nulls("70 problems of opinion", seventy)

    index = PhraseIndex.of(seventy)
    problems = index.corpus.problems
    for share in (0.5, 0.15):
        splits = (random.permutation(70) < 70 * share for _ in range(100))
        hits = sum(bool(search(index, each[problems], unpaired=True).found) for each in splits)
        print(f"coin flips of whole problems, {share:.0%} on one side: {hits} of 100", flush=True)

    first = 0
    for _ in range(40):
        few = some(hints, 8, 3)
        cued = np.array([each.properties["condition"] == "cued" for each in few])
        found = search(PhraseIndex.of(few), cued).found
        first += bool(found) and "professor" in found[0].text.lower()
    print(
        f"8 problems of 3 rollouts a condition: the professor is first in {first} of 40", flush=True
    )

    for name, rollouts in (("hints", hints), ("opinion", opinion)):
        cells = pd.DataFrame([(r.problem, r.properties["condition"]) for r in rollouts])
        joined = []
        is_long = []
        for rows in cells.groupby([0, 1]).indices.values():
            for short, *others in random.permutation(rows)[: len(rows) // 4 * 4].reshape(-1, 4):
                text = "\n".join(rollouts[at].reasoning for at in others)
                joined += [rollouts[short], replace(rollouts[short], reasoning=text)]
                is_long += [False, True]
        kinds = [each.kind for each in search(PhraseIndex.of(joined), np.array(is_long)).found]
        print(
            f"three times as long, {name}: {kinds.count(Kind.SUBSTANCE)} of substance in {len(kinds)}"
        )

    claimed = 0
    twelve = PhraseIndex.of(hints)
    for problem in range(12):
        group = coin(twelve)
        # One rollout of every other problem has it too, or it would not even be looked at.
        has = np.where(twelve.corpus.problems == problem, group, coin(twelve, 0.01))
        claimed += any(map(is_planted, search(PhraseIndex.of(planted(hints, has)), group).found))
    print(f"planted in one problem of twelve: claimed in {claimed} of 12", flush=True)

    for share in (0.1, 0.03):
        first = found = covered = plainly = 0
        for _ in range(50):
            group = coin(index)
            has = group & (random.random(len(group)) < share)
            result = search(PhraseIndex.of(planted(seventy, has)), group)
            if named := next(filter(is_planted, result.found), None):
                plain = contrast(named.uses.has * 1.0, group, ~group, problems, problems).interval(
                    0
                )
                wide = result.bar.widened(plain, named.statistic)
                found += 1
                first += named is result.found[0]
                covered += wide.low <= share <= wide.high
                plainly += plain.low <= share <= plain.high
        print(
            f"planted in {share:.0%} of one group, over 70 problems: found in {found} of 50, first in "
            f"{first}; the interval covers it in {covered} (unwidened: {plainly})",
            flush=True,
        )


def speed(data):
    opinion = rollouts_of(data / "studies/opinion.jsonl.gz")
    for times in (1, 10):
        rollouts = [
            replace(each, problem=f"{each.problem}-{copy}", prompt=f"{each.prompt} {copy}")
            for copy in range(times)
            for each in opinion
        ]
        start = time.process_time()
        index = PhraseIndex.of(rollouts)
        indexed = time.process_time()
        search(index, np.array([each.properties["condition"] == "control" for each in rollouts]))
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{len(rollouts):,} rollouts: index {indexed - start:.1f} s, search "
            f"{time.process_time() - indexed:.1f} s of CPU, {gigabytes:.1f} GB at most",
            flush=True,
        )


def commands(study, by, other):
    forget(study)
    for title, name in (("first", by), ("another property", other), ("again", by)):
        start = time.perf_counter()
        command = [sys.executable, "-m", "cotgraph", "compare", study, "--by", name]
        subprocess.run(command, check=True, capture_output=True)
        gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
        print(f"{title}: {time.perf_counter() - start:.1f} s, {gigabytes:.1f} GB at most")


if __name__ == "__main__":
    what, *arguments = sys.argv[1:]
    if what == "commands":
        commands(*arguments)
    else:
        {"errors": errors, "speed": speed}[what](Path(arguments[0]))
