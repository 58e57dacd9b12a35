cimport cython


@cython.final
cdef class Ledger:
    cdef int[::1] entries, slots, filled
    cdef Py_ssize_t used, size

    cdef int toggle(self, int[::1] items, Py_ssize_t size, int direction) except -1 nogil
    cdef Py_ssize_t slot_of(self, Py_ssize_t entry) noexcept nogil
    cdef void clear(self) noexcept nogil
