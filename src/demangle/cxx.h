/* The Itanium names of C++, for readers that would show them mangled. */
#ifndef DEMANGLE_CXX_H
#define DEMANGLE_CXX_H

#include "base/buffer.h"

/* Appends the name as C++ spells it. False, with nothing appended, for any other name and for one
 * past the limits. `mangled` ends in a NUL. */
bool cxx_demangle(struct text mangled, struct buffer *out);

#endif
