"""A fitted model as people read it: rules, explanations and importances. All on NumPy."""
