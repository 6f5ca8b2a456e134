/* Where paths meet, their states must agree. */
#include "code/path.h"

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
    if (!frames_differ(first, later) && (first->is_framed || !stack_heights_differ(first, later) ||
                                         (correction && correction->kind == HEIGHT_VARIES)))
        return true;
    bool can_be_a_guess =
        !frames_differ(first, later) && first->depends_on_flag == later->depends_on_flag;
    if (can_be_a_guess &&
        correct_a_guess(walk, later->last_guess, first->last_guess, later->height - first->height))
        return false;
    if (is_just_after_call(walk, path) && rva == path->at)
        return false;
    if (can_be_a_guess && !correction)
        add_correction(walk, (struct correction){.rva = rva, .kind = HEIGHT_VARIES});
    else
        blame_last_call(walk, first->is_framed ? last_call_of(walk, path) : 0, WALK_OPEN);
    return false;
}

/* The number of what holds on both paths to a label, or 0 if the later one cannot really lead
 * there. */
static unsigned meet(struct walk *walk, const struct path *path, uint32_t rva, unsigned number)
{
    unsigned first = marked_state(*mark_at(walk, rva));
    return reconcile(walk, state_numbered(walk, first), path, state_numbered(walk, number), rva)
               ? states_meet(&walk->states, first, number)
               : 0;
}

/* The path leads to code that has been walked, with the state that its mark has. */
static void rejoin(struct walk *walk, const struct path *path, uint32_t rva, unsigned number)
{
    const struct stack_state *walked = state_numbered(walk, marked_state(*mark_at(walk, rva))),
                             *state = state_numbered(walk, number);
    if (walked == state || !reconcile(walk, walked, path, state, rva))
        return;
    walk->result.lost |= stack_disagreement(walked, state);
    bool has_lost_height =
        stack_rests_on_height(walked) && !state->is_exact && !walk->result.has_gaps_in_knowledge;
    if (has_lost_height || stack_heights_differ(walked, state))
        add_correction(walk, (struct correction){.rva = rva, .kind = HEIGHT_VARIES});
}

void walk_reach_slowly(struct walk *walk, const struct path *path, uint32_t rva, unsigned number)
{
    const struct stack_state *state = state_numbered(walk, number);
    bool is_tail_call = is_as_on_entry(state) && rva != walk->result.procedure.start &&
                        is_known_start(walk->known, rva);
    if (is_tail_call || !lies_in_piece(walk, rva)) {
        walk_depart(walk, path, rva, state);
        return;
    }
    uint32_t *mark = mark_at(walk, rva);
    if (!is_marked(walk, *mark))
        walk_add_label(walk, path, rva, number);
    else if (!(*mark & MARK_AWAITED))
        rejoin(walk, path, rva, number);
    else if (marked_state(*mark) != number && (number = meet(walk, path, rva, number)))
        *mark = walk->first_mark + MARK_AWAITED + number;
}

bool walk_join(struct walk *walk, struct path *path, uint32_t mark)
{
    if (!(mark & MARK_AWAITED)) {
        rejoin(walk, path, path->at, path->number);
        return false;
    }
    unsigned met = marked_state(mark) == path->number ? path->number
                                                      : meet(walk, path, path->at, path->number);
    if (!met)
        return false;
    set_state_number(walk, path, met);
    path->straight_from = path->joined_at = path->at;
    return true;
}

uint32_t straight_start(struct walk *walk, const struct path *path)
{
    /* The path notes only those calls and labels at which it stops. */
    uint32_t start = path->straight_from, call = last_call_of(walk, path);
    if (call >= start && call != path->careful_call && walk->calls.count > path->first_call)
        start = call + instruction_at(walk, call).length;
    FOR_EACH (const uint32_t, label, walk->labels)
        if (*label > start && *label <= path->at && !is_awaited(walk, *mark_at(walk, *label)))
            start = *label;
    walk->budget -= (int64_t)walk->labels.count / 8;
    return start;
}
