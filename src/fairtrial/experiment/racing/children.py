"""The child processes of a race. A signal to the race often ends them too, which a system may take for a failure."""

import os
import sys


def ended_so_far() -> object:
    """A value that changes whenever a child has ended and been waited for."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN)


def any_now() -> bool:
    """Where the system cannot say, there may be some."""
    if not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
