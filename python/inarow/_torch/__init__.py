"""Everything that needs PyTorch, besides `inarow.nn`."""

import importlib.util

if importlib.util.find_spec("torch") is None:
    raise ImportError("training and inarow.nn need PyTorch: pip install torch")
