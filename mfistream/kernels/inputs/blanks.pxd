cpdef str trim(str cell)
cdef bint is_ordinary(str text) except -1
