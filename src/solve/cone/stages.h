/* The one table of stages through which every island goes, and the memory of its methods. */
#pragma once

#include "solve/cone/methods.h"
#include "solve/cone/pivoting.h"

typedef struct tp_methods {
    tp_newton *newton;
    tp_pivoting *pivoting;      /* for the global form, whose caller makes it */
    double *softness;           /* of each block, in the soft problem */
    tp_triples anchored, start; /* a pile's soft q, and its first impulses */
    tp_lcp_method last;         /* of the latest stage */
    int sweeps;                 /* of Gauss-Seidel, so far */
} tp_methods;

tp_methods tp_methods_create(const tp_island_sizes *sizes, tp_isa isa,
                             tp_arena *arena); /* the arena tells of failure */

/* Runs the stages of `method`, or with TP_LCP_AUTO all, from the island's impulses until one gives a verdict. */
tp_cone_verdict tp_run_stages(tp_methods *methods, const tp_island *island, tp_lcp_method method,
                              tp_cone_effort effort);
/* From impulses that are near an answer. `briefly` is for a caller that has another way. */
tp_cone_verdict tp_finish(tp_methods *methods, const tp_island *island, bool briefly);
void tp_forget_impulses(const tp_island *island);
