"""Which answers are the same value, and which of them is the expected one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from cotgraph.ingest.grading import symbolic
from cotgraph.ingest.language import literals, units, values

Form: TypeAlias = Fraction | str
"""An exact number, or text in one spelling. Answers of one form are equal at sight."""

ROUNDED_DIGITS = 6


class Verdict(NamedTuple):
    spelling: str
    correct: bool | None


def sort_answers(answers: Collection[str], expected: str | None) -> dict[str, Verdict]:
    """For each answer, the spelling that it shares with its equals, and whether it is right."""
    if expected is not None and literals.is_program_value(expected):
        return {answer: _as_program_value(answer, expected) for answer in answers}
    gold = None if expected is None else _form(expected)
    spellings: dict[Form, list[str]] = defaultdict(list)
    for answer in sorted(answers, key=lambda answer: (len(answer), answer)):
        form: Form | None = units.converted(answer, expected)
        if (
            form is None
            and isinstance(gold, Fraction)
            and re.fullmatch(r"-?[0-9]+,[0-9]{1,2}", answer)
        ):
            form = _form(
                answer.replace(",", ".")
            )  # Where one number is asked for, that is a decimal.
        if form is None and expected is not None and _restates(answer, expected):
            form = gold
        spellings[_form(answer) if form is None else form].append(answer)
    leaders = _leaders(list(spellings), gold)
    classes: dict[Form, list[str]] = defaultdict(list)
    for form, members in spellings.items():
        classes[leaders.get(form, form)] += members
    verdicts: dict[str, Verdict] = {}
    for leader, members in classes.items():
        spelling = min(members, key=lambda answer: (answer != expected, len(answer), answer))
        correct = None if gold is None else leader == gold
        verdicts |= dict.fromkeys(members, Verdict(spelling, correct))
    return verdicts


def _as_program_value(answer: str, expected: str) -> Verdict:
    right = literals.same_literal(answer, expected)
    return Verdict(expected if right else literals.literal(answer) or answer, right)


def same_answer(answer: str, expected: str) -> bool:
    return answer == expected or bool(sort_answers([answer], expected)[answer].correct)


def _form(answer: str) -> Form:
    text = values.without_unit(values.bare(answer)) or answer
    if (value := values.number(text)) is not None:
        return value
    if letters := values.choice(text) or values.choices(text):
        return letters.lower()
    if not values.has_words(text) and not text.isalpha():
        return _as_interval(text)
    text = unicodedata.normalize("NFC", text).casefold().rstrip("!")
    return re.sub(r"^(?:(?:in|on|at|inside|into) (?=the |an? ))?(?:the|an?) (?=\w\w)", "", text)


def _as_interval(text: str) -> str:
    """`4 \\le t < 9` as `[4, 9)`, and `y \\ge 6` as `[6, \\infty)`."""
    parts = [part.strip() for part in re.split(r"(\\[lg]eq?(?![a-z])|[<>]=?|[≤≥])", text)]
    signs, terms = parts[1::2], parts[::2]
    rising = {sign[:2] == "\\l" or sign[0] in "<≤" for sign in signs}
    variables = [at for at, term in enumerate(terms) if re.fullmatch(r"[a-zA-Z]", term)]
    if (
        len(rising) != 1
        or len(variables) != 1
        or len(terms) > 3
        or (len(terms) == 3 and variables != [1])
    ):
        return text
    if not rising.pop():
        signs, terms, variables = signs[::-1], terms[::-1], [len(terms) - 1 - variables[0]]
    at = variables[0]
    low = f"{'(' if signs[0] in '<>' else '['}{terms[0]}" if at else r"(-\infty"
    high = f"{terms[-1]}{')' if signs[-1] in '<>' else ']'}" if at < len(signs) else r"\infty)"
    return f"{low}, {high}"


def _restates(answer: str, expected: str) -> bool:
    """Whether a number is the expected one as a percentage, or rounded to many digits."""
    texts = [values.without_unit(values.bare(text)) for text in (answer, expected)]
    first, second = (values.number(text) for text in texts)
    if first is None or second is None:
        return False
    percent = [text.endswith(("%", "percent")) for text in texts]
    if percent[0] != percent[1]:
        return first == second * 100 if percent[0] else second == first * 100
    return _rounds(texts[0], first, texts[1], second) or _rounds(texts[1], second, texts[0], first)


def _rounds(decimal: str, rounded: Fraction, fraction: str, exact: Fraction) -> bool:
    match = re.fullmatch(r"-?([0-9]*)\.([0-9]+)", decimal)
    if not match or not ("/" in fraction or "frac" in fraction):
        return False
    digits = len((match[1] + match[2]).lstrip("0"))
    return digits >= ROUNDED_DIGITS and round(exact, len(match[2])) == rounded


def _leaders(forms: list[Form], gold: Form | None) -> dict[Form, Form]:
    """Map forms to the first form that math-verify finds equal, trying the expected one first."""
    ordered = forms if gold is None else [gold, *(form for form in forms if form != gold)]
    maths = [form for form in ordered if isinstance(form, Fraction) or _is_expression(form)]
    if len(maths) < 2 or all(isinstance(form, Fraction) for form in maths):
        return {}
    leaders: dict[Form, Form] = {}
    # Only forms of about the same size can be equal, which spares comparing all pairs.
    peers: dict[str, list[Form]] = defaultdict(list)
    for form in maths:
        if (size := symbolic.fingerprint(_latex(form))) is None:
            continue
        leader = next((peer for peer in peers[size] if _equal(peer, form)), None)
        if leader is None:
            peers[size].append(form)
        else:
            leaders[form] = leader
    return leaders


def _is_expression(text: str) -> bool:
    if len(text) > values.LONGEST_ANSWER or text.isalpha() or values.has_words(text):
        return False
    # As arithmetic, 6:15 would equal 12:30, and the first of May the fifth of January.
    return not re.fullmatch(r"[0-9]+(?::[0-9]+)+|[0-9]+(?:[-/.][0-9]+){2,}|0x\w+", text)


def _equal(leader: Form, form: Form) -> bool:
    if isinstance(leader, Fraction) and isinstance(form, Fraction):
        return False
    return symbolic.equal(_latex(leader), _latex(form))


def _latex(form: Form) -> str:
    if isinstance(form, str):
        return form
    if form.denominator == 1:
        return str(form)
    if 10**30 % form.denominator == 0 and abs(form.numerator) >= 10**5 and abs(form) < 10**9:
        # math-verify lets only a decimal stand for a rounded value.
        return repr(float(form))
    return rf"\frac{{{form.numerator}}}{{{form.denominator}}}"
