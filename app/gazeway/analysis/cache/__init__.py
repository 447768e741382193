"""Results that are kept beside a study, so that only what has changed is computed again."""
