"""Requests to an event graph, from Python."""

from datetime import date, datetime

import pandas as pd
import pytest

import cutline
from tests.support.payments import HISTORIES, histories, open_payments


@pytest.fixture
def session(project):
    open_payments(project)
    project.run("ingest")
    with cutline.Session(project.folder / "store") as opened:
        yield opened


def test_a_row_of_any_kind_is_scored(session):
    frame = pd.DataFrame({"id": [9], "card": [17], "shop": ["a"], "amount": [float("nan")]})
    frame["ts"] = pd.to_datetime(["2025-01-05"])
    plain = {"id": 9, "card": 17, "shop": "a"}
    rows = [
        frame.iloc[0],
        next(frame.itertuples()),
        {name: frame[name].values[0] for name in frame},
    ]
    rows += [{**plain, "ts": time} for time in (date(2025, 1, 5), datetime(2025, 1, 5))]
    for row in rows:
        answer = session.get(row=row)
        assert histories([answer]) == {9: [3, 13.0, 3]} and answer["pay_amount"] is None
    assert histories(session.export(spine=frame).to_arrow().to_pylist()) == {9: [3, 13.0, 3]}


def test_dates_choose_the_events_of_a_query(session):
    rows = session.query("select * from features", start="2025-01-04").to_arrow().to_pylist()
    assert histories(rows) == {4: HISTORIES[4]}


def test_get_takes_a_key_or_a_row(session):
    assert histories([session.get(4)]) == {4: HISTORIES[4]}
    with pytest.raises(cutline.RequestError, match="a key or a row"):
        session.get(4, row={})
