"""Results as tidy tables: their builders, their columns, and the one list of them."""
