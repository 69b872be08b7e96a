"""A fitted model as people read it: rules, explanations, importances and plots. All on NumPy."""
