cimport cython


@cython.final
cdef class Edges:
    cdef int[::1] rows, occurrences, shortcuts, windows, bits
    cdef Py_ssize_t size, shift

    cdef void trace(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef Py_ssize_t first_from(self, Py_ssize_t at, Py_ssize_t end, int row) noexcept nogil
    cdef Py_ssize_t first_beyond(self, Py_ssize_t row) noexcept nogil
