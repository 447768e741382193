"""A folder of sessions as one study."""
