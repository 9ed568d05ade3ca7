"""From the metrics' values to statements with a stated certainty."""
