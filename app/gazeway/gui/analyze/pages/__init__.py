"""The pages about a whole session or all open sessions."""
