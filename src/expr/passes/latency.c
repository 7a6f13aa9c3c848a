/* Reorders a schedule for code that holds each value in one register, where nothing else hides an operation's latency.
 * Roots and quotients start early, and what does not wait for a result moves into its shadow. */
#include "expr/passes/passes.h"

/* No value moves up by more than this many places, which bounds the registers that the moves take. */
enum { WINDOW = 100 };
/* A longer program waits for memory whatever its order, and would take long to reorder. */
enum { LONGEST = 1 << 17 };
/* Times are in issued operations. */
enum { LATENCY = 4 };
typedef struct timing {
    int32_t urgency; /* the most time in the divider on any path from the value onwards */
    int32_t done;    /* when it is at hand, or TP_NONE until it has its place */
} timing;

static int divider_time(const tp_value *value) {
    return value->op == TP_OP_SQRT ? 16 : value->op == TP_OP_DIV ? 10 : 0;
}

/* When its arguments are at hand, or TP_NONE if one has no place yet. */
static int earliest_start(const tp_value *value, const timing *times) {
    int start = 0;
    for (int k = 0; k < value->count; k++) {
        if (times[value->arg[k]].done == TP_NONE) return TP_NONE;
        if (times[value->arg[k]].done > start) start = times[value->arg[k]].done;
    }
    return start;
}

static void find_urgencies(const tp_routine *routine, const int32_t *run, int length, timing *times) {
    for (int i = 0; i < length; i++) times[run[i]] = (timing){.done = TP_NONE};
    for (int i = length - 1; i >= 0; i--) {
        const tp_value *value = &routine->values[run[i]];
        int urgency = times[run[i]].urgency += divider_time(value);
        for (int k = 0; k < value->count; k++)
            if (times[value->arg[k]].urgency < urgency) times[value->arg[k]].urgency = urgency;
    }
}

static void reorder(const tp_routine *routine, int32_t *run, int length, timing *times, int *now) {
    find_urgencies(routine, run, length, times);
    for (int first = 0, divider_free = 0; first < length; first++) {
        int best = first, best_start = INT32_MAX;
        for (int i = first; i < length && i < first + WINDOW; i++) {
            const tp_value *value = &routine->values[run[i]];
            int start = earliest_start(value, times);
            if (start == TP_NONE) continue;
            if (start < *now) start = *now;
            if (divider_time(value) && start < divider_free) start = divider_free;
            if (start > best_start || (start == best_start && times[run[i]].urgency <= times[run[best]].urgency))
                continue;
            best = i;
            best_start = start;
        }
        int32_t chosen = run[best];
        for (int i = best; i > first; i--) run[i] = run[i - 1];
        run[first] = chosen;
        *now = best_start + 1;
        int in_divider = divider_time(&routine->values[chosen]);
        if (in_divider) divider_free = *now + in_divider;
        times[chosen].done = *now + in_divider + LATENCY;
    }
}

bool tp_hide_latency(tp_routine *routine, tp_arena *arena) {
    if (routine->length > LONGEST) return true;
    timing *times = TP_TAKE(arena, timing, routine->count);
    if (!times) return false;
    int now = 0;
    for (int first = 0, end = 0; first < routine->length; first = end + 1) {
        const int32_t *entries = routine->schedule;
        for (end = first; end < routine->length && entries[end] >= 0 && routine->values[entries[end]].op != TP_OP_WHEN;)
            end++;
        reorder(routine, routine->schedule + first, end - first, times, &now);
    }
    return true;
}
