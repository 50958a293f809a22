"""The label of each control that stands for an option. Widgets and messages both take it from here."""

LABELS = {
    "columns": "Columns",
    "embedder": "Embedder",
    "encoding": "Encoding",
    "expected": "Expected answer",
    "grader": "Grader",
    "judge": "Judge",
    "like": "Sentences like these",
    "max_rows": "Most rows",
    "method": "Method",
    "name": "Name of the graph",
    "part": "Where to look",
    "phrase": "Phrase",
    "pool": "Pool",
    "regex": "Regular expression",
    "skip_invalid": "Skip broken lines",
    "target": "Outcome",
    "threshold": "Least score",
    "timeout": "Most seconds",
    "unlike": "But not like these",
    "unpaired": "Unpaired",
}
NAME_TAKEN = "If the name is taken"
NO_COLUMN = "-"


def in_words(name: str, value: object) -> str | None:
    """How a message names the control for an option and its value; None if there is none."""
    if name in ("append", "replace"):
        return f'"{NAME_TAKEN}" set to {name}'
    if name not in LABELS or value is False:
        return None
    label = f'"{LABELS[name]}"'
    if isinstance(value, dict):
        boxes = [f"{field} set to {column or NO_COLUMN}" for field, column in value.items()]
        return f"{label} with {' and '.join(boxes)}"
    return label if value is None or value is True else f"{label} set to {value}"
