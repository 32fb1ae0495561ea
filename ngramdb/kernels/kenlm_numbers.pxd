# What other kernels see of kenlm_numbers.py, which documents it.

cdef double log10_from(double stored) noexcept nogil
cdef double weight_from(double stored) noexcept nogil
