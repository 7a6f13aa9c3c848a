/* What a search keeps of its rows and stages. */
#pragma once

#include "sampling/rare/cluster.h"
#include "sampling/rare/search.h"

typedef enum tp_verdict { TP_SAFE, TP_HIT, TP_UNKNOWN } tp_verdict;

typedef struct tp_tried_row {
    double ratio;  /* q / phi, of its own stage */
    double pooled; /* the sum of that over all closed stages, times their rows */
    tp_verdict verdict;
} tp_tried_row;

typedef struct tp_branch_search {
    double level, probability, size; /* of the rows below the level, and their effective number */
    int stalls;                      /* stages in a row that found no lower level */
    int clusters;                    /* of the last fit */
    bool is_active;
} tp_branch_search;

typedef struct tp_tried_stage {
    const tp_stage *stage;
    int64_t first;
    /* Of each branch. The stage speaks for the rows below any of these, unless a later one does. */
    double *levels;
} tp_tried_stage;

struct tp_rare_search {
    const tp_rare_study *study;
    int64_t point;
    tp_arena arena, scratch; /* the second lasts for one review */
    int64_t n_rows, capacity, n_weighed;
    tp_tried_row *rows;
    /* Of the closed stages, the rows that were below some level. The others matter no more, and are not pooled. */
    int64_t n_live, *live;
    int64_t n_kept; /* the scores of so many rows are kept, d to a row; the others' are drawn again */
    double *kept;
    double *margins, *scales; /* the study's margins in each row; and the spread of each in the first stage */
    int n_stages, n_closed;
    tp_tried_stage *stages;
    int n_branches;
    tp_branch_search *branches;
    tp_rare_state state;
    int refits, follow_ups, refinements;
    bool has_probed;
    int64_t n_fitted; /* not 0 while the last stage probes: so many of its numbers are the fit for the estimate */
    /* Of the last stage: its hits, the weight of its rows without a verdict, and whether it is fitted to those. */
    tp_hits hits;
    double unknown;
    bool seeks_unknown;
};

enum { TP_GAUSSIANS_A_CLUSTER = 2 };

/* The last branch is none of the event's: it has the rows without a verdict, which bound the probability from above. */
static inline tp_branch_search *tp_unknown_branch(const tp_rare_search *s) { return &s->branches[s->n_branches - 1]; }

/* history.c. Fills the study's `x` with the scores of up to a pack of replicates. */
void tp_load_scores(const tp_rare_search *s, const int64_t *replicates, int count);
/* The same for those from `first` on, and gives how many. */
int tp_load_scores_from(const tp_rare_search *s, int64_t first);
static inline int64_t tp_end_of_stage(const tp_rare_search *s, int k) {
    return k + 1 < s->n_stages ? s->stages[k + 1].first : s->n_rows;
}
/* A branch's margin in a row: the greatest of its comparisons', each over its spread. Infinite if it has none. */
double tp_branch_margin(const tp_rare_search *s, int64_t row, int branch);
/* Sets the `ratio` of the new rows, and adds them to the hits. */
void tp_weigh_new_rows(tp_rare_search *s);
/* Ends the last stage, and brings each row's `pooled` up to date. 1 / pooled is then the weight with which the rows of
 * all stages estimate any probability together: Veach's balance heuristic. */
void tp_close_stage(tp_rare_search *s);

/* levels.c. Lowers a branch's level as far as the rows allow. False without memory, like the next. */
bool tp_lower_level(tp_rare_search *s, int branch, double least_size);
/* The rows below that level, in the scratch. */
bool tp_gather_cloud(tp_rare_search *s, int branch, tp_cloud *cloud);

/* Where to look for a region that a fit misses. */
typedef struct tp_leads {
    int count;
    double *centres; /* count by d, in the scratch */
    double *shares;  /* of the event's probability, as far as the rows tell */
} tp_leads;

/* leads.c. The event has this probability, which a score leaves above `radius`. Once they `were_followed`, only those
 * that matter are leads. */
bool tp_find_leads(tp_rare_search *s, const tp_stage *fit, double probability, double radius, bool were_followed,
                   tp_leads *leads);
