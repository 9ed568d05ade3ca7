"""Methods that are written on `xai_audit.api` alone, and found by their entry points."""
