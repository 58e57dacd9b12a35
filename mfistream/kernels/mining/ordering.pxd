cdef Py_ssize_t compare_itemsets(int[::1] records, Py_ssize_t one, int[::1] others, Py_ssize_t other) noexcept nogil
cdef Py_ssize_t sort_span(int[::1] values, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
