/* The images below a folder. */
#ifndef FIND_IMAGES_H
#define FIND_IMAGES_H

#include "find/pairing.h"

struct image_walk {
    m2d_listings *listings;
    m2d_list skipped_folders; /* an item may be NULL */
    /* `relative` is the end of the path, from the root of the walk. */
    bool (*on_image)(void *context, const char *path, const char *relative);
    bool (*on_unlistable)(void *context, const struct folder *folder);
    void *context;
};

/* Visits each image, and each file that may be one but cannot be read as one, so that whoever opens
 * it reports why. Backups, hidden files and the entries of a symbol store are left out. */
bool walk_images(const char *root, const struct image_walk *walk);

#endif
