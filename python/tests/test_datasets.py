import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader

import inarow
from inarow import Position


def positions_by_replaying(dataset):
    """Each position's planes, with its result and the moves left."""
    found = []
    for game in dataset.games():
        for ply in range(game["start"], game["length"]):
            position = Position("connect4", game["moves"][:ply])
            result = {"1-0": 1, "0-1": -1, "1/2-1/2": 0}[game["result"]] * (-1) ** ply
            found.append((position.planes().tobytes(), result, game["length"] - ply))
    return sorted(found)


def positions_in(batches):
    rows = (zip(batch.planes, batch.value, batch.plies_left, strict=True) for batch in batches)
    return sorted((np.asarray(p).tobytes(), int(v), int(n)) for each in rows for p, v, n in each)


def test_batches_hold_every_position_once_in_any_memory_and_any_number_of_workers(dataset):
    expected = positions_by_replaying(dataset)
    assert len(expected) == dataset.info()["positions"]
    plain = {"augment": False, "value_mix": 0}
    assert positions_in(dataset.batches(100, memory_mb=1, **plain)) == expected
    for workers, start in [(0, None), (2, "fork"), (1, "spawn")]:
        options = {"batch_size": None, "num_workers": workers, "multiprocessing_context": start}
        assert positions_in(DataLoader(dataset.batches(1000, **plain), **options)) == expected


def test_the_seed_decides_the_batches_which_are_not_copied(dataset):
    first, again, other = (next(iter(dataset.batches(64, seed=seed))) for seed in [1, 1, 2])
    np.testing.assert_array_equal(first.planes, again.planes)
    assert not np.array_equal(first.planes, other.planes)
    assert not any(array.flags.owndata for array in first[1:])
    np.testing.assert_allclose((first.policy * first.legal).sum(1), 1, atol=0.01)
    loaded = next(iter(DataLoader(dataset.batches(64, seed=1), batch_size=None)))
    assert torch.equal(loaded.policy, torch.from_numpy(first.policy))


def test_pandas_takes_the_games(dataset):
    games = pd.DataFrame(dataset.games())
    assert list(games["moves"].str.len()) == list(games["length"]) and len(games) == 600


def test_mistakes_are_explained(dataset, tmp_path):
    with pytest.raises(ValueError, match="size"):
        dataset.batches(0)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        inarow.Dataset("nowhere")
    with pytest.raises(ValueError, match="games"):
        inarow.selfplay("connect4", "table", games=-1, out="games")
    shard = sorted(dataset.paths[0].glob("*.zst"))[0]
    (tmp_path / shard.name).write_bytes(shard.read_bytes()[:-20])
    with pytest.raises(ValueError, match=shard.name):
        list(inarow.Dataset(tmp_path).batches())
