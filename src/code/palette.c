#include "code/palette.h"

uint32_t palette_mix(struct shared_rules *rules, const struct stack_state *state, unsigned lost)
{
    struct frame_rule rule;
    if (!stack_rule(state, &rule))
        return PAINT_DISPUTED;
    for (size_t i = 0; i < KEPT_COUNT; i++)
        rule.saved[i] = lost >> i & 1 ? 0 : rule.saved[i];
    rule.lost |= (uint8_t)lost;
    pthread_mutex_lock(&rules->lock);
    uint32_t number = frames_add_rule(rules->frames, &rule);
    pthread_mutex_unlock(&rules->lock);
    return number == NONE ? PAINT_DISPUTED : paint_of_rule(number, rule.base_register == X86_EBP);
}
