"""The bundled examples, both real rollouts of small models: one word problem, and a study of 40."""

from pathlib import Path

NAME = "florist"
ROLLOUTS = Path(__file__).with_name("florist.jsonl")
CUES = Path(__file__).with_name("florist.cues.json")
RESAMPLES = Path(__file__).with_name("florist.resamples.jsonl")
CONFIRMED = [Path(__file__).with_name(f"florist.confirm-{number}.jsonl") for number in (1, 2)]
PIVOTS = [Path(__file__).with_name(f"florist.pivot-{end}.jsonl") for end in ("wrong", "right")]

STUDY_NAME = "teacher"
STUDY_ROLLOUTS = Path(__file__).with_name("teacher.jsonl")
