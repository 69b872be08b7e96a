"""From a recipe and a table to a trained model."""
