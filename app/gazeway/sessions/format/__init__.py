"""How each thing is laid out in the session file."""
