from mfistream.kernels.mining.phases cimport Phases


cdef class HistoryWriter:
    cdef int[::1] cells
    cdef object claim

    cdef Py_ssize_t write(self, Phases phases) except -2 nogil


cdef class CountWriter(HistoryWriter):
    cdef int[::1] phase_of
    cdef signed char[::1] small_cells
    cdef long long[::1] places, positions
    cdef Py_ssize_t lists

    cdef Py_ssize_t write(self, Phases phases) except -2 nogil


cdef class ChangeWriter(HistoryWriter):
    cdef Py_ssize_t place, end

    cdef Py_ssize_t write(self, Phases phases) except -2 nogil
