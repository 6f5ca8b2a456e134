#include "read/name_decoder.h"

bool decode_text(struct name_decoder *decoder, struct text *text)
{
    decoder->is_invalid = false;
    if (!decoder->converter && !(decoder->converter = os_decoder_new(decoder->encoding)))
        return false;
    char *room = (char *)buffer_room(&decoder->decoded, text->size * OS_DECODE_GROWTH);
    size_t size = 0;
    if (!room)
        return false;
    decoder->is_invalid = !os_decode(decoder->converter, text->at, text->size, room, &size);
    if (!decoder->is_invalid)
        *text = (struct text){room, size};
    return !decoder->is_invalid;
}

bool decode_name(struct name_decoder *decoder, struct text *name)
{
    if (text_is_ascii(*name) || !name->size)
        return true;
    bool needs_decoding = decoder->encoding && !(decoder->is_mostly_utf8 && text_is_utf8(*name));
    if (needs_decoding && !decode_text(decoder, name))
        return false;
    decoder->is_invalid = memchr(name->at, 0, name->size) || !text_is_utf8(*name);
    return !decoder->is_invalid;
}

bool name_decoder_fail(const struct name_decoder *decoder, struct text name, const char *file,
                       uint64_t line, m2d_report *report)
{
    if (decoder->is_invalid && memchr(name.at, 0, name.size))
        report_add(report, M2D_ERROR, file, line,
                   "a name holds a NUL byte\nThe file is damaged: build the program again.");
    else if (decoder->is_invalid)
        report_add(report, M2D_ERROR, file, line,
                   "the name \"%.*s\" is not valid %s\n"
                   "Pass the code page of the machine that built it, such as --encoding cp1252.",
                   TEXT_ARGS(name), decoder->encoding ? decoder->encoding : "UTF-8");
    return false;
}

void name_decoder_free(struct name_decoder *decoder)
{
    os_decoder_free(decoder->converter);
    buffer_close(&decoder->decoded);
}
