import pytest

import inarow


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Three shards of Connect Four."""
    out = tmp_path_factory.mktemp("dataset")
    return inarow.selfplay("connect4", "net:sims=8,search=gumbel,noise=1", games=600, out=out)
