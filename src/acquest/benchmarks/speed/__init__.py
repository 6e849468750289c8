"""Timings of each feature through each front end, and of the waits in a large interview."""
