"""Grading a continued reply as its source rollout was graded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import Grader, grade
from cotgraph.interface import option
from cotgraph.llm.replies import parse_text
from cotgraph.progress import note
from cotgraph.sampling.files import Row


@dataclass(frozen=True)
class Grading:
    """The right answer and the grader."""

    expected: str | None
    grader: Grader

    def outcome(self, whole_reply: str, truncated: bool) -> Row:
        reply = parse_text(whole_reply, truncated=truncated)
        rollout = Rollout(
            reasoning=reply.reasoning, response=reply.response, truncated=reply.truncated
        )
        [graded] = grade([rollout], self.expected, self.grader)
        return {"answer": graded.answer, "correct": graded.correct, "truncated": graded.truncated}

    def recorded(self) -> Row:
        name = getattr(self.grader, "__qualname__", type(self.grader).__qualname__)
        grader = self.grader if isinstance(self.grader, str) else f"function:{name}"
        return {"expected": self.expected, "grader": grader}

    def check(self, rollouts: Sequence[Rollout]) -> None:
        """Tell the user where the rollouts were graded otherwise than their resamples will be."""
        if self.expected is None:
            if any(rollout.correct is not None for rollout in rollouts):
                raise InputError(
                    "The rollouts are marked right or wrong, but nothing says which answer is "
                    f"right, so continuations could not be. Give {option('expected')}."
                )
            note(f"With no {option('expected')}, outcomes are neither right nor wrong.")
        bare = [replace(rollout, answer=None, correct=None) for rollout in rollouts]
        pairs = zip(rollouts, grade(bare, self.expected, self.grader), strict=True)
        if differing := sum(given.correct != own.correct for given, own in pairs):
            note(
                f"Warning: {differing:,} of {len(rollouts):,} rollouts are marked otherwise than "
                f"the {option('grader')} that will grade the continuations marks them."
            )
