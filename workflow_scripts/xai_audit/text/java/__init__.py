"""Java sources as a corpus. They are only parsed, never built or run."""
