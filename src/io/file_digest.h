/* Hashes of whole files. */
#ifndef IO_FILE_DIGEST_H
#define IO_FILE_DIGEST_H

#include "base/digest.h"
#include "io/view.h"

/* The digest of the digests of each 128 KiB of a view, which undo records store: it cannot change.
 * If `word_sum` is given, it gets the sum of the view's 16-bit words, modulo 0xFFFF. */
bool digest_view(const struct view *view, unsigned threads, struct digest *digest,
                 uint32_t *word_sum, m2d_report *report);

/* Sets whether two views hold the same bytes. */
bool views_compare(const struct view *a, const struct view *b, bool *are_equal, m2d_report *report);

#endif
