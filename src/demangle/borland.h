/* Borland's 32-bit mangling: @Unit@Class@Method$qqri. */
#ifndef DEMANGLE_BORLAND_H
#define DEMANGLE_BORLAND_H

#include "base/buffer.h"

enum name_style {
    STYLE_CXX,   /* Unit::Class::Method(int), as ilink's maps have it */
    STYLE_PASCAL /* Unit.Class.Method, as Delphi's have it */
};

/* Appends the readable name. False, with nothing appended, if it is not such a name. */
bool borland_demangle(struct text mangled, enum name_style style, struct buffer *out);

#endif
