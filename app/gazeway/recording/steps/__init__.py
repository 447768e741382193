"""The screens that a participant goes through. Each kind is one subclass of `step.Step`."""
