from ngramdb.kernels.kenlm_numbers import *  # noqa: F403
