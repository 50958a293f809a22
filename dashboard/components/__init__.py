"""The parts that several views draw with."""
