"""Reassigning and shifting fixations by hand."""
