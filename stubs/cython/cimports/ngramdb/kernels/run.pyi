from ngramdb.kernels.run import *  # noqa: F403
