"""The examples on real data, run as a reader would run them."""

import subprocess
import sys

import duckdb
import nbclient
import nbformat
import pytest

from tests.support.program import ROOT
from tools.compare import require_equal

EXAMPLE = ROOT / "examples" / "complete_journey"


@pytest.mark.peers
def test_the_training_set_from_kafka_equals_duckdbs(tmp_path):
    output = tmp_path / "churn.csv"
    subprocess.run(
        [sys.executable, "-m", "examples.complete_journey.run", output], cwd=ROOT, check=True
    )
    summary = (
        f"select count(*), count(distinct cut_date), count(distinct hh_churned) from '{output}'"
    )
    assert duckdb.sql(summary).fetchall() == [(20738, 9, 2)]


@pytest.mark.parametrize(
    "rows", ["1,2.5\n2,", "1,2.5\n3,1", "1,2.5", "1,2.5\n2,1\n2,1", "1,2.5001\n2,1"]
)
def test_the_comparison_notices_a_difference(tmp_path, rows):
    database, path = duckdb.connect(), tmp_path / "got.csv"
    wanted = database.sql("select id, x::double as x from (values (1, 2.5), (2, 1)) rows(id, x)")
    path.write_text("id,x\n2,1\n1,2.5\n")
    assert require_equal(database, path, wanted, ["id"]) == 2
    path.write_text(f"id,x\n{rows}\n")
    with pytest.raises(AssertionError):
        require_equal(database, path, wanted, ["id"])


def test_the_notebook_fits_a_model_and_draws_it(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    notebook = nbformat.read(EXAMPLE / "churn.ipynb", as_version=4)
    notebook.cells.append(
        nbformat.v4.new_code_cell("assert len(training) == 20738 and score > 0.8")
    )
    nbclient.execute(notebook, cwd=str(EXAMPLE))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
