"""The words of findings. The terminal, the dashboard and the report all show these."""

from cotgraph.findings.finding import Finding, Question
from cotgraph.findings.wording import causes, changes, claims, ideas, terms
from cotgraph.findings.wording.terms import Words

__all__ = ["Words", "causes", "changes", "claims", "ideas", "words"]


def words(finding: Finding) -> Words:
    """The claim with its plain counts, the example, and then the statistics and the remarks."""
    own = terms.WORDINGS[finding.question](finding)
    meanwhile = finding.along if finding.question is Question.CHANGE else ()
    return Words(
        own.claim,
        own.example or terms.as_in(finding.example),
        (*own.details, *map(str, finding.remarks), *map(changes.meanwhile, meanwhile)),
    )
