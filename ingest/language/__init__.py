"""The only parser of numbers, options, negation and statements of an answer."""
