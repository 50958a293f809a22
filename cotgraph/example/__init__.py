"""The bundled example: real rollouts of two small models on one word problem."""

from pathlib import Path

NAME = "florist"
ROLLOUTS = Path(__file__).with_name("florist.jsonl")
CUES = Path(__file__).with_name("florist.cues.json")
RESAMPLES = Path(__file__).with_name("florist.resamples.jsonl")
