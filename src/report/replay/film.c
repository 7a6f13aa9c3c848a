/* Choosing the moments of the animation, and finding the bodies' poses at them. */
#include "report/replay/parts.h"

typedef struct body_traces {
    const tp_column *position[3], *velocity[3], *quaternion[4], *angle, *spin;
} body_traces;

static void find_traces(const tp_recording *r, body_traces *bodies, tp_load_traces *loads) {
    for (int k = 0; k < r->plan->n_signals; k++) {
        const tp_signal *s = &r->plan->signals[k];
        const tp_column *trace = r->traces[k];
        if (s->owner == TP_OF_CONTACT && s->quantity == TP_SIGNAL_FORCE) loads[s->item].size = trace;
        if (s->owner == TP_OF_CONTACT && s->quantity == TP_SIGNAL_PEAK) loads[s->item].peak = trace;
        if (s->owner == TP_OF_CONTACT && s->quantity == TP_SIGNAL_FORCE_VECTOR)
            loads[s->item].vector[s->component] = trace;
        if (s->owner != TP_OF_BODY) continue;
        switch (s->quantity) {
        case TP_SIGNAL_POSITION: bodies[s->item].position[s->component] = trace; break;
        case TP_SIGNAL_VELOCITY: bodies[s->item].velocity[s->component] = trace; break;
        case TP_SIGNAL_QUATERNION: bodies[s->item].quaternion[s->component] = trace; break;
        case TP_SIGNAL_ANGLE: bodies[s->item].angle = trace; break;
        case TP_SIGNAL_SPIN: bodies[s->item].spin = trace; break;
        default: break;
        }
    }
}

double tp_recorded_at(tp_recording *r, const tp_column *column, tp_moment m) {
    double before = tp_recorded(r, column, m.step);
    return m.share > 0 ? before + m.share * (tp_recorded(r, column, m.step + 1) - before) : before;
}

/* Hermite's cubic, since a step of free flight can be long. */
static double smoothly(tp_recording *r, const tp_column *value, const tp_column *rate, tp_moment m) {
    double line = tp_recorded_at(r, value, m), s = m.share;
    if (s == 0 || !tp_locates_events(r->plan->analysis.type)) return line;
    double rise = -tp_recorded(r, value, m.step), step = -tp_recorded(r, r->time, m.step);
    rise += tp_recorded(r, value, m.step + 1), step += tp_recorded(r, r->time, m.step + 1);
    double first = step * tp_recorded(r, rate, m.step) - rise, last = step * tp_recorded(r, rate, m.step + 1) - rise;
    return line + s * (1 - s) * ((1 - s) * first - s * last);
}

static tp_placement pose_at(tp_recording *r, const body_traces *body, tp_moment m) {
    double p[3], q[4];
    for (int i = 0; i < 3; i++) p[i] = smoothly(r, body->position[i], body->velocity[i], m);
    tp_placement pose = {{p[0], p[1], p[2]}, .w = 1};
    if (body->angle) return tp_turned_about(pose, tp_xyz_axis(2), smoothly(r, body->angle, body->spin, m));
    for (int i = 0; i < 4; i++) q[i] = tp_recorded_at(r, body->quaternion[i], m);
    double length = hypot(hypot(q[0], q[1]), hypot(q[2], q[3]));
    return (tp_placement){pose.position, q[0] / length, {q[1] / length, q[2] / length, q[3] / length}};
}

static double load_at(tp_recording *r, const tp_film *film, tp_moment m) {
    double sum = 0;
    for (int c = 0; c < r->plan->model.n_contacts; c++) sum += tp_recorded_at(r, film->loads[c].size, m);
    return sum;
}

/* The moments are evenly spaced, but one moves to an impact nearby, which would otherwise pass unseen. */
static void choose_moments(tp_recording *r, tp_film *film) {
    double spacing = r->end / (film->count - 1);
    int64_t step = 0, unseen = 0;
    film->moments[film->count - 1] = (tp_moment){r->steps - 1, 0, r->end};
    for (int f = 1; f < film->count - 1; f++) {
        double time = f * spacing;
        while (step + 2 < r->steps && tp_recorded(r, r->time, step + 1) <= time) step++;
        double before = tp_recorded(r, r->time, step), after = tp_recorded(r, r->time, step + 1);
        tp_moment chosen = {step, after > before ? (time - before) / (after - before) : 0, time};
        double to_beat = 2 * load_at(r, film, chosen);
        for (; unseen < r->steps && tp_recorded(r, r->time, unseen) < time + spacing / 2; unseen++) {
            tp_moment own = {unseen, 0, tp_recorded(r, r->time, unseen)};
            double load = load_at(r, film, own);
            if (load > to_beat) chosen = own, to_beat = load;
        }
        film->moments[f] = chosen;
    }
}

static bool is_finite(const tp_placement *pose) {
    return isfinite(tp_xyz_length(pose->position) + pose->w + tp_xyz_length(pose->v));
}

tp_status tp_film_of(tp_recording *r, const tp_specimen *specimen, int most_frames, tp_film *film, tp_error *err) {
    const tp_model *model = specimen->model;
    tp_arena *arena = &r->page->arena;
    /* Even steps that are few enough are the frames themselves. */
    bool every_step = r->steps < 2 || (!tp_locates_events(r->plan->analysis.type) && r->steps <= most_frames);
    film->count = every_step ? (int)r->steps : most_frames;
    film->moments = TP_TAKE(arena, tp_moment, film->count);
    film->poses = TP_TAKE(arena, tp_placement, film->count * model->n_bodies);
    film->loads = TP_TAKE(arena, tp_load_traces, model->n_contacts);
    body_traces *bodies = TP_TAKE(arena, body_traces, model->n_bodies);
    if (arena->failed) return tp_out_of_memory(err);
    find_traces(r, bodies, film->loads);
    for (int f = 0; every_step && f < film->count; f++)
        film->moments[f] = (tp_moment){f, 0, tp_recorded(r, r->time, f)};
    if (!every_step) choose_moments(r, film);
    for (int f = 0; f < film->count; f++)
        for (int b = 0; b < model->n_bodies; b++) {
            tp_placement *pose = &film->poses[f * model->n_bodies + b];
            *pose = pose_at(r, &bodies[b], film->moments[f]);
            /* A row that blew up stays where it last was. */
            if (!is_finite(pose)) *pose = f ? pose[-model->n_bodies] : specimen->start[b];
        }
    return TP_OK;
}
