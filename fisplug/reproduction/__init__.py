"""Rerunning published experiments: find the data, run the protocols, print the report."""
