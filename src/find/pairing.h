/* Which files belong together by their names: an image, and the debug sources beside it. */
#ifndef FIND_PAIRING_H
#define FIND_PAIRING_H

#include "find/listings.h"
#include "io/view.h"

/* Adds the paths of the sources that lie beside an image or, failing that, beside what it links
 * to. */
bool find_beside(m2d_listings *listings, const char *image, struct paths *sources,
                 m2d_report *report);

/* Sets the path of the file with that name, in any letter case, in the image's folder, or NULL. */
bool find_named_beside(m2d_listings *listings, const char *image, struct text name, char **path,
                       m2d_report *report);

/* Sets the path of the image that has the source's name, or NULL. Two are an error. */
bool find_image(m2d_listings *listings, const char *source, char **image, m2d_report *report);

/* By content: a debug file is none, and a damaged image is one. */
bool is_image(const struct view *file);

/* Whether the name is that of a copy that somebody keeps, such as app.bak. */
bool is_backup_name(struct text name);

#endif
