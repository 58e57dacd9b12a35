cdef Py_ssize_t write_digits(unsigned char[::1] text, long long value, Py_ssize_t digits, Py_ssize_t at) noexcept nogil
cdef Py_ssize_t write_decimal(unsigned char[::1] text, double value, Py_ssize_t at) noexcept nogil
cdef Py_ssize_t write_chance(unsigned char[::1] text, double value, Py_ssize_t at) noexcept nogil
