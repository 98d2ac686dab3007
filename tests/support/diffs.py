"""What `diff` must report, from the exports of two stores."""

import math


def key_of(parts):
    """As a report has it. A composite key is its text."""
    escaped = (str(part).replace("\\", "\\\\").replace("|", "\\|") for part in parts)
    return parts[0] if len(parts) == 1 else "|".join(escaped)


def by_pair(rows, key_names):
    pairs = {}
    for row in rows:
        pairs.setdefault((key_of([row[name] for name in key_names]), row["cut_date"]), []).append(
            row
        )
    return pairs


def is_alike(old, new):
    """A number is the same in any type, and floats may differ in their last digits."""
    if isinstance(old, dict) and isinstance(new, dict):
        return list(old) == list(new) and is_alike(list(old.values()), list(new.values()))
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_alike, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12)
    return old == new


def examples_of(tally):
    examples = {(each["key"], each["cut"]): each for each in tally["examples"]}
    assert len(examples) == tally["rows"]
    return examples


def assert_reports_differences(report, old_rows, new_rows, key_names):
    """The report must list every example."""
    old, new = by_pair(old_rows, key_names), by_pair(new_rows, key_names)
    shared = old.keys() & new.keys()
    assert examples_of(report["entered"]).keys() == new.keys() - shared
    assert examples_of(report["left"]).keys() == old.keys() - shared
    assert report["rows"] == len(shared)
    if not old_rows or not new_rows:
        return
    before, after = old_rows[0].keys(), new_rows[0].keys()
    assert {each["column"] for each in report["added"]} == after - before
    assert {each["column"] for each in report["removed"]} == before - after
    columns = (before & after) - {"cut_date", *key_names}
    changed = {each["column"]: examples_of(each) for each in report["changed"]}
    assert changed.keys() <= columns and report["unchanged"] == len(columns) - len(changed)
    differing = {pair for pair in shared if len(old[pair]) != len(new[pair])}
    for column in columns:
        values = {
            pair: [[row[column] for row in side[pair]] for side in (old, new)] for pair in shared
        }
        wanted = {pair for pair in shared if not is_alike(*values[pair])}
        assert changed.get(column, {}).keys() == wanted, column
        for pair in wanted:
            shown = [changed[column][pair][side] for side in ("old", "new")]
            is_expanded = max(map(len, values[pair])) > 1
            assert is_alike(shown if is_expanded else [[each] for each in shown], values[pair]), (
                column
            )
        differing |= wanted
    assert report["changed_rows"] == len(differing)
