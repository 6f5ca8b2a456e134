/* Finds an image's debug sources beside it, or a source's image. */
#ifndef JOB_PAIRING_H
#define JOB_PAIRING_H

#include "io/folder.h"
#include "job/job.h"

/* `folder` keeps the last listing between calls, so that many files in one folder cost one. */

/* Sets those of `beside` that exist. */
bool find_sources(struct folder *folder, const char *image, char *beside[BESIDE_COUNT],
                  m2d_report *report);
bool has_source_beside(struct folder *folder, const char *image);
/* Sets the path of the image that has the source's name, if there is one. Two are an error. */
bool find_image(struct folder *folder, const char *source, char **found, m2d_report *report);

/* By content: a debug file is none, and a damaged image is one. Sets *is_readable, if given. */
bool is_image_file(const char *path, bool *is_readable);

#endif
