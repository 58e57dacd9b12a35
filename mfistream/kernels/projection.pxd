cimport cython

from mfistream.kernels.bitwise cimport BitTable


@cython.final
cdef class Projection:
    cdef int[::1] rows, occurrences, starts
    cdef int[::1] seen, word_ends, tallies, partners
    cdef unsigned long long[::1] words
    cdef Py_ssize_t count, base, size

    cdef Py_ssize_t find_partners(self, Py_ssize_t root, Py_ssize_t reach, Py_ssize_t least) except -1 nogil
    cdef Py_ssize_t read_rows(self, Py_ssize_t root, int reach) except -1 nogil
    cdef Py_ssize_t count_of(self, Py_ssize_t partner) noexcept nogil
    cdef int write_bits(self, BitTable table) except -1 nogil
