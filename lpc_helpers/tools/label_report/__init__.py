"""The steps behind ``LabelReport``: labels, examples, fits, mending and measurements."""
