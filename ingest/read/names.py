"""What problems are called, and which stored problem a prompt belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from cotgraph.ingest.language import same_problem
from cotgraph.ingest.language.words import FUNCTION_WORDS
from cotgraph.ingest.read.collect import Candidate
from cotgraph.ingest.read.ids import short_id
from cotgraph.ingest.read.scalars import whole_characters

LONGEST_NAME = 60
_MOST_WORDS = 4
_LONGEST_WORDS = 32
_SAMPLE = 1000
_RIVALS = 20
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"(?<=[.?!:])\s|\n")
_UNTELLING = frozenset([*FUNCTION_WORDS, "user", "system", "assistant", "s", "t"])

Key = tuple[str | None, str | None]
"""A problem's own name, or else its prompt."""


def names_by_file(groups: Mapping[Key, Sequence[Candidate]]) -> dict[Key, str]:
    """Each problem's own name, else its file's, with a digest where that is not enough.

    Graphs of store format 2 bear these names, and `--problem` takes them.
    """
    names = {key: key[0] or stem_of(group) for key, group in groups.items()}
    uses = Counter(names.values())
    for key, name in names.items():
        if not _is_readable(name):
            start = re.sub(r"\W+", "-", name[:30]).strip("-").lower()
        elif not key[0] and uses[name] > 1:
            start = _shared_start(name, groups[key])
        else:
            continue
        names[key] = f"{start or 'problem'}-{short_id(key)[:8]}"
    if len(set(names.values())) < len(names):
        names = {key: f"{name}-{short_id(key)}" for key, name in names.items()}
    return names


def problem_names(
    groups: Mapping[Key, Sequence[Candidate]], by_file: Mapping[Key, str], *, partial: bool
) -> dict[Key, str]:
    """A problem with no name and no file of its own is called by a few words of its question.

    With `partial`, other files of the same input were passed over.
    """
    names = dict(by_file)
    is_whole_input = len(groups) == 1 and not partial
    prompts = {
        key: key[1]
        for key, group in groups.items()
        if key[1] and not (is_whole_input or _is_own_file(by_file[key], group))
    }
    common = _common_words(list(prompts.values()))
    untelling = common | _UNTELLING
    for key, prompt in prompts.items():
        names[key] = _first_words(prompt, untelling) or _first_words(prompt, common)
    for digits in (4, 16):
        uses = Counter(names.values())
        for key in prompts:
            if not names[key] or uses[names[key]] > 1:
                names[key] = f"{names[key] or 'problem'}-{short_id(key)[:digits]}"
    return names


def stem_of(group: Sequence[Candidate]) -> str:
    first = group[0].stream
    alone = all(candidate.stream is first for candidate in group) and not first.stem.isdigit()
    return whole_characters(first.stem if alone else first.folder or first.stem)


def match_prompts(new: Sequence[str], known: Sequence[str]) -> list[int | None]:
    """For each new prompt, the known one that is the same, else one that poses the same problem.

    Only prompts that share a rare sentence are compared, so the time is linear.
    """
    exact = {prompt: at for at, prompt in reversed(list(enumerate(known)))}
    holders: dict[str, list[int]] = defaultdict(list)
    if not exact.keys() >= set(new):
        for at, prompt in enumerate(known):
            for sentence in _sentences(prompt):
                holders[sentence].append(at)

    # Sentences that many prompts have are instructions, which may change while the problem stays.
    most = min(_RIVALS, max(1, len(known) // 3))

    def match(prompt: str) -> int | None:
        sentences = _sentences(prompt)
        shared = [holders[each] for each in sentences if each in holders]
        for at in sorted({at for held in shared if len(held) <= most for at in held}):
            theirs = _sentences(known[at])
            own = {each for each in theirs if len(holders[each]) <= most}
            if (own <= sentences or sentences <= theirs) and same_problem(known[at], prompt):
                return at
        return None

    return [exact[prompt] if prompt in exact else match(prompt) for prompt in new]


def _sentences(prompt: str) -> set[str]:
    pieces = _SENTENCE_END.split(prompt.casefold())
    return {" ".join(piece.split()) for piece in pieces} - {"", "system:", "user:"}


def _is_readable(name: str) -> bool:
    return len(name) <= LONGEST_NAME and name.isprintable()


def _is_own_file(name: str, group: Sequence[Candidate]) -> bool:
    return name == group[0].stream.stem and group[0].rollout.checkpoint is None


def _shared_start(name: str, group: Sequence[Candidate]) -> str:
    """One file's name, which is often its model's, must not name the rollouts of other files too."""
    stems = {each.stream.stem for each in group}
    if len(stems) == 1 or group[0].stream.folder:
        return name
    words = zip(*(re.split(r"[-_ ]", stem) for stem in stems), strict=False)
    shared = takewhile(lambda each: len(set(each)) == 1, words)
    return whole_characters("-".join(each[0] for each in shared))


def _words(prompt: str) -> Iterator[str]:
    return (found[0].lower() for found in _WORD.finditer(prompt))


def _common_words(prompts: Sequence[str]) -> set[str]:
    """The words of the instructions and the template, whatever the order of the prompts."""
    sample = sorted(prompts)[:: len(prompts) // _SAMPLE + 1]
    uses = Counter(word for prompt in sample for word in set(_words(prompt)))
    return {word for word, count in uses.items() if count > max(1, len(sample) / 3)}


def _first_words(prompt: str, left_out: set[str]) -> str:
    chosen: list[str] = []
    for word in _words(prompt):
        if word in left_out:
            continue
        if len(chosen) == _MOST_WORDS or (
            chosen and len("-".join([*chosen, word])) > _LONGEST_WORDS
        ):
            break
        chosen.append(word)
    return "-".join(chosen)[:_LONGEST_WORDS]
