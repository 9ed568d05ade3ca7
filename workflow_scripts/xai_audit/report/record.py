"""What lets a validator repeat an audit."""

from datetime import UTC, datetime
from typing import Any

from xai_audit.common.results import Overview
from xai_audit.report.described import Described
from xai_audit.support.digests import digest_of
from xai_audit.support.privacy import public


def record_of(described: Described, overview: Overview, command: str) -> dict[str, Any]:
    files = {public(path): digest_of(path) for path in described.files}
    revisions = {
        name: file.read_text() for name, file in described.revisions.items() if file.exists()
    }
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": command,
        "config": described.config,
        "checksums": overview.checksums | files,
        "revisions": revisions,
        "versions": described.versions | overview.versions,
    }
