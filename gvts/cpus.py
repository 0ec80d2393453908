"""How many processes can run at once."""

import os


def count_cpus() -> int:
    """loky knows the affinity mask and a container's quota. Slurm may set neither, and only state the job's share."""
    import loky  # It takes 30 ms to import, and most runs have one worker.

    slurm_count = os.environ.get("SLURM_CPUS_ON_NODE")
    return min(loky.cpu_count(), int(slurm_count)) if slurm_count else loky.cpu_count()
