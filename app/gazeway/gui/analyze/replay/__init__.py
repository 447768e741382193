"""The replay of one trial: its views and its timeline."""
