#include "code/palette.h"

#include <stddef.h>

_Static_assert(offsetof(struct stack_state, is_in_prologue) -
                       offsetof(struct stack_state, intact) ==
                   sizeof(uint64_t),
               "the flags that a rule follows from are read as one number");

bool palette_start(struct palette *palette)
{
    /* No state has these flags. */
    palette->known = array_new(1 << KNOWN_PAINT_BITS, sizeof *palette->known);
    if (palette->known)
        memset(palette->known, 0xFF, sizeof *palette->known << KNOWN_PAINT_BITS);
    return palette->known;
}

uint32_t palette_mix(struct palette *palette, const struct stack_state *state, unsigned lost)
{
    struct frame_rule rule;
    if (!stack_rule(state, &rule))
        return PAINT_DISPUTED;
    for (size_t i = 0; i < KEPT_COUNT; i++)
        rule.saved[i] = lost >> i & 1 ? 0 : rule.saved[i];
    rule.lost |= (uint8_t)lost;
    pthread_mutex_lock(&palette->rules->lock);
    uint32_t number = frames_add_rule(palette->rules->frames, &rule);
    pthread_mutex_unlock(&palette->rules->lock);
    return number == NONE ? PAINT_DISPUTED : paint_of_rule(number, rule.base_register == X86_EBP);
}
