"""Whether the passages behind a finding say what it quotes.

    python -m benchmarks.quotations florist cousins-1.jsonl --sample sample.txt --judge MODEL

Each source is a stored graph, or a file to ingest. Of the first three findings of `why` and of
`compare --by model`, those that quote get 15 passages drawn at random. `--sample` writes them out
for a reader, and `--judge` scores them with an entailment model that is not the product's.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

import cotgraph
from cotgraph import levels
from cotgraph.findings.finding import Finding
from cotgraph.progress import quietly
from cotgraph.text import plain_text

_FINDINGS, _PASSAGES = 3, 15


class Sample(NamedTuple):
    source: str
    finding: Finding
    passages: list[tuple[str, str, str]]
    """Each with the text before it and after it."""


def opened(workspace: cotgraph.Workspace, source: str) -> cotgraph.Graph:
    if not Path(source).is_file():
        return workspace.graph(source)
    return workspace.ingest(source, Path(source).name.partition(".")[0], replace=True)


def samples(graph: cotgraph.Graph, random: np.random.Generator) -> list[Sample]:
    tables = {"why": graph.why()}
    if graph.traces().rollouts["model"].nunique() > 1:
        tables["compare"] = graph.compare("model")
    found = []
    for command, table in tables.items():
        for finding in table.leading[:_FINDINGS]:
            if finding.feature.level in (levels.IDEA, levels.CLUSTER):
                evidence = graph.evidence(finding)[["before", "text", "after"]]
                rows = random.permutation(len(evidence))[:_PASSAGES]
                passages = [tuple(row) for row in evidence.iloc[rows].to_numpy()]
                found.append(Sample(f"{graph.name}, {command}", finding, passages))
    return found


def for_reader(found: list[Sample]) -> str:
    lines = [
        "For each passage: does the marked step, read with its sentence and the text around it,",
        "say what is quoted? Other words for the same thing count.",
    ]
    for number, sample in enumerate(found, 1):
        lines += ["", f'{number}. ({sample.source}) QUOTED: "{sample.finding.feature.text}"']
        for at, (before, text, after) in enumerate(sample.passages, 1):
            passage = f"…{before[-160:]}[[{text}]]{after[:120]}…"
            lines.append(f"  {number}.{at} {' '.join(passage.split())}")
    return "\n".join(lines) + "\n"


def score(found: list[Sample], model: str, count: int) -> None:
    from transformers import pipeline

    judge = pipeline("text-classification", model=model)
    verdicts: list[bool] = []
    for sample in found:
        quoted = sample.finding.feature.text
        pairs = [
            {"text": plain_text(before[-160:] + text), "text_pair": quoted}
            for before, text, _ in sample.passages[:count]
        ]
        own = [each["label"].lower() == "entailment" for each in judge(pairs, batch_size=8)]
        verdicts += own
        print(f"{sum(own):2} of {len(own):2}  {sample.source}: {quoted}", flush=True)
    print(f"{sum(verdicts)} of {len(verdicts)} passages, by {model}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--sample", type=Path, help="Write the passages here, with no scores.")
    parser.add_argument("--judge", help="Such as facebook/bart-large-mnli.")
    parser.add_argument("--judged", type=int, default=_PASSAGES, help="Passages of each finding.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    found = []
    with cotgraph.connect() as workspace:
        for source in arguments.sources:
            with quietly():
                own = samples(opened(workspace, source), random)
            for sample in own:
                feature = sample.finding.feature
                print(
                    f"{sample.source}: {feature.level.name} {feature.text!r}",
                    feature.agreement,
                    flush=True,
                )
            found += own
    if arguments.sample:
        arguments.sample.write_text(for_reader(found), "utf-8")
    if arguments.judge:
        score(found, arguments.judge, arguments.judged)


if __name__ == "__main__":
    main()
