cimport cython

from mfistream.kernels.mining.bitwise cimport BitRanges, BitTable


@cython.final
cdef class Edges:
    cdef int[::1] rows, shortcuts
    cdef Py_ssize_t shift

    cdef Py_ssize_t first_beyond(self, Py_ssize_t row) noexcept nogil


@cython.final
cdef class Phases:
    cdef BitTable table
    cdef BitRanges ranges
    cdef Edges entering, leaving
    cdef int[::1] occurrences, starts, window_thresholds, next_threshold, first_windows, thresholds, counts, rivals
    cdef Py_ssize_t windows, size, first, beyond, surely_frequent, splits
    cdef bint closed, maximal, skips_the_still, is_mostly_still

    cdef Py_ssize_t pigeonhole(self, int[::1] starts, int[::1] stops) noexcept
    cdef bint split(self, Py_ssize_t root) except -1 nogil
    cdef void cover_all(self, int[::1] starts, int[::1] stops) noexcept
    cdef Py_ssize_t first_from(self, Py_ssize_t at, Py_ssize_t end, int row) noexcept nogil
    cdef bint is_still(self, Py_ssize_t cover, Py_ssize_t count) noexcept nogil
    cdef bint open(self, Py_ssize_t cover, Py_ssize_t count) noexcept nogil
    cdef Py_ssize_t weigh(
        self, Py_ssize_t cover, Py_ssize_t perfect, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t top
    ) noexcept nogil
    cdef bint is_frequent_with(self, Py_ssize_t cover, Py_ssize_t row, Py_ssize_t count) noexcept nogil
    cdef bint keeps_up(self, Py_ssize_t cover, Py_ssize_t row, Py_ssize_t count) noexcept nogil
    cdef bint judge(self) noexcept nogil
