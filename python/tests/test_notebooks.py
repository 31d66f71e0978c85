import re
from pathlib import Path

import nbclient
import nbformat
import pytest

import inarow

ROOT = Path(__file__).parents[2]
SHORT = {"GAMES": 80, "GENERATIONS": 2, "FLOPS": 2e9}
# Rating takes most of a short sweep's time, and a preset's first generations are large.
QUICK = """
import inarow
few = {"settings": {"selfplay.games": 40}}
quick = {"seeds": [1, 2], "points": 2, "rating_games": 16, "rating_sims": [2, 4]}
inarow.sweep = lambda *given, sweep=inarow.sweep, **named: sweep(*given, **few | named | quick)
inarow.run = lambda *arguments, run=inarow.run, **named: run(*arguments, **few | named)
"""


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_stored_bare_and_runs(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    for cell in notebook.cells:
        cell.source = re.sub(r"(?m)^(GAMES|GENERATIONS|FLOPS) = \S+", shortened, cell.source)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(QUICK))
    nbclient.execute(notebook, cwd=str(tmp_path))
    assert [cell for cell in notebook.cells if cell.cell_type == "code"][-1].outputs
    assert "<progress" in str(notebook) or path.stem == "model-policy"


def shortened(assignment):
    return f"{assignment[1]} = {SHORT[assignment[1]]}"


def run_examples(page):
    code = "\n".join(re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text()))
    code = re.sub(r"minutes=\d+", "generations=1", code)
    code = re.sub(r"(games|budget)=\d+", lambda found: f"{found[1]}=4", code)
    exec(code, {})


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_a_page_run(page, capsys):
    run_examples(page)
    assert "table" in capsys.readouterr().out


def test_the_manuals_tracker_reaches_mlflow(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    import mlflow

    run_examples("docs/own-loop.md")
    logged = mlflow.MlflowClient().get_metric_history(mlflow.last_active_run().info.run_id, "elo")
    assert [metric.step for metric in logged] == [0, 1]
    assert logged[-1].value == pytest.approx(
        inarow.Run.open("runs/tracked").elo[-1]["elo"], abs=0.1
    )
