/* The listings of the folders in which files are looked for. Each folder is listed once. */
#ifndef FIND_LISTINGS_H
#define FIND_LISTINGS_H

#include "find/file_index.h"
#include "io/folder.h"

/* The folder that holds the path, which lasts as long as the listings do. NULL on failure. */
const struct folder *listing_around(m2d_listings *listings, const char *path);

/* The same for all that lies below a folder. */
const struct file_index *listing_below(m2d_listings *listings, const char *root);

#endif
