"""From raw samples to gaze on the screen, and how good it is."""
