"""The side panels: details and parameters."""
