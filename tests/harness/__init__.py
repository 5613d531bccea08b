"""What the parity tests and the benchmarks share."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MOXIE_BUILD", ROOT / "build")).resolve()
MOXIE_LIBRARY = BUILD / "lib/libmoxie.so"
