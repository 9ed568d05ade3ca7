"""What a SLURM cluster needs to be told."""

from xai_audit.settings.base import Settings, Text


class Slurm(Settings):
    """For `xai-audit run --slurm`. A change here reruns nothing."""

    account: Text | None = None
    """Default: that of your last job."""
    partition: Text | None = None
    """Default: the cluster's."""
    gpu_partition: Text | None = None
    """If set, jobs that run a network go there, and ask for one GPU."""
