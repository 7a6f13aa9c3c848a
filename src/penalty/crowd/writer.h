/* What the files that write a crowd share, and what the rest of the analysis asks of them. */
#pragma once

#include "mechanics/pair_scene.h"
#include "penalty/crowd/crowd.h"
#include "penalty/writer.h"

/* All that a pair's equations depend on. A source uses the members that are its own, and leaves the others NULL. */
typedef struct tp_traits {
    tp_pair_side side;
    tp_contact contact;
    tp_expr tolerance, duration;
    int first_late; /* its numbers from this one on are accelerations */
} tp_traits;

/* Where the numbers of a sort's sources are among those that are copied. */
typedef struct tp_sort_places {
    int *of; /* each number, or -1 while no kind reads it */
    int count[TP_TIMINGS];
} tp_sort_places;

typedef struct tp_crowd_writer {
    tp_writer *w;
    tp_pair_crowd *out;
    bool *left_out; /* of each contact: it is the crowd's */
    int n_left_out;
    /* Sets of totals, a bit for each: those that the study reads of each contact and then of the row; and of any. */
    unsigned *reads, any_reads;
    bool reads_loads;         /* it reads an acceleration or a reaction */
    tp_expr *values;          /* of the totals that the row has slots for, at half their index */
    const tp_response *plain; /* the rows' response, without the crowd's signals */
    tp_narrowest *friction;   /* of each body */

    tp_sort_places *places; /* of each sort */
} tp_crowd_writer;

/* choice.c. If the scene is crowded, sets w->crowd and gives the contacts that are left to it; else NULL. */
const bool *tp_choose_crowd(tp_writer *w);

/* totals.c. The first comes before the rows' response, and the second after. Like the others, false on a failure. */
bool tp_add_crowd_loads(tp_crowd_writer *c);
bool tp_add_crowd_signals(tp_crowd_writer *c);
/* The totals that a signal is made of. */
unsigned tp_totals_of(const tp_signal *signal);
/* Has a kind's programs give what its pair adds to the totals. */
void tp_write_pair_outputs(const tp_crowd_writer *c, tp_writer *pair, tp_pair_system *kind);

/* sources.c */
bool tp_sort_sources(tp_crowd_writer *c);
/* Of a sort, for a kind that has `compiler`. NULL without memory. */
tp_pair_source *tp_named_pattern(const tp_crowd_writer *c, int sort, tp_compiler *compiler);
/* Lists the slots of a pattern that a compiled kind reads, from a mask of all its slots. */
void tp_list_inputs(tp_crowd_writer *c, tp_pair_system *kind, int which, const tp_pair_source *pattern,
                    const bool *read);
/* Has the row's programs give the numbers that any kind reads. */
bool tp_place_numbers(tp_crowd_writer *c);

/* systems.c. All the rest, once the rows' response is known. */
bool tp_write_pair_kinds(tp_crowd_writer *c);
/* Lowers what a body's errors are relative to, as its points would if they were written out. */
void tp_narrow_by_crowd(const tp_crowd_writer *c, int body, tp_expr *length, tp_narrowest *friction);
