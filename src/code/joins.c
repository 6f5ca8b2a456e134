/* Where paths meet, their states must agree. */
#include "code/path.h"

static bool heights_differ(const struct stack_state *a, const struct stack_state *b)
{
    return a->is_exact && b->is_exact &&
           (a->height != b->height || a->depends_on_flag != b->depends_on_flag);
}

static bool frames_differ(const struct stack_state *a, const struct stack_state *b)
{
    return a->is_framed != b->is_framed || (a->is_framed && a->frame != b->frame);
}

/* For two paths to one place, `rva`. False if the later one cannot really lead there. With a frame
 * pointer, heights may differ. */
static bool reconcile(struct walk *walk, const struct stack_state *first, const struct path *path,
                      const struct stack_state *later, uint32_t rva)
{
    const struct correction *correction = correction_at(walk, rva);
    if (!frames_differ(first, later) && (first->is_framed || !heights_differ(first, later) ||
                                         (correction && correction->kind == HEIGHT_VARIES)))
        return true;
    bool can_be_a_guess =
        !frames_differ(first, later) && first->depends_on_flag == later->depends_on_flag;
    if (can_be_a_guess &&
        correct_a_guess(walk, later->last_guess, first->last_guess, later->height - first->height))
        return false;
    if (is_just_after_call(path) && rva == path->at)
        return false;
    if (can_be_a_guess && !correction)
        add_correction(walk, (struct correction){.rva = rva, .kind = HEIGHT_VARIES});
    else
        blame_last_call(walk, first->is_framed ? path->last_call : 0, WALK_OPEN);
    return false;
}

/* Leaves in the label what holds on both paths. False if the later one cannot really lead there. */
static bool meet(struct walk *walk, struct arrival *label, const struct path *path,
                 const struct stack_state *later)
{
    if (!reconcile(walk, &label->state, path, later, label->rva))
        return false;
    label->state.is_exact &= !heights_differ(&label->state, later);
    stack_meet(&label->state, later);
    return true;
}

static inline bool are_equal(const struct stack_state *a, const struct stack_state *b)
{
    uint32_t differences = 0;
    for (size_t at = 0; at < sizeof *a; at += sizeof differences)
        differences |= load32((const uint8_t *)a + at) ^ load32((const uint8_t *)b + at);
    return !differences;
}

/* The path leads to code that has been walked, with the state that the run has. */
static void rejoin(struct walk *walk, const struct path *path, uint32_t rva,
                   const struct stack_state *state)
{
    const struct stack_state *walked =
        &walk->runs.items[marked_index(walk, *mark_at(walk, rva))].state;
    if (are_equal(walked, state) || !reconcile(walk, walked, path, state, rva))
        return;
    walk->result.lost |= stack_disagreement(walked, state);
    bool has_lost_height = !walked->is_framed && walked->is_exact && !state->is_exact &&
                           !walk->result.has_gaps_in_knowledge;
    if (has_lost_height || heights_differ(walked, state))
        add_correction(walk, (struct correction){.rva = rva, .kind = HEIGHT_VARIES});
}

void walk_reach_slowly(struct walk *walk, const struct path *path, uint32_t rva,
                       const struct stack_state *state)
{
    bool is_tail_call = is_as_on_entry(state) && rva != walk->result.procedure.start &&
                        is_known_start(walk->known, rva);
    if (is_tail_call || !lies_in_piece(walk, rva)) {
        walk_depart(walk, path, rva, state);
        return;
    }
    uint32_t mark = *mark_at(walk, rva);
    if (!is_marked(walk, mark)) {
        walk_add_label(walk, path, rva, state);
    } else if (mark & MARK_AWAITED) {
        struct arrival *label = &walk->labels.items[marked_index(walk, mark)];
        if (!are_equal(&label->state, state))
            meet(walk, label, path, state);
    } else {
        rejoin(walk, path, rva, state);
    }
}

bool walk_join(struct walk *walk, struct path *path, uint32_t mark)
{
    if (!(mark & MARK_AWAITED)) {
        rejoin(walk, path, path->at, &path->state);
        return false;
    }
    const struct arrival *label = &walk->labels.items[marked_index(walk, mark)];
    if (!are_equal(&label->state, &path->state)) {
        struct arrival met = *label;
        if (!meet(walk, &met, path, &path->state))
            return false;
        path->state = met.state;
        path->has_changed = true;
    }
    path->straight_from = path->at;
    path->after_call = 0;
    path->may_have_leftovers = false;
    return true;
}
