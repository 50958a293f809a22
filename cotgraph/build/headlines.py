"""What a study says first: its main changes if it is a training run, else its best findings."""

from cotgraph.data.filter import Where
from cotgraph.errors import InputError
from cotgraph.progress import note, quietly
from cotgraph.snapshot import StudySnapshot


def study_headlines(study: StudySnapshot, count: int, where: Where = None) -> list[str]:
    from cotgraph.findings.study.stored import best_findings
    from cotgraph.findings.trend.runs import is_training_run
    from cotgraph.findings.trend.search import trend
    from cotgraph.findings.wording import words

    is_run = is_training_run(study.traces.only(where))
    try:
        with quietly():
            if is_run:
                found = trend(study, where=where).changes
            else:
                found = best_findings(study, where, count).records
    except InputError as error:  # Nobody asked for this search, so it fails no command.
        note(str(error))
        return []
    return [str(words(finding)) for finding in found[:count]]
