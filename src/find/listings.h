/* The listings of the folders in which files are looked for. Each folder is listed once. */
#ifndef FIND_LISTINGS_H
#define FIND_LISTINGS_H

#include "io/folder.h"

/* The folder that holds the path, which lasts as long as the listings do. NULL on failure. */
const struct folder *listing_around(m2d_listings *listings, const char *path);

#endif
