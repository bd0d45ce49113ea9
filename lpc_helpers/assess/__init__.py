"""How wrong a classifier is on true labels, and which labels to re-check."""

from .audit import Audit
from .auditing.intervals import Interval
from .auditing.questions import Questions
from .certificate import Certificate, certify
from .cleaning.rounds import Progress
from .cleanup import Cleanup
from .estimates import clean_accuracy_scorer, estimate_clean_error, noise_sensitivity
from .suspects import rank_suspects

__all__ = [
    "Audit",
    "Certificate",
    "Cleanup",
    "Interval",
    "Progress",
    "Questions",
    "certify",
    "clean_accuracy_scorer",
    "estimate_clean_error",
    "noise_sensitivity",
    "rank_suspects",
]
