/* Rigid groups. Their manifolds hold the points that could touch within a stride, which follows the steps. */
#include "equilibrium/system.h"
#include "rigid/slots.h"

#include <math.h>

/* A stride is so many of the last step, and at least the second share of a group's size. */
static const double GROWTH = 4, LEAST_STRIDE = 1e-3;
/* Sides that have a point move by no more than this share of their size in a step. */
static const double MOST_NEAR_MOTION = 0.2;
/* A stride that is too long for a manifold is cut by GROWTH, so many times at most. */
enum { MOST_CUTS = 16 };

bool tp_write_manifolds(tp_equilibrium *out) {
    tp_build *build = out->scene->build;
    tp_compiler *compiler = build->compiler;
    out->no_room = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_NO_ROOM_IN_MANIFOLD);
    out->swallowed = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, "no rest: two shapes start too deep in each other");
    out->stride = tp_reserve(compiler, 1);
    return (out->slotting = tp_write_slotting(out->scene, NULL, tp_slot(compiler, out->stride, TP_PER_STEP)));
}

void tp_create_manifolds(tp_rest_work *work, tp_arena *arena) {
    work->slotter = tp_slotter_create(work->of->slotting, arena);
}

void tp_destroy_manifolds(tp_rest_work *work) { tp_slotter_destroy(work->slotter); }

tp_lane_set tp_start_manifolds(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes) {
    return tp_slotter_start(work->slotter, frame, lanes);
}

static double stride_of(const tp_equilibrium *of, tp_pack *frame, int64_t lane) {
    double along = *tp_in_lane(frame, of->along, lane), motion = 0, size = INFINITY;
    for (const tp_group_slots *slots = of->groups; slots < of->groups + of->scene->groups->count; slots++) {
        if (along > 0) motion = fmax(along * *tp_in_lane(frame, slots->motion, lane), motion);
        size = fmin(*tp_in_lane(frame, slots->size, lane), size);
    }
    return fmax(GROWTH * motion, LEAST_STRIDE * size);
}

static bool has_point(const tp_group *group, const tp_pack *frame, int64_t lane) {
    for (int i = 0; i < group->n_slots; i++)
        if (frame[group->numbers_slot + i * group->slot_size + TP_SLOT_IS_USED].bits[lane]) return true;
    return false;
}

tp_lane_set tp_find_manifolds(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_equilibrium *of = work->of;
    const tp_groups *groups = of->scene->groups;
    tp_lane_set left = lanes, full = 0, deep = 0;
    TP_EACH_LANE (lane, lanes) *tp_in_lane(frame, of->stride, lane) = stride_of(of, frame, lane);
    for (int cuts = 0; left && cuts < MOST_CUTS; cuts++) {
        tp_findings findings = tp_fill_slots(work->slotter, frame, left);
        full |= findings.of[TP_NO_ROOM];
        deep |= findings.of[TP_SWALLOWED];
        left = findings.of[TP_STEP_TOO_LONG] & ~(full | deep);
        TP_EACH_LANE (lane, left) *tp_in_lane(frame, of->stride, lane) /= GROWTH;
    }
    for (int g = 0; g < groups->count; g++)
        TP_EACH_LANE (lane, lanes) {
            double near = MOST_NEAR_MOTION * *tp_in_lane(frame, of->groups[g].size, lane);
            *tp_in_lane(frame, of->groups[g].room, lane) =
                fmin(*tp_in_lane(frame, of->stride, lane), has_point(&groups->of[g], frame, lane) ? near : INFINITY);
        }
    TP_EACH_LANE (lane, full | left) *tp_in_lane(frame, of->verdict, lane) = of->no_room;
    TP_EACH_LANE (lane, deep) *tp_in_lane(frame, of->verdict, lane) = of->swallowed;
    return full | left | deep;
}
