"""resample() on arrays, whole or in blocks."""
