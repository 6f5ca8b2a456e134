/* The Itanium names that Delphi's Win64 compiler gives to Pascal routines, variables and types. */
#ifndef DEMANGLE_ITANIUM_H
#define DEMANGLE_ITANIUM_H

#include "base/buffer.h"

/* Appends Unit.Class.Method, without parameters. False, with nothing appended, for any other name.
 */
bool itanium_demangle_pascal(struct text mangled, struct buffer *out);

#endif
