"""From a config to jobs: which exist, what each is told, and what makes it run again."""
