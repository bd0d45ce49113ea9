"""The parts of ``Cleanup``, which the report shares."""
