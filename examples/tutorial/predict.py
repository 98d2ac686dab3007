"""Reads a service's answer from standard input, and prints each customer's risk of churn."""

import json
import pickle
import sys
from pathlib import Path

import pandas as pd

model = pickle.loads(Path("model.pickle").read_bytes())
rows = pd.DataFrame(json.load(sys.stdin)["rows"])
risks = model.predict_proba(rows[model.feature_names_in_].astype(float).fillna(0))[:, 1]
for customer, risk in zip(rows["cust_id"], risks, strict=True):
    print(f"Customer {customer} has a {risk:.0%} risk of churn.")
