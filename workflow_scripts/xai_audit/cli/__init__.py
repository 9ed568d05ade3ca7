"""The `xai-audit` command. Each subcommand imports what it needs, so that help is immediate."""
