cdef enum:
    END_OF_SENTENCE = -1
