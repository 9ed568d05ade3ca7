"""Runs one job of the workflow: `stage.py STAGE --name VALUE...`, as each rule spells out."""

import atexit
import os
import sys

# A job spreads whole tasks over its threads, so no library may start more of its own.
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

if __name__ == "__main__":
    from xai_audit.workflow import warm

    # Registered first, so that it runs last.
    atexit.register(warm.leave_quickly)
    if sys.argv[1] == "serve":
        warm.serve(*sys.argv[2:])
    elif "--key" in sys.argv:
        job = sys.argv[sys.argv.index("--key") + 1].rpartition("@")[0]
        if (status := warm.hand_over(job.partition("/")[0])) is not None:
            if status < 0:
                from xai_audit.workflow import runs

                runs.killed(job, -status)
            os._exit(status)

    from xai_audit.workflow import jobs, probes, runner

    if sys.argv[1] == "ask_again":
        probes.ask_again(*sys.argv[2:])
    else:
        runner.Job(sys.argv[1:]).run(getattr(jobs, sys.argv[1]))
        warm.succeeded.set()
