"""The example that reads history from S3 and then a topic. It is here to share the broker."""

import duckdb
import pytest

from examples.backfill.run import backfill
from tools import object_store


@pytest.mark.peers
def test_the_backfill_example_gives_duckdb_s_training_set(broker, tmp_path):
    with object_store.ObjectStore() as lake:
        assert backfill(broker, lake, tmp_path / "training.parquet") == 9000
    churned = duckdb.read_parquet(str(tmp_path / "training.parquet")).avg("ord_churned::int")
    assert 0.05 < churned.fetchall()[0][0] < 0.95
