"""Rerunning published experiments: find the data, run the protocols, print the report.

scikit-learn is imported only inside the jobs. The workers then load it side by side, without
first waiting a second for this process to do the same.
"""
