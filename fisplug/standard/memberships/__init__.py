"""The shapes of fuzzy sets."""
