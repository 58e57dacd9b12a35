cimport cython


@cython.final
cdef class Sink:
    cdef int[::1] page
    cdef public int[::1] bar
    cdef long long[::1] histogram
    cdef list pages
    cdef Py_ssize_t used, handed, min_size, max_size, top, held, values
    cdef double limit
    cdef readonly Py_ssize_t floor
    cdef readonly double itemsets
    cdef bint loose

    cdef Py_ssize_t start_record(self, Py_ssize_t count, Py_ssize_t size, Py_ssize_t optional) except -2 nogil
    cdef double subsets(self, Py_ssize_t required, Py_ssize_t optional) noexcept nogil
    cdef int tally(self, Py_ssize_t count, double itemsets) except -1 nogil
    cdef void raise_floor(self, Py_ssize_t count, double itemsets) noexcept nogil
    cdef int check(self, double itemsets) except -1 nogil
