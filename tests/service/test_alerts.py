"""The alert rules, under Prometheus's own promtool."""

import subprocess

import pytest
import yaml

from tests.support.program import ROOT

RULES = ROOT / "examples/prometheus-alerts.yml"
PROMTOOL = ROOT / ".cache/promtool"
MINUTES = 26 * 60
FEATURE, NODE = '{feature="f"}', '{node="n"}'

# Each metric's healthy value, whose names are without "cutline_".
HEALTHY = {
    "age_seconds": 1,
    "ready": 1,
    "source_stalled" + NODE: 0,
    "rejected_records" + NODE: 7,
    "sink_stalled": 0,
    "snapshots_stalled": 0,
    "checkpoints_stalled": 0,
    'reload_refused{part="graph"}': 0,
    "sink_skipped_total": 2,
    "snapshot_skipped_entities_total": 0,
    "log_dropped_rows_total": 3,
    "feature_null_ratio" + FEATURE: 0.3,
    "feature_baseline_null_ratio" + FEATURE: 0.25,
    "feature_drift" + FEATURE: 0.05,
    "edge_match_ratio" + NODE: 0.4,
    "edge_baseline_match_ratio" + NODE: 0.45,
    "sampled_rows": 2000,
    "sampling_stalled": 0,
}
# The alert that each fault raises, by the values of the last 90 minutes. "8+1" rises from 8.
FAULTS = [
    (None, {}),
    (None, {"rejected_records" + NODE: 0, "log_dropped_rows_total": 0}),
    ("CutlineLagging", {"age_seconds": 900}),
    ("CutlineNotReady", {"ready": 0}),
    ("CutlineSourceStalled", {"source_stalled" + NODE: 1}),
    ("CutlineRejectingRecords", {"rejected_records" + NODE: "8+1"}),
    ("CutlineSinkStalled", {"sink_stalled": 1}),
    ("CutlineSnapshotsStalled", {"snapshots_stalled": 1}),
    ("CutlineCheckpointsStalled", {"checkpoints_stalled": 1}),
    ("CutlineReloadRefused", {'reload_refused{part="graph"}': 1}),
    ("CutlineSkippingEntities", {"sink_skipped_total": 3}),
    ("CutlineSkippingEntities", {"snapshot_skipped_entities_total": 1}),
    ("CutlineLogDroppingRows", {"log_dropped_rows_total": "4+1"}),
    ("CutlineFeatureNulls", {"feature_null_ratio" + FEATURE: 0.6}),
    (
        "CutlineFeatureNulls",
        {"feature_null_ratio" + FEATURE: 1, "feature_baseline_null_ratio" + FEATURE: 1},
    ),
    ("CutlineFeatureDrift", {"feature_drift" + FEATURE: 0.4}),
    ("CutlineMatchRateFell", {"edge_match_ratio" + NODE: 0.1}),
    ("CutlineSamplingStalled", {"sampling_stalled": 1}),
]


def promtool(*arguments):
    done = subprocess.run([PROMTOOL, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def scenario(alert, changes):
    series = [
        {
            "series": f"cutline_{name}",
            "values": f"{value}x{MINUTES - 90} {changes.get(name, value)}x90",
        }
        for name, value in HEALTHY.items()
    ]
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{MINUTES}m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    return {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}


@pytest.mark.peers
def test_each_fault_raises_its_alert_and_no_other(tmp_path):
    promtool("check", "rules", "--lint-fatal", RULES)
    groups = yaml.safe_load(RULES.read_text())["groups"]
    alerts = {rule["alert"] for group in groups for rule in group["rules"]}
    assert alerts == {alert for alert, _ in FAULTS if alert}
    tests = [scenario(alert, changes) for alert, changes in FAULTS]
    cases = tmp_path / "cases.yml"
    cases.write_text(
        yaml.safe_dump({"rule_files": [str(RULES)], "evaluation_interval": "5m", "tests": tests})
    )
    promtool("test", "rules", cases)
