#include "demangle/borland.h"

#include "demangle/delphi.h"

/* Limits that no real name comes near. Back references could otherwise double a name at each
 * step. */
enum { MAX_DEPTH = 32, MAX_ARGUMENTS = 36, MAX_OUTPUT = 32 << 10 };
enum { HASHED_SIZE = 240 };

/* A stretch of the output. */
struct stretch {
    size_t at, size;
};

struct parser {
    struct text in;
    struct buffer *out;
    size_t start;
    enum name_style style;
    unsigned depth;
    bool is_bad;
    struct stretch class; /* the last name that was no operator's: a constructor repeats it */
};

static void parse_type(struct parser *parser);
static void parse_arguments(struct parser *parser, char end);
static bool parse_special(struct parser *parser);

static void say(struct parser *parser, const char *text)
{
    put_text(parser->out, text_of(text));
}

static void repeat(struct parser *parser, struct stretch span)
{
    put_again(parser->out, span.at, span.size);
}

static struct stretch span_from(const struct parser *parser, size_t start)
{
    return (struct stretch){start, parser->out->count - start};
}

static bool accept(struct parser *parser, const char *text)
{
    return text_take(&parser->in, text);
}

static bool has_more(struct parser *parser, char end)
{
    parser->is_bad |= parser->depth > MAX_DEPTH ||
                      parser->out->count - parser->start > MAX_OUTPUT || parser->out->has_failed;
    return !parser->is_bad && parser->in.size && *parser->in.at != end;
}

/* `ends` has one character or two. */
static struct text take_until(struct parser *parser, const char *ends)
{
    size_t size = 0;
    while (size < parser->in.size && parser->in.at[size] != ends[0] &&
           parser->in.at[size] != ends[1])
        size++;
    struct text taken = {parser->in.at, size};
    parser->in = text_after(parser->in, size);
    return taken;
}

static const char *separator(const struct parser *parser)
{
    return parser->style == STYLE_CXX ? "::" : ".";
}

static void close_template(struct parser *parser)
{
    bool is_nested = parser->style == STYLE_CXX && text_ends(buffer_text(parser->out), ">");
    say(parser, is_nested ? " >" : ">");
}

/* A name, or %name$arguments%. Returns the name without its arguments. */
static struct stretch parse_component(struct parser *parser)
{
    size_t start = parser->out->count;
    bool is_template = accept(parser, "%");
    bool is_special = is_template && parse_special(parser);
    struct text name = is_special ? text_of("") : take_until(parser, is_template ? "$%" : "@$");
    if (is_template && parser->style == STYLE_PASCAL)
        put_delphi_identifier(name, parser->out);
    else
        put_text(parser->out, name);
    struct stretch bare = span_from(parser, start);
    if (is_template) {
        parser->is_bad |= !accept(parser, "$");
        say(parser, text_ends(buffer_text(parser->out), "<") ? " <" : "<");
        parse_arguments(parser, '%');
        close_template(parser);
        parser->is_bad |= !accept(parser, "%");
    }
    return bare;
}

/* A length, and then that many characters of a qualified name. */
static void parse_class_type(struct parser *parser)
{
    size_t size = 0;
    for (; parser->in.size && is_digit(*parser->in.at) && size < MAX_OUTPUT;
         parser->in = text_after(parser->in, 1))
        size = size * 10 + (size_t)(*parser->in.at - '0');
    parser->is_bad |= size > parser->in.size;
    struct text rest = text_after(parser->in, MIN(size, parser->in.size));
    parser->in.size -= rest.size;
    while (has_more(parser, '\0')) {
        parse_component(parser);
        if (accept(parser, "@"))
            say(parser, separator(parser));
        else if (parser->in.size)
            put_text(parser->out, take_until(parser, "@"));
    }
    parser->in = rest;
}

static void skip_calling_convention(struct parser *parser)
{
    while (parser->in.size > 1 && *parser->in.at == 'q')
        parser->in = text_after(parser->in, 2);
}

/* The result comes last in the mangling and first in C++, so it is moved to the front. */
static void parse_function_type(struct parser *parser, const char *declarator)
{
    size_t start = parser->out->count;
    skip_calling_convention(parser);
    put_printf(parser->out, " (%s)(", declarator);
    parse_arguments(parser, '$');
    say(parser, ")");
    struct stretch rest = span_from(parser, start);
    parser->is_bad |= !accept(parser, "$");
    parse_type(parser);
    repeat(parser, rest);
    if (!parser->out->has_failed) {
        parser->out->count -= rest.size;
        memmove(parser->out->items + start, parser->out->items + start + rest.size,
                parser->out->count - start);
    }
}

static bool parse_builtin(struct parser *parser)
{
    static const char *const types[][3] = {
        {"v", "void", "Pointer"},
        {"uc", "unsigned char", "Byte"},
        {"zc", "signed char", "ShortInt"},
        {"c", "char", "AnsiChar"},
        {"us", "unsigned short", "Word"},
        {"s", "short", "SmallInt"},
        {"ui", "unsigned int", "Cardinal"},
        {"i", "int", "Integer"},
        {"ul", "unsigned long", "Cardinal"},
        {"l", "long", "Integer"},
        {"uj", "unsigned long long", "UInt64"},
        {"j", "long long", "Int64"},
        {"f", "float", "Single"},
        {"d", "double", "Double"},
        {"g", "long double", "Extended"},
        {"o", "bool", "Boolean"},
        {"b", "wchar_t", "Char"},
        {"Cs", "char16_t", "Char"},
        {"Ci", "char32_t", "UCS4Char"},
        {"e", "...", "..."},
    };
    bool is_pascal = parser->style == STYLE_PASCAL;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (accept(parser, types[i][0])) {
            say(parser, is_pascal ? "System." : "");
            say(parser, types[i][1 + is_pascal]);
            return true;
        }
    }
    return false;
}

static void parse_pointer(struct parser *parser, const char *mark)
{
    if (accept(parser, "q")) {
        parse_function_type(parser, mark + (*mark == ' '));
        return;
    }
    parse_type(parser);
    /* Delphi's objects are pointers without saying so. */
    if (parser->style == STYLE_CXX)
        say(parser, mark);
}

static void parse_unqualified_type(struct parser *parser)
{
    if (parser->in.size && is_digit(*parser->in.at)) {
        parse_class_type(parser);
    } else if (accept(parser, "p")) {
        parse_pointer(parser, " *");
    } else if (accept(parser, "r")) {
        parse_pointer(parser, "&");
    } else if (accept(parser, "h")) {
        parse_pointer(parser, "&&");
    } else if (accept(parser, "q")) {
        parse_function_type(parser, "");
    } else if (accept(parser, "M")) {
        parse_type(parser);
        say(parser, "::* ");
        parse_type(parser);
    } else if (accept(parser, "a")) {
        struct text size = take_until(parser, "$");
        parser->is_bad |= !accept(parser, "$");
        parse_type(parser);
        put_printf(parser->out, "[%.*s]", TEXT_ARGS(size));
    } else {
        parser->is_bad |= !parse_builtin(parser);
    }
}

static void parse_type(struct parser *parser)
{
    parser->depth++;
    parser->is_bad |= !has_more(parser, '\0');
    while (!parser->is_bad) {
        if (accept(parser, "x")) {
            say(parser, parser->style == STYLE_CXX ? "const " : "");
        } else if (accept(parser, "w")) {
            say(parser, "volatile ");
        } else if (!accept(parser, "yn") && !accept(parser, "yf")) { /* a closure's marks */
            parse_unqualified_type(parser);
            break;
        }
    }
    parser->depth--;
}

/* A template's argument may be a value: its type, $, a letter for its kind, the value, and $. */
static void parse_value(struct parser *parser, size_t type_start)
{
    parser->out->count = type_start;
    parser->in = text_after(parser->in, MIN(parser->in.size, 1));
    put_text(parser->out, take_until(parser, "$"));
    parser->is_bad |= !accept(parser, "$");
}

/* t and a digit stand for an earlier argument. */
static void parse_arguments(struct parser *parser, char end)
{
    static const char digits[] = "123456789abcdefghijklmnopqrstuvwxyz";
    struct stretch earlier[MAX_ARGUMENTS] = {{0}};
    if (end != '%' && accept(parser, "v"))
        return;
    for (size_t count = 0; has_more(parser, end); count++) {
        /* V starts a template's pack of arguments, which may be empty. */
        if (end == '%' && accept(parser, "V") && !has_more(parser, end))
            break;
        if (count)
            say(parser, parser->style == STYLE_CXX ? ", " : ",");
        size_t start = parser->out->count;
        const char *digit =
            parser->in.size > 1 && *parser->in.at == 't' ? strchr(digits, parser->in.at[1]) : NULL;
        if (digit) {
            parser->in = text_after(parser->in, 2);
            parser->is_bad |= (size_t)(digit - digits) >= count;
            repeat(parser, earlier[digit - digits]);
        } else {
            parse_type(parser);
        }
        if (end == '%' && accept(parser, "$"))
            parse_value(parser, start);
        if (count < MAX_ARGUMENTS)
            earlier[count] = span_from(parser, start);
    }
}

static const char *operator_sign(struct text code)
{
    static const char *const signs[][2] = {
        {"add", "+"},       {"adr", "&"},   {"and", "&"},        {"arow", "->"},   {"arwm", "->*"},
        {"asg", "="},       {"call", "()"}, {"cmp", "~"},        {"coma", ","},    {"dec", "--"},
        {"dele", "delete"}, {"div", "/"},   {"dla", "delete[]"}, {"eql", "=="},    {"geq", ">="},
        {"gtr", ">"},       {"inc", "++"},  {"ind", "*"},        {"land", "&&"},   {"leq", "<="},
        {"lor", "||"},      {"lsh", "<<"},  {"lss", "<"},        {"mod", "%"},     {"mul", "*"},
        {"neq", "!="},      {"new", "new"}, {"not", "!"},        {"nwa", "new[]"}, {"or", "|"},
        {"rand", "&="},     {"rdiv", "/="}, {"rlsh", "<<="},     {"rmin", "-="},   {"rmod", "%="},
        {"rmul", "*="},     {"ror", "|="},  {"rplu", "+="},      {"rrsh", ">>="},  {"rsh", ">>"},
        {"rxor", "^="},     {"sub", "-"},   {"subs", "[]"},      {"xor", "^"},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_is(code, signs[i][0]))
            return signs[i][1];
    return NULL;
}

/* Constructors, destructors and operators have a code in place of a name. Delphi's declared name of
 * a constructor is lost, so it gets the usual one. False if no code follows. */
static bool parse_special(struct parser *parser)
{
    if (accept(parser, "$o")) {
        say(parser, "operator ");
        parse_type(parser);
        return true;
    }
    if (!accept(parser, "$b"))
        return false;
    struct text code = take_until(parser, "$");
    const char *sign = operator_sign(code);
    bool is_of_class = text_is(code, "cctr") || text_is(code, "cdtr");
    bool is_destructor = text_starts(code, "dtr") || text_is(code, "cdtr");
    if (sign) {
        put_printf(parser->out, "operator %s", sign);
    } else if (!is_destructor && !is_of_class && !text_starts(code, "ctr")) {
        parser->is_bad = true;
    } else if (parser->style == STYLE_PASCAL) {
        say(parser, is_destructor ? "Destroy" : "Create");
        say(parser, is_of_class ? "@" : "");
    } else {
        say(parser, is_destructor ? "~" : "");
        repeat(parser, parser->class);
    }
    return true;
}

/* A second @ marks a helper of the compiler, which Delphi writes as @Name. A last one marks a class
 * constructor or destructor. An operator's & is stored as _. */
static void parse_name(struct parser *parser)
{
    bool is_pascal = parser->style == STYLE_PASCAL;
    while (has_more(parser, '\0')) {
        if (accept(parser, "@"))
            say(parser, is_pascal ? "@" : "");
        if (is_pascal && accept(parser, "_op_"))
            say(parser, "&op_");
        if (!parse_special(parser))
            parser->class = parse_component(parser);
        if (!accept(parser, "@"))
            return;
        say(parser, is_pascal && !parser->in.size ? "@" : separator(parser));
    }
}

static void parse_signature(struct parser *parser)
{
    bool is_const = accept(parser, "x");
    accept(parser, "w");
    parser->is_bad |= !accept(parser, "q");
    skip_calling_convention(parser);
    say(parser, "(");
    parse_arguments(parser, '$'); /* a template function's result follows */
    say(parser, is_const ? ") const" : ")");
}

bool borland_demangle(struct text mangled, enum name_style style, struct buffer *out)
{
    struct parser parser = {.in = mangled, .out = out, .start = out->count, .style = style};
    /* A package built in the IDE leaves out the unit, and its @. */
    if (!accept(&parser, "@") && (style == STYLE_CXX || !text_find(mangled, "@")))
        return false;
    parse_name(&parser);
    size_t name_end = parser.is_bad ? parser.start : out->count;
    if (style == STYLE_CXX && accept(&parser, "$"))
        parse_signature(&parser);
    /* The compiler replaces the end of a long name by a hash, which mostly spares all but its
     * types. */
    if (parser.is_bad && mangled.size >= HASHED_SIZE) {
        out->count = name_end;
        parser.is_bad = false;
    }
    if (parser.is_bad)
        out->count = parser.start;
    return out->count > parser.start;
}
