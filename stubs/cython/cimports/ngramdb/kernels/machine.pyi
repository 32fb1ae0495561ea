from ngramdb.kernels.machine import *  # noqa: F403
