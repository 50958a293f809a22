"""The bundled example: real rollouts of two small models on one word problem."""

from pathlib import Path

NAME = "florist"
ROLLOUTS = Path(__file__).with_name("florist.jsonl")
CUES = Path(__file__).with_name("florist.cues.json")
RESAMPLES = Path(__file__).with_name("florist.resamples.jsonl")
CONFIRMED = [Path(__file__).with_name(f"florist.confirm-{number}.jsonl") for number in (1, 2)]
PIVOTS = [Path(__file__).with_name(f"florist.pivot-{end}.jsonl") for end in ("wrong", "right")]
