"""The AOI editor, which Design and Analyze share."""
