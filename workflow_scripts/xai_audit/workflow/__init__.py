"""From a config to jobs and their rerun keys. Nothing below knows of jobs or their files."""
