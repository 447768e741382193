"""SR Research EyeLink trackers, through pylink in a process of its own."""
