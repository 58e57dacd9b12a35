cimport cython


@cython.final
cdef class Pieces:
    cdef unsigned char[::1] text
    cdef int[::1] starts
    cdef Py_ssize_t longest

    cdef inline Py_ssize_t length(self, Py_ssize_t piece) noexcept nogil
    cdef Py_ssize_t write(self, Py_ssize_t piece, unsigned char[::1] text, Py_ssize_t at) noexcept nogil
    cdef Py_ssize_t write_from(
        self, Py_ssize_t piece, Py_ssize_t skipped, unsigned char[::1] text, Py_ssize_t at
    ) noexcept nogil


@cython.final
cdef class Formatter:
    cdef Pieces fixed, openings, items
    cdef unsigned char[::1] text, tails
    cdef int[::1] records, tail_counts, tail_lengths
    cdef long long[::1] gaps, lines, tail_sides
    cdef readonly Py_ssize_t position
    cdef Py_ssize_t measures, tail_bytes, omitted
    cdef long long total
    cdef bint rules, shows_support

    cdef Py_ssize_t longest_row(self, Pieces spelled) noexcept nogil
    cdef int make_room(self, Py_ssize_t size) except -1
    cdef void set_total(self, long long total) noexcept nogil
    cdef void remember_tail(self, Py_ssize_t slot, long long count, long long sides) noexcept nogil
    cdef inline Py_ssize_t write_row(self, Pieces spelled, Py_ssize_t row, long long count, Py_ssize_t at) noexcept nogil
    cdef Py_ssize_t write_records(self) noexcept nogil
    cdef inline Py_ssize_t write_tail(self, long long count, long long sides, Py_ssize_t at) noexcept nogil
    cdef Py_ssize_t write_rule(self, Py_ssize_t at) noexcept nogil
    cdef Py_ssize_t write_ratio(
        self, Py_ssize_t measure, double count, double left, double right, Py_ssize_t at
    ) noexcept nogil
