#include "events/features.h"

#include "geometry/contour/points.h"

#include <float.h>
#include <string.h>

/* Whatever its manifold, a step may move a pair by this share of its size. Within that the search foresees the motion,
 * so it can miss no more than the bend of that path. */
static const double LEAST_TRAVEL = 1.0 / 32;
/* A search reaches as far as the next step would go, up to so many sizes. */
static const double FARTHEST = 4;
/* Between contours that touch, it grows by this factor at most. */
static const double GROWTH = 1.25;
/* A step aims at this share of what it may travel, as it may speed up. */
static const double AIM = 0.8;
/* Two pairs are one contact if their normals are within this angle, and their places within so many tolerances. */
static const double SAME_NORMAL = 1e-5, SAME_PLACE = 16;
/* The overlap that no row starts from, as a share of the size; as in rigid/overlap.c. */
static const double DEEP = 0.02;

/* The motion of a pair in unit time [m/s]: that of its surfaces, and by its manifold's own measure. */
typedef struct speeds {
    double plain, watched;
} speeds;

/* A group in one lane. */
typedef struct listing {
    tp_side side[2];
    tp_manifold kept, trial;
    bool is_new;              /* the trial comes from a search */
    tp_manifold_point *slots; /* a name of 0 is a vacant one's */
    double budget;            /* the motion for which the manifold still holds [m] */
    speeds at_start;
} listing;

struct tp_features {
    const tp_rigid_system *system;
    const tp_groups *groups;
    tp_row_solids *solids;
    listing (*of)[TP_LANES];
    tp_manifold_point *scratch;
    int *slot_of; /* of each point of a trial, or -1 */
    bool *stays;  /* of each slot */
    tp_lane_set vetted;
    double bracket[TP_LANES]; /* a time by which the pairs that touch have changed; else negative */
    bool has_witness;
};

/* The search has room to spare, so that a pair that is about to touch never takes the place of one that does. */
static int capacity_of(const tp_group *group) { return 2 * group->n_slots + 2; }

tp_features *tp_features_create(const tp_rigid_system *system, tp_arena *arena) {
    tp_features *f = TP_TAKE(arena, tp_features, 1);
    if (!f) return NULL;
    const tp_groups *groups = system->scene->groups;
    *f = (tp_features){system, groups, tp_row_solids_create(system->sides, arena),
                       .of = tp_arena_take(arena, (size_t)groups->count, sizeof *f->of)};
    int most = 0;
    for (int i = 0; f->of && i < groups->count * TP_LANES; i++) {
        const tp_group *group = &groups->of[i / TP_LANES];
        listing *own = &f->of[i / TP_LANES][i % TP_LANES];
        own->kept.at = TP_TAKE(arena, tp_manifold_point, capacity_of(group) + 1);
        own->trial.at = TP_TAKE(arena, tp_manifold_point, capacity_of(group) + 1);
        own->slots = TP_TAKE(arena, tp_manifold_point, group->n_slots);
        if (capacity_of(group) > most) most = capacity_of(group);
        f->has_witness |= group->needs_witness;
    }
    f->scratch = TP_TAKE(arena, tp_manifold_point, most);
    f->slot_of = TP_TAKE(arena, int, most);
    f->stays = TP_TAKE(arena, bool, most);
    return arena->failed ? NULL : f;
}

void tp_features_destroy(tp_features *f) {
    if (f) tp_row_solids_destroy(f->solids);
}

tp_lane_set tp_features_start(tp_features *f, const tp_pack *frame, tp_lane_set lanes) {
    tp_lane_set lacking = tp_make_row_solids(f->solids, frame, lanes);
    f->vetted &= ~lanes;
    TP_EACH_LANE (lane, lanes) {
        f->bracket[lane] = -1;
        for (int g = 0; g < f->groups->count; g++) {
            const tp_group *group = &f->groups->of[g];
            listing *own = &f->of[g][lane];
            tp_encounter e = tp_encounter_of(f->solids, frame, (int)lane, group->shape);
            memcpy(own->side, e.side, sizeof own->side);
            own->kept = (tp_manifold){own->kept.at, .capacity = lacking >> lane & 1 ? 0 : capacity_of(group)};
            own->budget = 0;
            for (int i = 0; i < group->n_slots; i++) own->slots[i].name = 0;
        }
    }
    return lacking;
}

/* With the motion of a unit of time. */
static tp_encounter encounter_of(const tp_features *f, int g, tp_lane lane) {
    tp_encounter e = tp_encounter_of(f->solids, lane.frame, (int)lane.index, f->groups->of[g].shape);
    /* A point rests within the band, and must not catch on the side of a face that is flush with its own. */
    e.tolerance = (f->system->is_instant ? 1 : 2) * *tp_at(lane, f->system->band.slot);
    return e;
}

static speeds speeds_of(const tp_manifold *m, const tp_encounter *e) {
    double radius = 0, turn = tp_length(e->turn);
    if (e->side[0].solid)
        radius = tp_least(tp_bounds_of_region(e->side[0].solid, e->side[0].region).radius,
                          tp_bounds_of_region(e->side[1].solid, e->side[1].region).radius);
    double probe = tp_length(tp_plus(e->shift, 1, tp_across(e->turn, tp_moved(&e->a_to_b, m->probe))));
    return (speeds){probe + tp_least(radius, m->arm) * turn, probe + m->arm * turn};
}

static double longest_step(const listing *own, speeds s) {
    if (!(s.plain > 0)) return INFINITY;
    return tp_most(own->budget / s.watched, LEAST_TRAVEL * own->kept.size / s.plain);
}

static bool has_left(const tp_features *f, int g, int slot, tp_lane lane) {
    tp_register mask = f->system->points[f->groups->of[g].first_point + slot].has_left;
    return mask.value && tp_holds(lane, mask);
}

/* Brings the trial up to date, after a step with this much motion. */
static void search(tp_features *f, int g, tp_encounter e, tp_lane lane, double travel) {
    listing *own = &f->of[g][lane.index];
    int n_slots = f->groups->of[g].n_slots;
    const tp_manifold *kept = &own->kept;
    tp_manifold_point *at = memcpy(own->trial.at, kept->at, (size_t)kept->count * sizeof *kept->at);
    own->trial = *kept;
    own->trial.at = at;
    speeds s = speeds_of(kept, &e);
    double wish = *tp_at(lane, f->system->ode->next_wish.slot), ahead = 0;
    if (kept->is_known && kept->size < INFINITY) {
        ahead = tp_least(wish, LEAST_TRAVEL * kept->size / s.plain);
        e.slack = tp_most(tp_least(s.plain * wish, FARTHEST * kept->size), LEAST_TRAVEL * kept->size);
        /* Among teeth, a step goes no further than to the first point that has no slot. */
        if (kept->count && kept->at->kind == TP_ON_CONTOURS && kept->at->gap <= e.tolerance)
            e.slack =
                tp_least(e.slack, kept->count > n_slots ? tp_most(kept->at[n_slots].gap / 2, LEAST_TRAVEL * kept->size)
                                                        : GROWTH * kept->searched.slack + LEAST_TRAVEL * kept->size);
    }
    if (own->budget - travel < tp_least(s.watched * wish, own->budget / 2) || !(e.slack <= 2 * kept->searched.slack))
        own->trial.skin = 0;
    for (int k = 0; k < n_slots; k++)
        if (has_left(f, g, k, lane)) tp_expire_manifold(&own->trial);
    e.shift = tp_times(ahead, e.shift);
    e.turn = tp_times(ahead, e.turn);
    own->is_new = tp_update_manifold(&own->trial, &e, f->scratch);
}

/* A meeting of arcs has no features to go by: it keeps its name as it moves on. */
static bool is_same_pair(const tp_manifold_point *old, const tp_manifold_point *found) {
    return old->kind == TP_ON_CONTOURS ? old->name == found->name
                                       : !memcmp(old->feature, found->feature, sizeof old->feature);
}

static bool is_written(const tp_manifold_point *old, const tp_manifold_point *found) {
    if (!old->name || !is_same_pair(old, found)) return false;
    return old->kind != TP_ON_CONTOURS ||
           (old->track.arc[0] == found->track.arc[0] && old->track.arc[1] == found->track.arc[1]);
}

static bool is_one_contact(const tp_manifold_point *old, const tp_manifold_point *found, const tp_encounter *e) {
    if (old->kind == TP_ON_CONTOURS)
        return tp_is_on_track(&old->track, found, e, SAME_NORMAL, SAME_PLACE * e->tolerance);
    tp_feature_pair pair = {{old->feature[0], old->feature[1]},
                            old->kind,
                            {old->point[0], old->point[1]},
                            {old->direction[0], old->direction[1]},
                            .weight = 1};
    tp_pair_state now = tp_state_of_pair(&pair, e->side, &e->a_to_b);
    return tp_length(tp_minus(now.normal, found->normal)) <= SAME_NORMAL &&
           tp_length(tp_minus(now.place, found->place)) <= SAME_PLACE * e->tolerance;
}

static bool acts(const tp_point_slots *point, tp_lane lane) {
    return tp_holds(lane, point->watched) || tp_holds(lane, point->bears) || *tp_at(lane, point->offset.slot) > 0;
}

/* Finds the slot that each point of the trial has or inherits, and gives whether the same contacts touch. */
static bool match(tp_features *f, int g, tp_lane lane) {
    const tp_group *group = &f->groups->of[g];
    const listing *own = &f->of[g][lane.index];
    const tp_manifold *m = &own->trial;
    double band = *tp_at(lane, f->system->band.slot);
    bool same = true;
    memset(f->stays, 0, (size_t)group->n_slots * sizeof(bool));
    for (int inherits = 0; inherits < 2; inherits++)
        for (int i = 0; i < m->count; i++) {
            if (!inherits) f->slot_of[i] = -1;
            for (int k = 0; f->slot_of[i] < 0 && k < group->n_slots; k++) {
                const tp_manifold_point *old = &own->slots[k];
                if (!old->name || f->stays[k]) continue;
                if (inherits ? m->at[i].gap <= 2 * band && is_one_contact(old, &m->at[i], &m->searched)
                             : is_same_pair(old, &m->at[i]))
                    f->stays[f->slot_of[i] = k] = true;
            }
            same &= !inherits || f->slot_of[i] >= 0 || m->at[i].gap > band;
        }
    for (int k = 0; k < group->n_slots; k++) {
        const tp_point_slots *point = &f->system->points[group->first_point + k];
        same &= f->stays[k] || !(tp_holds(lane, point->watched) || tp_holds(lane, point->bears));
    }
    return same;
}

/* Gives the step to take in this one's place, or infinity if it stands. */
static double vet_group(tp_features *f, int g, tp_lane lane) {
    listing *own = &f->of[g][lane.index];
    tp_encounter e = encounter_of(f, g, lane);
    double h = *tp_at(lane, f->system->ode->step.slot), end = *tp_at(lane, f->system->ode->end.slot);
    speeds s = speeds_of(&own->kept, &e);
    s = (speeds){tp_most(s.plain, own->at_start.plain), tp_most(s.watched, own->at_start.watched)};
    double longest = longest_step(own, s);
    if (h > longest)
        return tp_most(AIM * longest, tp_least(sqrt(h * longest), h / 2) * (2 * own->at_start.plain < s.plain));
    search(f, g, e, lane, h * s.watched);
    if (!own->is_new || match(f, g, lane) || h * s.plain <= e.tolerance / 2 || h <= 16 * DBL_EPSILON * end)
        return INFINITY;
    f->bracket[lane.index] = end;
    return h / 2;
}

void tp_vet_features(tp_features *f, tp_pack *frame, tp_lane_set lanes) {
    const tp_ode *ode = f->system->ode;
    f->vetted = lanes;
    if (lanes) tp_run(f->system->sides->measure, frame);
    TP_EACH_LANE (index, lanes) {
        tp_lane lane = {frame, index};
        double retry = INFINITY;
        for (int g = 0; g < f->groups->count && retry == INFINITY; g++) retry = vet_group(f, g, lane);
        if (retry == INFINITY) continue;
        tp_set_mask(lane, ode->accepted, false);
        *tp_at(lane, ode->cap.slot) = retry;
    }
}

/* The slot for a point that has none: a vacant one, or else that of a pair that is further off and does not act. */
static int make_room(tp_features *f, int g, tp_lane lane, int index) {
    const tp_group *group = &f->groups->of[g];
    listing *own = &f->of[g][lane.index];
    const tp_manifold *m = &own->trial;
    double band = *tp_at(lane, f->system->band.slot);
    for (int k = 0; k < group->n_slots; k++)
        if (!f->stays[k]) return k;
    for (int i = m->count - 1; i >= 0; i--) {
        int k = f->slot_of[i];
        if (k < 0 || m->at[i].gap <= band || (i < index && m->at[index].gap > band)) continue;
        const tp_point_slots *point = &f->system->points[group->first_point + k];
        if (tp_holds(lane, point->bears)) continue;
        f->slot_of[i] = -1;
        return k;
    }
    return -1;
}

static void vacate(tp_features *f, int g, tp_lane lane, int k, tp_relisting *found) {
    const tp_group *group = &f->groups->of[g];
    const tp_point_slots *point = &f->system->points[group->first_point + k];
    if (acts(point, lane)) found->upset |= tp_lane_bit(lane.index);
    found->changed |= tp_lane_bit(lane.index);
    f->of[g][lane.index].slots[k].name = 0;
    tp_vacate_slot(group, k, lane.frame, (int)lane.index);
    tp_open_point(point, lane);
    const tp_scene *scene = f->system->scene;
    for (int i = 0; scene->model.contacts[group->contact].is_resisted && i < scene->n_points; i++)
        if (scene->points[i].follows && scene->points[i].leader == group->first_point + k)
            tp_open_point(&f->system->points[i], lane);
}

static void fill_slots(tp_features *f, int g, tp_lane lane, tp_relisting *found) {
    const tp_group *group = &f->groups->of[g];
    listing *own = &f->of[g][lane.index];
    const tp_manifold *m = &own->trial;
    tp_lane_set bit = tp_lane_bit(lane.index);
    double band = *tp_at(lane, f->system->band.slot);
    match(f, g, lane);
    for (int k = 0; k < group->n_slots; k++)
        if (own->slots[k].name && !f->stays[k]) vacate(f, g, lane, k, found);
    for (int i = 0; i < m->count; i++) {
        const tp_manifold_point *point = &m->at[i];
        if (point->gap < -DEEP * m->size) found->deep |= bit;
        if (f->slot_of[i] < 0) {
            f->slot_of[i] = make_room(f, g, lane, i);
            if (f->slot_of[i] < 0 && point->gap <= band) found->no_room |= bit;
            if (f->slot_of[i] < 0) continue;
            vacate(f, g, lane, f->slot_of[i], found);
        }
        int k = f->slot_of[i];
        f->stays[k] = true;
        bool is_new = !is_written(&own->slots[k], point);
        if (!is_new &&
            (point->kind != TP_ON_CONTOURS ||
             (!has_left(f, g, k, lane) && tp_keep_track(&m->at[i].track, &own->slots[k].track, &m->searched))))
            continue;
        own->slots[k] = *point;
        tp_fill_slot(group, k, point, lane.frame, (int)lane.index);
        found->changed |= bit;
        if (is_new && point->gap <= 2 * band) found->upset |= bit;
    }
    own->budget = tp_least(m->skin, m->clearance);
    for (int i = 0; i < m->count; i++)
        if (f->slot_of[i] < 0) own->budget = tp_least(own->budget, m->at[i].gap);
    if (m->finding == TP_NO_ROOM) found->no_room |= bit;
    if (m->finding == TP_SWALLOWED) found->deep |= bit;
    *tp_at(lane, group->deepest_slot) = m->size;
}

/* Gives the longest next step. */
static double relist_group(tp_features *f, int g, tp_lane lane, bool is_vetted, tp_relisting *found) {
    listing *own = &f->of[g][lane.index];
    tp_encounter e = encounter_of(f, g, lane);
    if (!is_vetted) search(f, g, e, lane, 0);
    if (is_vetted && !own->is_new)
        own->budget -=
            *tp_at(lane, f->system->ode->step.slot) * tp_most(speeds_of(&own->kept, &e).watched, own->at_start.watched);
    if (own->is_new) {
        fill_slots(f, g, lane, found);
        tp_manifold old = own->kept;
        own->kept = own->trial;
        own->trial = old;
    }
    own->at_start = speeds_of(&own->kept, &e);
    return AIM * longest_step(own, own->at_start);
}

tp_relisting tp_relist_features(tp_features *f, tp_pack *frame, tp_lane_set lanes, bool afresh) {
    const tp_ode *ode = f->system->ode;
    tp_relisting found = {0};
    if (afresh) f->vetted = 0;
    if (lanes & ~f->vetted) tp_run(f->system->sides->measure, frame);
    TP_EACH_LANE (index, lanes) {
        tp_lane lane = {frame, index};
        double *cap = tp_at(lane, ode->cap.slot), now = *tp_at(lane, ode->end.slot);
        for (int g = 0; g < f->groups->count; g++) {
            if (afresh) f->of[g][index].kept.skin = 0;
            *cap = tp_least(relist_group(f, g, lane, f->vetted >> index & 1, &found), *cap);
        }
        double left = f->bracket[index] - now, h = *tp_at(lane, ode->step.slot);
        if (found.changed >> index & 1 || !(left > 0))
            f->bracket[index] = -1;
        else if (h > 0)
            *cap = tp_least(left > 1e-12 * now ? left / 2 : left, *cap);
    }
    f->vetted = 0;
    return found;
}

void tp_find_witnesses(const tp_features *f, tp_pack *frame, tp_lane_set lanes, const int *rows) {
    if (!f->has_witness) return;
    tp_run(f->system->sides->measure, frame);
    for (int g = 0; g < f->groups->count; g++) {
        const tp_group *group = &f->groups->of[g];
        TP_EACH_LANE (index, group->needs_witness ? lanes : 0) {
            const listing *own = &f->of[g][rows ? rows[index] : index];
            if (!own->kept.capacity) continue; /* its row has no solids */
            tp_encounter e = encounter_of(f, g, (tp_lane){frame, index});
            memcpy(e.side, own->side, sizeof e.side);
            /* When a probe is taken depends on the other rows, so it goes by no manifold. */
            tp_fill_witness(group, &e, rows ? NULL : &own->kept, frame, (int)index);
        }
    }
}
