"""Fits a churn model to train.csv, scores it on test.csv, and saves it as model.pickle."""

import pickle
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

FEATURES = ["ord_count_30d", "ord_count_90d", "ord_spend_90d", "ord_days_idle"]

# A sum over no orders is NULL, which for this model means that nothing was spent.
train = pd.read_csv("train.csv").fillna(0)
test = pd.read_csv("test.csv").fillna(0)

model = LogisticRegression(solver="newton-cholesky").fit(train[FEATURES], train["cust_churned"])
risk = model.predict_proba(test[FEATURES])[:, 1]
print(f"{test['cust_churned'].mean():.0%} of {len(test)} customers churned.")
print(f"Area under the ROC curve: {roc_auc_score(test['cust_churned'], risk):.2f}")
Path("model.pickle").write_bytes(pickle.dumps(model))
