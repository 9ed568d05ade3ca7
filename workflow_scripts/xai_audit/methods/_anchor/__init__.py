"""The parts of the Anchor method."""
