"""What a researcher mended by hand after recording: shifted stretches and reassigned fixations."""
