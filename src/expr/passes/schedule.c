/* List scheduling from the last instruction to the first: a value is ready once all its uses are placed. A region waits
 * until nothing outside needs its WHENs any more, so that it comes in one piece. If regions wait for each other, the
 * one with the newest ready WHEN goes as far as it can, and is entered again for the rest. */
#include "expr/passes/passes.h"

/* A node of a skew heap; 0 is none. */
typedef struct task {
    int64_t priority;
    int32_t value; /* to place, or whose region is to be entered */
    int32_t left, right;
} task;

typedef struct scheduler {
    tp_routine *routine;
    tp_order order;
    int32_t *uses;    /* by value: those not yet placed, or TP_NONE once it is itself */
    int32_t *height;  /* by value: the longest path from a leaf */
    int32_t *waiting; /* by region: uses of its WHENs from outside that are not yet placed */
    int32_t *ready;   /* by region: a heap of tasks */
    int32_t *left;    /* by shared region: the values within it that are not yet placed. It uses its mask until then */
    bool *is_open;    /* by region: it is being drained */
    task *tasks;
    int task_count;
    int32_t *next; /* the schedule's first entry so far */
} scheduler;

static int merge(task *tasks, int a, int b) {
    int32_t root = 0, *link = &root;
    while (a && b) {
        int top = tasks[a].priority >= tasks[b].priority ? a : b;
        b = top == a ? b : a;
        a = tasks[top].right;
        *link = top;
        tasks[top].right = tasks[top].left;
        link = &tasks[top].left;
    }
    *link = a ? a : b;
    return root;
}

static void add_task(scheduler *s, int region, int value, bool last_resort) {
    int fresh = ++s->task_count, id = last_resort || s->order == TP_AS_BUILT ? s->routine->values[value].node->id : 0;
    int64_t priority = last_resort ? (int64_t)id - INT32_MAX : id;
    s->tasks[fresh] = (task){.priority = priority * ((int64_t)1 << 31) + fresh, .value = value};
    s->ready[region] = merge(s->tasks, s->ready[region], fresh);
}

static bool is_shut(const scheduler *s, int region) {
    return s->routine->regions[region].is_shared && !s->is_open[region];
}

/* And the shared regions around it, which nothing else may lead into. */
static void offer_region(scheduler *s, int index) {
    int region = s->routine->values[index].region;
    do add_task(s, s->routine->regions[region].parent, index, s->waiting[region] > 0);
    while (is_shut(s, region = s->routine->regions[region].parent));
}

static void make_ready(scheduler *s, int index) {
    const tp_value *value = &s->routine->values[index];
    add_task(s, value->region, index, false);
    if (value->op == TP_OP_WHEN || is_shut(s, value->region)) offer_region(s, index);
}

static bool leaves_region(const tp_routine *routine, const tp_value *arg, const tp_value *user) {
    if (arg->op != TP_OP_WHEN && !routine->regions[arg->region].is_shared) return false;
    int region = user->region;
    while (routine->regions[region].depth > routine->regions[arg->region].depth)
        region = routine->regions[region].parent;
    return region != arg->region;
}

/* The tallest argument is released first, so it runs first, while the fewest values are alive. */
static void sort_by_height(const scheduler *s, int32_t args[3]) {
    for (int pass = 0; pass < 3; pass++) {
        int32_t *pair = &args[pass % 2], second = pair[1];
        if (s->height[second] <= s->height[pair[0]]) continue;
        pair[1] = pair[0];
        pair[0] = second;
    }
}

static void place(scheduler *s, int index) {
    const tp_value *value = &s->routine->values[index];
    *--s->next = index;
    s->uses[index] = TP_NONE;
    int32_t args[3] = {value->arg[0], value->arg[1], value->arg[2]};
    sort_by_height(s, args); /* one that it lacks is value 0, a leaf */
    for (int k = 0; k < 3; k++) {
        const tp_value *arg = &s->routine->values[args[k]];
        if (tp_is_leaf(arg)) continue;
        bool frees_region = leaves_region(s->routine, arg, value) && --s->waiting[arg->region] == 0;
        if (--s->uses[args[k]] == 0)
            make_ready(s, args[k]);
        else if (frees_region)
            offer_region(s, args[k]);
    }
    for (int region = value->region; region; region = s->routine->regions[region].parent) {
        const tp_region *own = &s->routine->regions[region];
        if (own->is_shared && !--s->left[region] && !tp_is_leaf(&s->routine->values[own->mask]) &&
            !--s->uses[own->mask])
            make_ready(s, own->mask);
    }
}

/* Recurses no deeper than TP_DEEPEST_REGION. */
static void drain(scheduler *s, int region) {
    s->is_open[region] = true;
    while (s->ready[region]) {
        task top = s->tasks[s->ready[region]];
        s->ready[region] = merge(s->tasks, top.left, top.right);
        int inner = s->routine->values[top.value].region;
        while (s->routine->regions[inner].depth > s->routine->regions[region].depth + 1)
            inner = s->routine->regions[inner].parent;
        if (inner == region) {
            place(s, top.value);
        } else if (s->ready[inner] && s->uses[top.value] != TP_NONE) {
            *--s->next = TP_LEAVE;
            drain(s, inner);
            *--s->next = TP_ENTER(inner);
        }
    }
    s->is_open[region] = false;
}

/* Gives the number of regions that values may offer: a WHEN its own, and each the shared ones that it is in. */
static int count_uses(scheduler *s) {
    int offers = 0;
    for (int i = 0; i < s->routine->count; i++) {
        const tp_value *value = &s->routine->values[i];
        offers += value->op == TP_OP_WHEN;
        for (int region = value->region; region && !tp_is_leaf(value); region = s->routine->regions[region].parent) {
            if (!s->routine->regions[region].is_shared) continue;
            s->uses[s->routine->regions[region].mask] += !s->left[region]++;
            offers += 2;
        }
        for (int k = 0; k < value->count; k++) {
            const tp_value *arg = &s->routine->values[value->arg[k]];
            s->uses[value->arg[k]]++;
            s->waiting[arg->region] += leaves_region(s->routine, arg, value);
            if (s->height[value->arg[k]] >= s->height[i]) s->height[i] = s->height[value->arg[k]] + 1;
        }
    }
    return offers;
}

bool tp_schedule(tp_routine *routine, tp_order order, tp_arena *arena) {
    scheduler s = {.routine = routine,
                   .order = order,
                   .uses = TP_TAKE(arena, int32_t, routine->count),
                   .height = TP_TAKE(arena, int32_t, routine->count),
                   .waiting = TP_TAKE(arena, int32_t, routine->region_count),
                   .ready = TP_TAKE(arena, int32_t, routine->region_count),
                   .left = TP_TAKE(arena, int32_t, routine->region_count),
                   .is_open = TP_TAKE(arena, bool, routine->region_count)};
    if (!s.uses || !s.height || !s.waiting || !s.ready || !s.left || !s.is_open) return false;
    int most = routine->count + 2 * count_uses(&s);
    s.tasks = TP_TAKE(arena, task, most + 1);
    int32_t *entries = TP_TAKE(arena, int32_t, most);
    if (!s.tasks || !entries) return false;

    s.next = entries + most;
    for (int i = 0; i < routine->count; i++)
        if (routine->values[i].output != TP_NONE && !s.uses[i]) make_ready(&s, i);
    drain(&s, 0);
    routine->schedule = s.next;
    routine->length = (int)(entries + most - s.next);
    return true;
}
