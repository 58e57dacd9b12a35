cdef double support(double count, double total) noexcept nogil
cdef double confidence(double count, double antecedent) noexcept nogil
cdef double lift(double count, double antecedent, double consequent, double total) noexcept nogil
cdef double leverage(double count, double antecedent, double consequent, double total) noexcept nogil
cdef double conviction(double count, double antecedent, double consequent, double total) noexcept nogil
cdef double p_value(double count, double antecedent, double consequent, double total) noexcept nogil
