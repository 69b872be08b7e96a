"""Models that a person writes down: fuzzy sets and rules in the user's own units."""
