"""A user's file to a typed DataFrame, and results back to files.

A refusal is a ValueError that names the cause and the remedy.
"""

from .classes import class_key, class_names, read_classes, read_scores
from .files import read_table
from .matrices import read_matrices
from .table import Table
from .writing import csv_bytes

__all__ = [
    "Table",
    "class_key",
    "class_names",
    "csv_bytes",
    "read_classes",
    "read_matrices",
    "read_scores",
    "read_table",
]
