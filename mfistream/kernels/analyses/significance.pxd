cdef double evidence(double a, double b, double c, double d) noexcept nogil
cdef double fisher(double a, double b, double c, double d) noexcept nogil
cdef bint is_significant(double a, double b, double c, double d, double log_level) noexcept nogil
