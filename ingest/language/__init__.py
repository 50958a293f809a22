"""The only parser of numbers, options, negation and statements of an answer.

`parse(text)` says what a step means, and `answer_value(answer)` spells a rollout's answer as `parse`
spells values. Grading reads responses with the same `statements`, `phrases` and `values`.

    >>> parse("Uncle 1 has two older sons.").results
    (Quantity(value='2', unit='son'),)
    >>> parse("So the answer is not (B).").answer
    Answer(value='B', stance='denies')
    >>> parse("If it is 0.50, we are done.").mood
    'supposes'
"""

from cotgraph.ingest.language.meaning import Claim, Meaning, Mood, answer_value, clash, parse
from cotgraph.ingest.language.prompts import Prompts, poses_problem, same_problem
from cotgraph.ingest.language.quantities import Quantity
from cotgraph.ingest.language.statements import Answer, Stance

__all__ = [
    "Answer",
    "Claim",
    "Meaning",
    "Mood",
    "Prompts",
    "Quantity",
    "Stance",
    "answer_value",
    "clash",
    "parse",
    "poses_problem",
    "same_problem",
]
