/* Where a symbol store keeps each file. Paths are from malloc, or NULL. */
#ifndef FIND_STORE_H
#define FIND_STORE_H

#include "pe/image.h"

/* STORE/NAME/KEY/NAME, as Microsoft's symbol servers have it. */
char *store_entry_path(const char *store, const char *name, const char *key);

/* The name under which a PDB is filed: the one that its image asks for. NULL if that is none, or
 * would lead out of the store. */
const char *store_pdb_name(const struct build_id *id);
char *store_pdb_path(const char *store, const char *name, const struct build_id *id);

/* STORE/.build-id/xx/yyyy.debug, where gdb looks. An image that has no build id, since it could not
 * be edited, has the digest of its bytes in that place. */
char *store_debug_path(const char *store, const struct pe_image *image, m2d_report *report);

/* Whether a file lies where store_entry_path would put it, in some store. */
bool is_store_entry(const char *path);

/* For reading from a store, which may be NULL: fails if it is no folder. */
bool check_store(const char *store, m2d_report *report);

#endif
