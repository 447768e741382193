"""Areas of interest (AOIs), the fixations that hit them, and the measures of those hits."""
