/* Where each slot lies in an item's memory. The less of that there is, the more items stay in
 * cache. */
#include "base/scope.h"
#include "region/region.h"

typedef struct tenancy {
    slot *whole;
    const region_step *last_reader; /* NULL if it keeps its memory */
    bool varies, is_placed;
    struct tenancy *next_vacant;
} tenancy;

typedef struct {
    region *region;
    tenancy *slots;  /* by number */
    tenancy *vacant; /* the latest first, which is the likeliest to be in cache */
} placer;

static tenancy *tenancy_of(const placer *p, const slot *value) { return &p->slots[value->number]; }

static void survey(const placer *p) {
    const region *r = p->region;
    for (slot *each = r->slots; each; each = each->next) tenancy_of(p, each)->whole = each;
    for (int i = 0; i < r->input_count; i++)
        tenancy_of(p, r->inputs[i])->varies = !r->inputs[i]->is_shared;
    for (int i = 0; i < r->output_count; i++) tenancy_of(p, r->outputs[i])->varies = true;

    for (const region_step *step = r->steps; step; step = step->next) {
        bool varies = false;
        for (int i = 0; i < step->input_count + step->output_count; i++) {
            tenancy *used = tenancy_of(p, step->slots[i]);
            varies |= used->varies;
            used->last_reader = step;
        }
        for (int i = 0; i < step->output_count; i++)
            tenancy_of(p, step->slots[step->input_count + i])->varies = varies;
    }

    for (int i = 0; i < r->slot_count; i++) {
        p->slots[i].whole->is_shared = !p->slots[i].varies;
        if (!p->slots[i].varies) p->slots[i].last_reader = NULL;
    }
    /* An input that turns out to be shared is loaded only once. */
    for (int i = 0; i < r->input_count; i++) tenancy_of(p, r->inputs[i])->last_reader = NULL;
    for (int i = 0; i < r->output_count; i++) tenancy_of(p, r->outputs[i])->last_reader = NULL;
}

static bool is_same_room(const slot *a, const slot *b) {
    return a->rows == b->rows && dtype_size(a->dtype) == dtype_size(b->dtype);
}

static void move_in(placer *p, tenancy *newcomer) {
    enum { LONGEST_SEARCH = 64 };
    if (newcomer->is_placed) return;
    newcomer->is_placed = true;
    slot *value = newcomer->whole;
    tenancy **link = &p->vacant;
    for (int i = 0; *link && !value->is_shared && i < LONGEST_SEARCH; i++) {
        if (is_same_room((*link)->whole, value)) {
            value->offset = (*link)->whole->offset;
            *link = (*link)->next_vacant;
            return;
        }
        link = &(*link)->next_vacant;
    }
    value->offset = slot_offset_after(p->region->item_bytes, value);
    p->region->item_bytes = value->offset + slot_bytes(value);
}

static void move_out(placer *p, const region_step *step, int slot_count) {
    for (int i = 0; i < slot_count; i++) {
        tenancy *leaving = tenancy_of(p, step->slots[i]);
        if (leaving->last_reader != step) continue;
        leaving->last_reader = NULL;
        leaving->next_vacant = p->vacant;
        p->vacant = leaving;
    }
}

static void note_times(const placer *p, const region_step *step, int64_t now) {
    for (int i = 0; i < step->input_count + step->output_count; i++) {
        slot *whole = tenancy_of(p, step->slots[i])->whole;
        if (i < step->input_count)
            whole->last_read = now;
        else if (whole->first_written == 0)
            whole->first_written = now + (step->kind == STEP_MAP);
    }
}

bool region_may_overwrite(const slot *input, const slot *output) {
    return input->last_read < output->first_written && is_same_room(input, output);
}

void region_place(lw_scope *s, region *r) {
    placer p = {r, scope_allocate(s, r->slot_count, sizeof(tenancy)), NULL};
    if (!p.slots) return;
    survey(&p);
    r->item_bytes = 0;
    for (int i = 0; i < r->input_count; i++) move_in(&p, tenancy_of(&p, r->inputs[i]));
    int64_t now = 1;
    for (region_step *step = r->steps; step; step = step->next, now += 2) {
        note_times(&p, step, now);
        int count = step->input_count + step->output_count;
        /* A map may write over an operand. One that fills the same room is no mere part of it. */
        if (step->kind == STEP_MAP) move_out(&p, step, step->input_count);
        for (int i = step->input_count; i < count; i++) move_in(&p, tenancy_of(&p, step->slots[i]));
        move_out(&p, step, count);
        step->is_shared = tenancy_of(&p, step_result(step))->whole->is_shared;
    }
}
