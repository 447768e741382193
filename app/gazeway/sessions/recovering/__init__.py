"""Joining a recording's parts into one finished session."""
