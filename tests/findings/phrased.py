"""Made-up studies with texts, whose words are as uneven and as bursty as a language's."""

from dataclasses import replace
from itertools import product

import numpy as np

from cotgraph.data.records import Rollout
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.study.compare import compare_study
from cotgraph.findings.study.phrases import Texts
from cotgraph.levels import PHRASE
from tests.made_up import traces_of

WORDS = np.array(
    ["".join(each) for each in product("bdfgkmpz", "aiou", "lnrv", ["ak", "om", "ux"])]
)
HAN = np.array([chr(0x6C00 + at) for at in range(len(WORDS))])


def prose(random, topic, sentences=8, words=WORDS, space=" ", stop=". "):
    chances = 1 / np.arange(1, len(words) + 1)
    chances[topic] += 0.15
    chances[random.integers(len(words))] += 0.3
    drawn = random.choice(words, (sentences, 7), p=chances / chances.sum())
    return "".join(space.join(each) + stop for each in drawn)


def rollouts_of(random, problems, each, **language):
    """`each` rollouts for each problem and for each side, which is in the property `cued`."""
    rollouts = []
    for problem in range(problems):
        topic = random.integers(len(WORDS), size=6)
        rollouts += [
            Rollout(
                reasoning=prose(random, topic, **language),
                response="Done.",
                prompt=f"Question {problem}.",
                problem=f"p{problem}",
                properties={"cued": at < each},
            )
            for at in range(2 * each)
        ]
    return rollouts


def cued(rollouts):
    return np.array([each.properties["cued"] for each in rollouts])


def saying(rollouts, chosen, sentence, part="reasoning"):
    return [
        replace(each, **{part: sentence + getattr(each, part)}) if has else each
        for each, has in zip(rollouts, chosen, strict=True)
    ]


def study_of(rollouts):
    """The traces and the texts, as a stored study gives them."""
    rows = [each.flat() for each in rollouts]
    names = ["problem", "prompt", "answer", "correct", *rollouts[0].properties]
    columns = {name: [row[name] for row in rows] for name in names}
    traces = traces_of([[0, 1]] * len(rows), graph=columns["problem"], **columns)
    return traces, Texts(PhraseIndex.of(rollouts), traces)


def phrases(rollouts, by="cued", where=None, **options):
    traces, texts = study_of(rollouts)
    findings = compare_study(
        traces.only(where), by, pool=False, within=None, texts=texts, **options
    )
    return [each for each in findings if each.feature.level is PHRASE]


def leading(findings):
    return [each for each in findings if each.leads]
