"""Evaluations a second on one core: inarow against ONNX Runtime's int8, on one plain 4 x 32 net.

python python/benchmarks/onnx_runtime.py [GAME]
"""

import csv
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime import quantization

from program import inarow

ROUNDS = 5
BATCHES = [1, 8, 32, 128]
Planes = NDArray[np.float32]


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, planes: Planes) -> None:
        self.batches = [{"planes": planes}]

    def get_next(self) -> dict[str, Planes] | None:
        return self.batches.pop() if self.batches else None


def quantised(folder: Path, planes: Planes, form: str) -> onnxruntime.InferenceSession:
    quantization.quantize_static(
        folder / "net.onnx",
        folder / f"{form}.onnx",
        Calibration(planes),
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
        per_channel=True,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / f"{form}.onnx", options)


def their_rate(session: onnxruntime.InferenceSession, planes: Planes) -> float:
    session.run(None, {"planes": planes})
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < 0.15:
        session.run(None, {"planes": planes})
        done += len(planes)
    return done / (time.perf_counter() - started)


def our_rate(game: str, model: Path) -> float:
    table = inarow("bench", "--game", game, "--model", model, "--seconds", 0.1, "--format", "csv")
    rates = {row["name"]: row["value"] for row in csv.DictReader(table.splitlines())}
    return float(rates["native_evals"])


def compare(game: str, folder: Path) -> None:
    games, model = folder / "games", folder / "net.safetensors"
    inarow("selfplay", "--game", game, "--engine", "table", "--games", 20, "--out", games)
    inarow("train", "--data", games, "--kind", "plain", "--epochs", 1, "--out", model)
    inarow("model", "export", model, "--out", folder / "net.onnx")
    inarow("dataset", "export", games, "--symmetries", "--out", folder / "games.npz")
    planes = np.load(folder / "games.npz")["planes"][: max(BATCHES)].astype(np.float32)
    sessions = {form: quantised(folder, planes, form) for form in ["QDQ", "QOperator"]}
    rates: dict[str, list[float]] = {}
    # They take turns, so that a noisy machine disturbs them alike.
    for _ in range(ROUNDS):
        rates.setdefault("inarow", []).append(our_rate(game, model))
        for form, session in sessions.items():
            for size in BATCHES:
                rate = their_rate(session, planes[:size])
                rates.setdefault(f"{form}, batch {size}", []).append(rate)
    medians = {name: statistics.median(measured) for name, measured in rates.items()}
    ours = medians.pop("inarow")
    best = max(medians, key=lambda name: medians[name])
    print(f"inarow {ours:.0f}, ONNX Runtime {medians[best]:.0f} ({best})")
    print(f"ratio {ours / medians[best]:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(sys.argv[1] if len(sys.argv) > 1 else "gomoku", Path(scratch))
