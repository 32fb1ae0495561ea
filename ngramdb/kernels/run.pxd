# What other kernels see of run.py, which documents it.

from ngramdb.kernels.machine cimport Size, U64

cdef enum:
    SLOTS = 264
    ORDERS = 11
    SHORT_TEXT_WORDS = 240

ctypedef int[SLOTS] SlotInts
ctypedef double[SLOTS] SlotDoubles
ctypedef unsigned int[ORDERS] OrderHandles
ctypedef double[ORDERS] OrderWeights

cdef class Run:
    cdef Size count
    cdef bint wants_listed
    cdef SlotInts places, previous, words, length, listed_length
    cdef SlotDoubles log10
    cdef unsigned int[ORDERS][SLOTS] handles
    cdef double[ORDERS][SLOTS] weights
    cdef U64[SLOTS] keys, rows, nodes, node_ends

    cdef void record(
        self, Size slot, Size n, U64 handle, double log10, double weight, bint is_listed
    ) noexcept nogil

cdef class Level:
    cdef Size n
    cdef Level higher

    cdef void find(self, Run run) nogil
    cdef void expect(self, U64 handle, U64 word) noexcept nogil

cdef class ShortText:
    cdef Size size
    cdef int[SHORT_TEXT_WORDS] ids
