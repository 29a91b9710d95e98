"""Results of slow tools, kept under a hash of everything that went into them."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path


def folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "modmill"
    return Path(os.environ.get("MODMILL_CACHE") or default).resolve()


def digest(inputs: Iterable[str | Path]) -> str:
    """Of texts, and of the contents of files."""
    total = hashlib.sha256()
    for item in inputs:
        total.update(hashlib.sha256(item.read_bytes() if isinstance(item, Path) else item.encode()).digest())
    return total.hexdigest()[:20]


def entry(kind: str, inputs: Iterable[str | Path], make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills for these inputs. It appears whole or not at all, and is made once."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # the host loads code from here
    done = folder() / f"{kind}-{digest(inputs)}"
    if done.exists():
        return done
    lock_file = done.with_suffix(".lock")
    with lock_file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            work = Path(tempfile.mkdtemp(dir=folder(), prefix="partial-"))
            try:
                make(work)
                work.rename(done)
                lock_file.unlink(missing_ok=True)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    return done
