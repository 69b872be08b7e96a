"""The array libraries. Nothing outside this package imports torch."""
