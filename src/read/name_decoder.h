/* Turns a source's names into the UTF-8 of the model. Set `encoding`, and zero the rest. */
#ifndef READ_NAME_DECODER_H
#define READ_NAME_DECODER_H

#include "base/buffer.h"
#include "base/report.h"
#include "os/os.h"

struct name_decoder {
    const char *encoding; /* NULL for UTF-8 */
    bool is_mostly_utf8;  /* by its format, so the encoding is only for a name that is not */
    struct os_decoder *converter;
    struct buffer decoded;
    bool is_invalid; /* why the last call failed, if not for memory */
};

/* Both point the text at its UTF-8, which lasts until the next call. */
bool decode_text(struct name_decoder *decoder, struct text *text);
/* A name may also not hold a NUL. */
bool decode_name(struct name_decoder *decoder, struct text *name);

/* After decode_name failed. `line` may be 0. Is false. */
bool name_decoder_fail(const struct name_decoder *decoder, struct text name, const char *file,
                       uint64_t line, m2d_report *report);
void name_decoder_free(struct name_decoder *decoder);

#endif
