#include "geometry/search/hollow.h"

#include "geometry/solid/layout.h"

/* The centre's way, over the radius, in which a vertex on the socket may lose all of a lean. */
static const double OF_LEAN = 0.8;
/* The nearest point is that of a vertex that leans by no more than rounding. */
static const double NO_LEAN = 1e-9;

typedef struct finder finder;
/* `way` is from the centre. Gives whether the search goes on. */
typedef bool vertex_visit(finder *f, const tp_vertex *vertex, tp_triple way, double lean);

struct finder {
    tp_triple centre; /* in side 1's frame */
    double least;     /* distance from that, which a visit may raise [m] */
    double lean;
    vertex_visit *visit;
    void *context;
};

static double furthest_in(const finder *f, const tp_aabb *box) {
    tp_triple corner = tp_aabb_half(box), way = tp_minus(tp_aabb_centre(box), f->centre);
    for (int k = 0; k < 3; k++) corner.at[k] += fabs(way.at[k]);
    return tp_length(corner);
}

/* Whether some normal of a branch may point away from the centre, to within the lean. */
static bool may_face_out(const finder *f, const tp_branch *branch) {
    tp_triple way = tp_minus(f->centre, tp_aabb_centre(&branch->bounds));
    double distance = tp_length(way), sine = tp_length(tp_aabb_half(&branch->bounds)) / distance;
    if (!(sine <= 0.5 && f->lean <= 0.5)) return true;
    double chord = sine * (1 + sine * sine) + f->lean * (1 + f->lean * f->lean);
    return tp_may_oppose(&branch->facing, tp_times(1 / distance, way), chord);
}

static bool descend(finder *f, const tp_branch *branch) {
    if (!may_face_out(f, branch)) return true;
    if (branch->children) {
        const double most[2] = {furthest_in(f, &branch->children[0].bounds),
                                furthest_in(f, &branch->children[1].bounds)};
        for (int k = 0, first = most[1] > most[0]; k < 2; k++)
            if (most[first ^ k] >= f->least && !descend(f, &branch->children[first ^ k])) return false;
        return true;
    }
    for (const tp_entry *e = branch->first[TP_VERTEX_ITEM]; e < branch->first[TP_VERTEX_ITEM + 1]; e++) {
        const tp_vertex *vertex = e->item;
        tp_triple way = tp_minus(e->bounds.low, f->centre);
        double distance = tp_length(way), lean = -distance;
        if (!(distance >= f->least)) continue;
        for (int i = 0; i < vertex->n_edges; i++) lean = tp_greater(tp_inner(vertex->edges[i], way), lean);
        if (lean < f->lean * distance && !f->visit(f, vertex, way, lean / distance)) return false;
    }
    return true;
}

static void find(finder *f, const tp_side side[2], const tp_motion *a_to_b) {
    const tp_branch *root = tp_region_of(side[1].solid, side[1].region)->features.root;
    f->centre = tp_moved(a_to_b, side[0].centre);
    if (root) descend(f, root);
}

typedef struct reporter {
    const tp_reach *reach;
    double radius; /* at which a vertex touches */
    tp_pair_visit visit;
    void *context;
} reporter;

static double least_for(const reporter *r) { return r->radius - tp_lesser(r->reach->distance, r->reach->height); }

static bool report(finder *f, const tp_vertex *vertex, tp_triple way, double lean) {
    (void)way, (void)lean;
    const reporter *r = f->context;
    bool goes_on = r->visit(r->context, (const tp_feature[]){{0}, {.vertex = vertex}});
    f->least = least_for(r);
    return goes_on;
}

void tp_find_in_hollow(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                       void *context) {
    reporter r = {reach, -tp_sweeps_of(side), visit, context};
    find(&(finder){.least = least_for(&r), reach->lean, report, &r}, side, a_to_b);
}

static bool keep_furthest(finder *f, const tp_vertex *vertex, tp_triple way, double lean) {
    (void)lean;
    *(const tp_vertex **)f->context = vertex;
    f->least = tp_length(way);
    return true;
}

tp_witness tp_nearest_in_hollow(const tp_side side[2], const tp_motion *a_to_b) {
    const tp_vertex *furthest = NULL;
    finder f = {.lean = NO_LEAN, keep_furthest, (void *)&furthest};
    find(&f, side, a_to_b);
    if (!furthest) return (tp_witness){.distance = INFINITY};
    tp_triple normal = tp_direction(tp_minus(furthest->at, f.centre));
    tp_triple on_socket = tp_plus(side[0].centre, -side[0].radius, tp_unturned(a_to_b, normal));
    return (tp_witness){tp_greater(-side[0].radius - f.least, 0), {on_socket, furthest->at}, normal};
}

/* A manifold while it is being listed. Its points have only their vertices, gaps and leans so far. */
typedef struct lister {
    tp_manifold *m;
    double radius;
    tp_triple step; /* of the centre */
    double skin;
} lister;

/* A vertex that is left out cannot touch first until the centre has gone so far: it must reach the socket, cease to
 * lean, and be further than the first. */
static void leave_out(lister *l, const tp_manifold_point *point) {
    const tp_manifold_point *first = l->m->at;
    double apart = tp_length(tp_minus(point->feature[1].vertex->at, first->feature[1].vertex->at));
    double to_bisector = (point->gap - first->gap) * (l->radius - (point->gap + first->gap) / 2) / apart;
    l->skin = tp_lesser(tp_greater(tp_greater(point->gap, OF_LEAN * l->radius * point->lean), to_bisector), l->skin);
}

static void copy_keys(tp_manifold_point *to, const tp_manifold_point *from) {
    to->feature[1].vertex = from->feature[1].vertex;
    to->gap = from->gap;
    to->least_gap = from->least_gap;
    to->lean = from->lean;
}

static bool offer(finder *f, const tp_vertex *vertex, tp_triple way, double lean) {
    lister *l = f->context;
    tp_manifold *m = l->m;
    if (vertex->is_rounded) return true;
    tp_manifold_point own, last;
    own.feature[1].vertex = vertex;
    own.gap = l->radius - tp_length(way);
    own.least_gap = tp_lesser(l->radius - tp_length(tp_minus(way, l->step)), own.gap);
    own.lean = lean;
    bool is_full = m->count > m->capacity;
    int place = is_full ? m->capacity : m->count++;
    bool has_place = !is_full || own.least_gap < m->at[place].least_gap;
    copy_keys(&last, is_full && has_place ? &m->at[place] : &own);
    for (; has_place && place > 0 && m->at[place - 1].least_gap > own.least_gap; place--)
        copy_keys(&m->at[place], &m->at[place - 1]);
    if (has_place) copy_keys(&m->at[place], &own);
    if (is_full) leave_out(l, &last);
    return true;
}

void tp_list_furthest(tp_manifold *m, const tp_encounter *e, double tolerance, const tp_manifold_point *old,
                      int n_old) {
    tp_triple centre = tp_moved(&e->a_to_b, e->side[0].centre);
    lister l = {m, -tp_sweeps_of(e->side), tp_plus(e->shift, 1, tp_across(e->turn, centre)), 0};
    finder f = {.lean = TP_FULL_LEAN + tp_length(l.step) / (OF_LEAN * l.radius), offer, &l};
    l.skin = OF_LEAN * l.radius * f.lean;
    if (isfinite(l.skin)) find(&f, e->side, &e->a_to_b);
    if (m->count > m->capacity) leave_out(&l, &m->at[m->capacity]);
    m->skin = m->clearance = l.skin;
    for (int i = 0; i < m->count; i++) m->depth = tp_greater(-m->at[i].gap, m->depth);
    for (tp_manifold_point *point = m->at; point < m->at + m->count; point++) {
        const tp_vertex *vertex = point->feature[1].vertex;
        int name = 0;
        for (int i = 0; i < n_old; i++)
            if (old[i].feature[1].vertex == vertex) name = old[i].name;
        *point = (tp_manifold_point){name,
                                     TP_ON_RIM,
                                     {{0}, {.vertex = vertex}},
                                     .point = {e->side[0].centre, vertex->at},
                                     .place = centre,
                                     tp_direction(tp_minus(vertex->at, centre)),
                                     point->gap,
                                     point->least_gap,
                                     point->gap - m->at->gap > tolerance ? TP_FULL_LEAN : 0,
                                     name != 0};
    }
}
