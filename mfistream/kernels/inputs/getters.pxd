cimport cython


@cython.final
cdef class Finder:
    cdef public str name
    cdef object look_for

    cdef object find(self, object record)
