"""A graph's log of served rows, and `replay`."""

import json

from tools.service import eventually

LOG = {"log": {"to": "served"}}


def log_files(project):
    return sorted((project.folder / "served").glob("served-*.jsonl"))


def logged_rows(project):
    lines = [line for path in log_files(project) for line in path.read_text().split("\n")[:-1]]
    return [row for row in map(json.loads, lines) if "served_at" in row]


def metric(service, name):
    lines = service.http.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"cutline_{name} "))


def wait_until_logged(service, count):
    eventually(lambda: metric(service, "log_rows_total") == count)


def replay(project, *arguments, status=0):
    """`status` is by wrong rows alone. It must also fail if most rows, or all, went unchecked."""
    done = project.attempt("replay", "--format=json", *arguments)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    checked = report["equal"] + report["wrong"]
    fails = bool(status) or checked == 0 or checked < report["unknown"]
    assert (done.returncode, report["fault"] is not None) == (fails, fails), done.stderr
    return report


def verdicts(report):
    """The counts that are not 0, with those of unknown rows by their cause."""
    counts = {name: report[name] for name in ("equal", "wrong", "changed") if report[name]}
    return counts | {each["cause"]: each["rows"] for each in report["causes"]}


def late_places(difference):
    return sorted((each["node"], each["place"]) for each in difference["late_records"])
