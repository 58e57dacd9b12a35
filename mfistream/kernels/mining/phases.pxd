cimport cython

from mfistream.kernels.mining.bitwise cimport BitRanges, BitTable
from mfistream.kernels.mining.edges cimport Edges


@cython.final
cdef class Phases:
    cdef BitTable table
    cdef BitRanges ranges
    cdef Edges entering, leaving
    cdef int[::1] starts, window_thresholds, next_threshold, first_windows, thresholds, counts, rivals
    cdef Py_ssize_t windows, start, stop, lists, fewest, surely_frequent
    cdef bint closed, maximal, skips_the_unmoved, is_mostly_unmoved, is_outdone

    cdef Py_ssize_t pigeonhole(self, int[::1] starts, int[::1] stops) noexcept
    cdef bint open_root(self, Py_ssize_t root) except -1 nogil
    cdef void open_all(self, int[::1] starts, int[::1] stops) noexcept
    cdef bint is_unmoved(self, Py_ssize_t cover, Py_ssize_t count) noexcept nogil
    cdef bint open(self, Py_ssize_t cover, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef void merge(self) noexcept nogil
    cdef void end_list(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef bint take_counts(self) noexcept nogil
    cdef Py_ssize_t weigh(
        self, Py_ssize_t cover, Py_ssize_t perfect, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t top
    ) noexcept nogil
    cdef bint weigh_one(self, Py_ssize_t cover, Py_ssize_t row, Py_ssize_t count) noexcept nogil
    cdef bint keeps_up(self, Py_ssize_t cover, Py_ssize_t row) noexcept nogil
    cdef bint judge(self) noexcept nogil
