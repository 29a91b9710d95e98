"""RSA on AMD/Xilinx FPGAs.

key = modmill.Key.load("key.pem")
with modmill.Accelerator(kernel="batch", device="sim") as card:
    messages = card.decrypt(key, ciphertexts)
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Accelerator", "Future", "InvalidKey", "ItemError", "Key", "Results", "Statistics"]

if TYPE_CHECKING:
    from modmill.bindings import Accelerator, Future, InvalidKey, ItemError, Key, Results, Statistics
else:
    # On first use, so that the catalogue and the flows need neither the extension nor NumPy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'modmill' has no attribute {name!r}")
        return getattr(import_module("modmill.bindings"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
