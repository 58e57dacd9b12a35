cimport cython


@cython.final
cdef class CodedColumn:
    cdef list values, ids
    cdef const int[::1] codes
    cdef object looked_up_in


@cython.final
cdef class Stretch:
    cdef CodedColumn column
    cdef Py_ssize_t start, stop
