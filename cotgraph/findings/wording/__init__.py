"""The words of findings. The terminal, the dashboard and the report all show these."""

from collections.abc import Callable

from cotgraph.findings.finding import Finding, Question
from cotgraph.findings.wording import causes, changes, claims, ideas, terms
from cotgraph.findings.wording.terms import Words

__all__ = ["Words", "words"]

_CLAIMS: dict[Question, Callable[[Finding], Words]] = {
    Question.COMPARE: claims.difference,
    Question.CHANGE: changes.change,
    Question.WHY: claims.association,
    Question.FORK: claims.fork,
    Question.CHANGES_OF_MIND: claims.changes_of_mind,
    Question.LATE_TURN: claims.late_turn,
    Question.CAUSE: causes.cause,
    Question.PIVOT: causes.pivot,
    Question.ROUTE: ideas.route,
    Question.ROUTE_STEP: ideas.route_step,
}


def words(finding: Finding) -> Words:
    """The claim with its plain counts, the example, and then the statistics and the remarks."""
    own = _CLAIMS[finding.question](finding)
    meanwhile = finding.along if finding.question is Question.CHANGE else ()
    return Words(
        own.claim,
        own.example or terms.as_in(finding.example),
        (*own.details, *map(str, finding.remarks), *map(changes.meanwhile, meanwhile)),
    )
