cimport cython


@cython.final
cdef class Vocabulary:
    cdef const unsigned char[::1] source
    cdef unsigned char[::1] text
    cdef int[::1] starts, slots
    cdef unsigned long long[::1] keys
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t shift

    cdef Py_ssize_t intern(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil
    cdef Py_ssize_t look_up(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef Py_ssize_t slot_of(self, unsigned long long key, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef Py_ssize_t add(self, unsigned long long key, Py_ssize_t start, Py_ssize_t stop) except -1 nogil
    cdef Py_ssize_t home(self, unsigned long long key) noexcept nogil
