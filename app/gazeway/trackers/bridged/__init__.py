"""Runs a maker's library in a process of its own, where it can neither stall nor crash a recording."""
