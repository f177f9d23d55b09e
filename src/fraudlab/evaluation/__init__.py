"""Pure functions and records on arrays: from draws and labels to thresholds and metrics."""
