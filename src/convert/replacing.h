/* Which files an output may replace without --force: only those that can be made again. */
#ifndef CONVERT_REPLACING_H
#define CONVERT_REPLACING_H

#include "convert/workspace.h"

/* For -o. `original` is the digest of the input as the linker wrote it. `program` is the input's
 * program_identity, or NULL for `strip`, whose results carry no sign of where they came from. */
bool check_output_replaceable(const struct workspace *space, struct digest original,
                              const struct digest *program);

/* A side file must be map2dwarf's, and no other image's. `id` is that of the build in hand. */
bool check_side_file_replaceable(const struct workspace *space, const struct output_kind *kind,
                                 struct digest id);

#endif
