#include "model/agreement.h"

/* The last two words of a name, which are the routine's own and its class's or unit's. */
struct last_words {
    struct text owner, own;
};

static bool is_letter_or_digit(char c)
{
    return is_digit(c) || (lower_case(c) >= 'a' && lower_case(c) <= 'z') || (c & 0x80);
}

/* Spellings differ in their marks, such as @, & and _, in generic arguments, and in parameters. */
static struct last_words last_words_of(struct text name)
{
    struct last_words words = {{name.at, 0}, {name.at, 0}};
    bool starts_word = true;
    for (size_t i = 0, depth = 0; i < name.size && (depth || name.at[i] != '('); i++) {
        char c = name.at[i];
        depth += c == '<' || c == '{';
        if (!depth && is_letter_or_digit(c)) {
            if (starts_word)
                words = (struct last_words){words.own, {name.at + i, 0}};
            words.own = text_between(words.own.at, name.at + i + 1);
            starts_word = false;
        }
        starts_word |= !depth && (c == '.' || c == ':');
        depth -= depth && (c == '>' || c == '}');
    }
    return words;
}

static bool words_agree(struct text a, struct text b)
{
    size_t i = 0, j = 0;
    for (;; i++, j++) {
        while (i < a.size && !is_letter_or_digit(a.at[i]))
            i++;
        while (j < b.size && !is_letter_or_digit(b.at[j]))
            j++;
        if (i == a.size || j == b.size || lower_case(a.at[i]) != lower_case(b.at[j]))
            return i == a.size && j == b.size;
    }
}

bool names_agree(struct text declared, struct text derived)
{
    if (text_equal(declared, derived) || text_find(derived, "_Z"))
        return true;
    struct last_words wanted = last_words_of(declared), actual = last_words_of(derived);
    /* Mangling loses the name of a constructor or destructor. */
    bool has_lost_name = text_is(actual.own, "Create") || text_is(actual.own, "Destroy");
    return words_agree(wanted.owner, actual.owner) &&
           (has_lost_name || words_agree(wanted.own, actual.own));
}

/* Whether one of the routines near this one has that very name. A stale source shifts or swaps
 * names among neighbours, which no difference in spelling does. */
static bool is_name_of_neighbour(const struct model *full, const struct routine *routine,
                                 struct text name)
{
    enum { REACH = 256 };
    size_t index = (size_t)(routine - full->routines.items);
    for (size_t i = index - MIN(index, (size_t)REACH); i < MIN(index + REACH, full->routines.count);
         i++)
        if (text_equal(full->routines.items[i].name, name))
            return true;
    return false;
}

const struct routine *model_contradiction(const struct model *full, const struct model *list,
                                          const struct routine **contradicted)
{
    enum { TOLERATED_ONE_IN = 10, MOST_EXAMINED = 1000 };
    const struct routine *first = NULL;
    size_t compared = 0, differing = 0;
    FOR_EACH (const struct routine, claimed, list->routines) {
        const struct routine *actual =
            claimed->naming == NAMING_DECLARED ? model_routine_at(full, claimed->start) : NULL;
        if (!actual || actual->naming == NAMING_MADE_UP)
            continue;
        compared++;
        if (actual->start == claimed->start && names_agree(claimed->name, actual->name))
            continue;
        bool is_proof =
            differing++ < MOST_EXAMINED && is_name_of_neighbour(full, actual, claimed->name);
        if (is_proof || !first) {
            first = claimed;
            *contradicted = actual;
        }
        if (is_proof)
            return first;
    }
    return differing > 1 && differing > compared / TOLERATED_ONE_IN ? first : NULL;
}

static struct text word_at(struct text text)
{
    size_t size = 0;
    while (size < text.size && (is_letter_or_digit(text.at[size]) || text.at[size] == '_'))
        size++;
    return (struct text){text.at, size};
}

static bool has_small_letter(struct text word)
{
    for (size_t i = 0; i < word.size; i++)
        if (word.at[i] >= 'a' && word.at[i] <= 'z')
            return true;
    return false;
}

void copy_letter_case(char *name, size_t size, struct text spelled)
{
    enum { LONGEST = 1024 };
    struct text word, model;
    for (size_t at = 0; at < MIN(size, (size_t)LONGEST); at += word.size + 1) {
        word = word_at((struct text){name + at, size - at});
        for (size_t from = 0; from < MIN(spelled.size, (size_t)LONGEST); from += model.size + 1) {
            model = word_at(text_after(spelled, from));
            if (text_equal_nocase(word, model) && has_small_letter(model))
                memcpy(name + at, model.at, model.size);
        }
    }
}
