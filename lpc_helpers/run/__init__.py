"""``lpc-run``: check the parameters, run a tool or a chapter, and publish a folder of results."""
