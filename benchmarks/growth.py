"""How time and memory grow with the rows, beside what is allowed."""

from collections.abc import Callable

import pandas as pd
from common import in_fresh_process

SIZES = (10_000, 100_000, 1_000_000)


def growth_table(measure: Callable[[int], dict], unit: str, sizes: tuple = SIZES) -> pd.DataFrame:
    """``measure`` gives the ``seconds`` at one size, and the ``bytes`` of its data."""
    found = pd.DataFrame(in_fresh_process(measure, size) for size in sizes)
    times, data = found["seconds"], found["bytes"] / 1e6
    return pd.DataFrame(
        {
            unit: [f"{size:,}" for size in sizes],
            "seconds": times.map("{:.2f}".format),
            "time over the line above": (times / times.shift()).map("{:.1f}".format, "ignore"),
            "data MB": data.map("{:.1f}".format),
            "peak MB": found["peak MB"],
            "limit MB": (3 * data + 500).map("{:.0f}".format),
        }
    )
