"""Tables of samples or fixations: a description of each format, and one reader for all."""
