"""The tools for a user's own table. Each is one object, which shows itself and writes itself."""

from .evaluation import Evaluation
from .label_report.report import LabelReport
from .labelling import Labelling
from .saved_model import SavedModel, load_model

__all__ = ["Evaluation", "LabelReport", "Labelling", "SavedModel", "load_model"]
