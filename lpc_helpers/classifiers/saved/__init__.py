"""The file model.lpc: how an estimator is written to it, and how the file predicts."""
