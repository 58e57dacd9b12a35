cimport cython

from mfistream.kernels.mining.bitwise cimport BitTable


@cython.final
cdef class Ring:
    cdef BitTable table
    cdef int[::1] ids, offsets, counts, row_of
    cdef readonly Py_ssize_t start, stop, capacity, rows
    cdef Py_ssize_t earning, origin

    cdef int enter(self) except -1 nogil
    cdef void leave(self) noexcept nogil
    cdef int earn(self, Py_ssize_t item) except -1 nogil
    cdef void flip(self, Py_ssize_t position) noexcept nogil
    cdef void flip_bit(self, Py_ssize_t row, Py_ssize_t position) noexcept nogil
    cdef Py_ssize_t position_of(self, Py_ssize_t bit) noexcept nogil
    cdef Py_ssize_t bit_of(self, Py_ssize_t position) noexcept nogil
    cdef bint holds(self, Py_ssize_t row, Py_ssize_t position) noexcept nogil
