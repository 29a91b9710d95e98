"""The notebooks run from top to bottom, and are stored without their outputs."""

import json

import pytest

from modmill import catalogue

NOTEBOOKS = sorted((catalogue.ROOT / "python" / "notebooks").glob("*.ipynb"))


def test_there_are_four_and_none_stores_an_output():
    assert len(NOTEBOOKS) == 4
    for path in NOTEBOOKS:
        assert not any(cell.get("outputs") for cell in json.loads(path.read_bytes())["cells"]), path.name


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_and_draws(path, tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=900, startup_timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", {}) for output in outputs)
