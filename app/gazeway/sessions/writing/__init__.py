"""Writing a session so that a crash loses nothing."""
