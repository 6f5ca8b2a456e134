#include "demangle/itanium.h"

#include "demangle/delphi.h"

enum { MAX_DEPTH = 32, MAX_SUBSTITUTIONS = 128, MAX_OUTPUT = 32 << 10 };

struct stretch {
    size_t at, size;
};

struct parser {
    struct text in;
    struct buffer *out;
    size_t start;
    unsigned depth;
    struct stretch earlier[MAX_SUBSTITUTIONS]; /* what S_, S0_ and so on stand for */
    size_t earlier_count;
};

static bool parse_type(struct parser *parser);

static bool accept(struct parser *parser, const char *text)
{
    return text_take(&parser->in, text);
}

static void remember(struct parser *parser, size_t start)
{
    if (parser->earlier_count < MAX_SUBSTITUTIONS)
        parser->earlier[parser->earlier_count++] =
            (struct stretch){start, parser->out->count - start};
}

static bool parse_substitution(struct parser *parser)
{
    size_t index = 0;
    for (; parser->in.size && *parser->in.at != '_' && index < MAX_SUBSTITUTIONS;
         parser->in = text_after(parser->in, 1)) {
        char digit = *parser->in.at;
        index = (index ? index - 1 : 0) * 36 +
                (uint8_t)(is_digit(digit) ? digit - '0' : digit - 'A' + 10) + 1;
    }
    if (!accept(parser, "_") || index >= parser->earlier_count)
        return false;
    put_again(parser->out, parser->earlier[index].at, parser->earlier[index].size);
    return true;
}

static bool parse_identifier(struct parser *parser)
{
    size_t size = 0;
    for (; parser->in.size && is_digit(*parser->in.at) && size < MAX_OUTPUT;
         parser->in = text_after(parser->in, 1))
        size = size * 10 + (size_t)(*parser->in.at - '0');
    if (!size || size > parser->in.size)
        return false;
    put_delphi_identifier((struct text){parser->in.at, size}, parser->out);
    parser->in = text_after(parser->in, size);
    return true;
}

static bool parse_arguments(struct parser *parser)
{
    for (char mark = '<'; !accept(parser, "E"); mark = ',') {
        put_number(parser->out, (uint8_t)mark, 1);
        if (!parse_type(parser))
            return false;
    }
    put_number(parser->out, '>', 1);
    return true;
}

/* A constructor's declared name is lost, so it gets the usual one. */
static bool parse_component(struct parser *parser)
{
    bool is_class_constructor = accept(parser, "v04cctr");
    if (is_class_constructor || accept(parser, "v04cdtr")) {
        put_text(parser->out, text_of(is_class_constructor ? "Create@" : "Destroy@"));
        return true;
    }
    if (parser->in.size < 2 || !strchr("CD", *parser->in.at))
        return parse_identifier(parser);
    put_text(parser->out, text_of(*parser->in.at == 'C' ? "Create" : "Destroy"));
    parser->in = text_after(parser->in, 2);
    return true;
}

/* After its N: the parts up to E. */
static bool parse_nested_name(struct parser *parser)
{
    size_t start = parser->out->count;
    accept(parser, "K");
    if (accept(parser, "S") && !parse_substitution(parser))
        return false;
    while (!accept(parser, "E")) {
        bool has_arguments = accept(parser, "I");
        if (!has_arguments && parser->out->count > start)
            put_number(parser->out, '.', 1);
        if (!(has_arguments ? parse_arguments(parser) : parse_component(parser)))
            return false;
        remember(parser, start);
    }
    return true;
}

static bool parse_builtin(struct parser *parser)
{
    static const char *const types[][2] = {
        {"v", "Pointer"},  {"b", "Boolean"}, {"c", "AnsiChar"}, {"w", "Char"},  {"Ds", "Char"},
        {"a", "ShortInt"}, {"h", "Byte"},    {"s", "SmallInt"}, {"t", "Word"},  {"i", "Integer"},
        {"j", "Cardinal"}, {"l", "LongInt"}, {"m", "LongWord"}, {"x", "Int64"}, {"y", "UInt64"},
        {"f", "Single"},   {"d", "Double"},  {"e", "Extended"}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (accept(parser, types[i][0])) {
            put_printf(parser->out, "System.%s", types[i][1]);
            return true;
        }
    }
    return false;
}

/* Delphi's objects are pointers without saying so. */
static bool parse_type(struct parser *parser)
{
    size_t start = parser->out->count;
    if (parser->depth > MAX_DEPTH || start - parser->start > MAX_OUTPUT || parser->out->has_failed)
        return false;
    parser->depth++;
    bool is_sound;
    if (accept(parser, "P") || accept(parser, "R") || accept(parser, "K")) {
        is_sound = parse_type(parser);
        remember(parser, start);
    } else {
        is_sound = accept(parser, "N")   ? parse_nested_name(parser)
                   : accept(parser, "S") ? parse_substitution(parser)
                                         : parse_builtin(parser);
    }
    parser->depth--;
    return is_sound;
}

bool itanium_demangle_pascal(struct text mangled, struct buffer *out)
{
    if (!text_starts(mangled, "_Z"))
        return false;
    struct parser parser = {.in = mangled, .out = out, .start = out->count};
    bool is_sound = (accept(&parser, "_ZN") || accept(&parser, "_ZTRN") ||
                     accept(&parser, "_ZTSN") || accept(&parser, "_ZTIN")) &&
                    parse_nested_name(&parser) && out->count > parser.start;
    if (!is_sound)
        out->count = parser.start;
    return is_sound;
}

bool itanium_pascal_parameters(struct text mangled, struct buffer *out)
{
    struct buffer whole = {0};
    struct parser parser = {.in = mangled, .out = &whole};
    size_t start = out->count;
    bool is_sound = accept(&parser, "_ZN") && parse_nested_name(&parser) && parser.in.size;
    /* Nothing refers back to the routine itself. */
    parser.earlier_count -= parser.earlier_count > 0;
    for (bool has_none = is_sound && text_is(parser.in, "v");
         is_sound && parser.in.size && !has_none;) {
        size_t type_at = whole.count;
        is_sound = parse_type(&parser);
        struct text type = text_after(buffer_text(&whole), type_at);
        const char *arguments = text_find(type, "<");
        const char *dot = text_find_last(arguments ? text_between(type.at, arguments) : type, ".");
        put_text(out, text_of(out->count > start ? "," : ""));
        put_text(out, text_between(dot ? dot + 1 : type.at, text_end(type)));
    }
    out->count = is_sound ? out->count : start;
    return buffer_close(&whole) && is_sound;
}

/* _ZZ, the outer routine's name without its _Z, an E, and then the inner one's own. */
bool itanium_is_nested_in(struct text inner, struct text outer)
{
    if (!text_take(&inner, "_ZZ") || !text_take(&outer, "_Z") || !text_has_prefix(inner, outer))
        return false;
    inner = text_after(inner, outer.size);
    return text_take(&inner, "E") && inner.size && is_digit(*inner.at);
}
