"""What the typed settings of all kinds of study share."""
