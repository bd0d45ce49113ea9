"""How large a table may be. book/your_files.md repeats these numbers."""

MAX_BYTES = 500_000_000
MAX_JSON_CHARACTERS, MAX_NESTING = 200_000_000, 20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 25_000_000
MAX_CLASSES = 1_000
# Classes times rows, and classes times a model's n-grams.
MAX_CLASS_ENTRIES = 100_000_000
MAX_SOURCES = 500
# Blank rows, titles and the header do not count as rows.
SPARE_ROWS = 100


class TooLarge(ValueError):
    """A table is past a limit."""


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table that has, or has reached while being read, this shape."""
    if columns > MAX_COLUMNS:
        raise TooLarge(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Remove some."
        )
    if rows > MAX_ROWS:
        raise TooLarge(f"{name} has more than {MAX_ROWS:,} rows. Use a random sample of them.")
    check_cells(name, rows * columns)


def check_cells(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise TooLarge(
            f"{name} has more than {MAX_CELLS:,} cells. Remove some columns, or use a random "
            "sample of the rows."
        )
