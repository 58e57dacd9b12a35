cimport cython

from mfistream.kernels.mining.bitwise cimport BitTable


@cython.final
cdef class Projection:
    cdef int[::1] rows, occurrences, starts
    cdef unsigned char[::1] depths
    cdef int[::1] seen, word_ends, tallies, candidates, column_of, columns, partners
    cdef long long[::1] outside_tallies
    cdef unsigned long long[::1] grid, counts
    cdef Py_ssize_t carried, root, count, words, width, size, touched, work, last_read
    cdef bint long_rows
    cdef long long outside_base

    cdef Py_ssize_t find_partners(self, Py_ssize_t root, Py_ssize_t least) except -1 nogil
    cdef bint are_together(self, Py_ssize_t ranks, Py_ssize_t least) noexcept nogil
    cdef Py_ssize_t read_rows(self, int cutoff) except -1 nogil
    cdef void copy_step(self, Py_ssize_t source, Py_ssize_t target, int cutoff, int bit) noexcept nogil
    cdef void fetch(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef Py_ssize_t shortlist(self, Py_ssize_t used, Py_ssize_t cutoff, Py_ssize_t least) noexcept nogil
    cdef int fill_grid(self) except -1 nogil
    cdef Py_ssize_t count_of(self, Py_ssize_t partner) noexcept nogil
    cdef int write_bits(self, BitTable table) except -1 nogil
    cdef bint has_outsider(
        self, BitTable table, Py_ssize_t cover, Py_ssize_t low, Py_ssize_t count, Py_ssize_t least
    ) noexcept nogil
