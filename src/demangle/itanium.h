/* The Itanium names that Delphi's Win64 compiler gives to Pascal routines, variables and types. */
#ifndef DEMANGLE_ITANIUM_H
#define DEMANGLE_ITANIUM_H

#include "base/buffer.h"

/* Appends Unit.Class.Method, without parameters. False, with nothing appended, for any other
 * name. */
bool itanium_demangle_pascal(struct text mangled, struct buffer *out);

/* Appends the types of a routine's parameters, without their units and parted by commas. False,
 * with nothing appended, if they are not understood. */
bool itanium_pascal_parameters(struct text mangled, struct buffer *out);

/* Whether the first is the name of a routine that lies directly within the second. */
bool itanium_is_nested_in(struct text inner, struct text outer);

#endif
