"""What changed over a training run, or over any ordered property, and when."""
