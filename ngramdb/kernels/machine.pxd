# What the names in machine.py stand for once a kernel is compiled.

ctypedef Py_ssize_t Size
ctypedef unsigned long long U64

ctypedef const unsigned char[::1] Bytes
ctypedef const int[::1] Int32s
ctypedef const long long[::1] Int64s
ctypedef const double[::1] Doubles

ctypedef unsigned char[::1] WritableBytes
ctypedef int[::1] WritableInt32s
ctypedef long long[::1] WritableInt64s
ctypedef unsigned long long[::1] WritableU64s
ctypedef float[::1] WritableFloats
ctypedef double[::1] WritableDoubles

ctypedef const unsigned int[:] UInt32Column
ctypedef const float[:] FloatColumn
ctypedef const double[:] DoubleColumn

cdef extern from *:
    void builtin_prefetch "__builtin_prefetch"(const void*, int writes, int locality) noexcept nogil

cdef inline void prefetch(const void* address) noexcept nogil:
    builtin_prefetch(address, 0, 0)

cdef inline void prefetch_to_keep(const void* address) noexcept nogil:
    builtin_prefetch(address, 0, 3)

cdef inline U64 wrapped(U64 number) noexcept nogil:
    return number

# Compilers turn each of these two into one load.
cdef inline U64 four_bytes(Bytes data, Size at) noexcept nogil:
    return (<unsigned int>data[at] | <unsigned int>data[at + 1] << 8
            | <unsigned int>data[at + 2] << 16 | <unsigned int>data[at + 3] << 24)

cdef inline U64 eight_bytes(Bytes data, Size at) noexcept nogil:
    return (<U64>data[at] | <U64>data[at + 1] << 8 | <U64>data[at + 2] << 16
            | <U64>data[at + 3] << 24 | <U64>data[at + 4] << 32 | <U64>data[at + 5] << 40
            | <U64>data[at + 6] << 48 | <U64>data[at + 7] << 56)

cdef union FloatBits:
    unsigned int bits
    float value

cdef inline double single_of(U64 bits) noexcept nogil:
    cdef FloatBits both
    both.bits = <unsigned int>bits
    return both.value

cdef extern from *:
    void* builtin_memcpy "__builtin_memcpy"(void*, const void*, size_t) noexcept nogil

# The arrays are indexed at the last byte, so that a build that checks bounds checks that one.
cdef inline void copy_sixteen_bytes(
    WritableBytes out, Size at, Bytes data, Size start
) noexcept nogil:
    builtin_memcpy(&out[at + 15] - 15, &data[start + 15] - 15, 16)
