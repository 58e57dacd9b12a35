cimport cython


@cython.final
cdef class BitTable:
    cdef unsigned long long[::1] words
    cdef int[::1] rows, counts
    cdef Py_ssize_t blocks, work

    cdef int reserve(self, Py_ssize_t rows, Py_ssize_t entries) except -1 nogil
    cdef Py_ssize_t width(self) noexcept nogil
    cdef void intersect(self, Py_ssize_t one, Py_ssize_t other, Py_ssize_t target) noexcept nogil
    cdef Py_ssize_t count_shared(self, Py_ssize_t one, Py_ssize_t other) noexcept nogil
    cdef Py_ssize_t sift(
        self, Py_ssize_t pivot, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t top, Py_ssize_t least
    ) noexcept nogil
    cdef Py_ssize_t next_one(self, Py_ssize_t row, Py_ssize_t bit) noexcept nogil


@cython.final
cdef class BitRanges:
    cdef int[::1] lows, highs, counts, edge_sums, ones_before
    cdef unsigned long long[::1] words

    cdef int fit(self, Py_ssize_t words) except -1 nogil
    cdef void count(
        self, BitTable table, Py_ssize_t one, Py_ssize_t other, Py_ssize_t first, Py_ssize_t beyond
    ) noexcept nogil
    cdef inline int ones_below(self, Py_ssize_t bit) noexcept nogil


cdef void count_columns(
    unsigned long long[::1] grid, Py_ssize_t lines, Py_ssize_t width, unsigned long long[::1] counts
) noexcept nogil
