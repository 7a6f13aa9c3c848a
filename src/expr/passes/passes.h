/* The compiler's passes over one program: gather, find shells and regions, schedule, allocate. Each is near linear in
 * its size, takes memory from an arena, and gives false if that fails. */
#pragma once

#include "base/arena.h"
#include "expr/graph.h"
#include "plan/instruction.h"

enum { TP_NONE = -1 };

typedef struct tp_assignment {
    int slot;
    tp_expr value;
} tp_assignment;

typedef struct tp_assignments {
    tp_assignment *items;
    int count;
} tp_assignments;

/* What the programs of one compiler share. */
typedef struct tp_layout {
    tp_arena *arena;
    int reserved;           /* slots; the hoisted ones follow, then the temporary ones */
    tp_assignments hoisted; /* for the set-up program */
    double *constants;
    int constant_count;
    int32_t *place_of;         /* by node id: a hoisted node's slot or a constant's index, plus one */
    int32_t *value_of;         /* by node id: its index in the program being gathered, plus one */
    const tp_expr *outer_of;   /* NULL, or by node id: the mask that a mask implies, or NULL */
    const bool *is_late;       /* NULL, or by node id: all other nodes are leaves of the program being gathered */
    bool has_locals;           /* programs keep their local values apart: see tp_code */
    int32_t *by_slot;          /* for the pass at hand, and all 0 between passes */
    struct tp_value *gathered; /* room for the program being gathered, which is then copied at its own size */
    int n_gathered;
} tp_layout;

static inline int tp_first_temporary(const tp_layout *layout) { return layout->reserved + layout->hoisted.count; }

/* A leaf is a TP_OP_INPUT, which is any slot that the program is given, or a TP_OP_CONSTANT. */
typedef struct tp_value {
    tp_expr node;
    uint8_t op, count; /* as in tp_instruction */
    bool is_shell;     /* see nesting.c */
    bool is_exposed;   /* a WHEN that is read outside every region of its mask; no other needs its third argument */
    int32_t arg[3];    /* earlier values */
    int32_t place;     /* as an instruction's argument; a leaf's is known from the start */
    int32_t output;    /* the slot that it is assigned to, or TP_NONE */
    int32_t region;    /* where it runs: for a WHEN, in the region that it guards */
} tp_value;

static inline bool tp_is_leaf(const tp_value *value) { return value->count == 0; }

/* The values that are needed only where a mask holds, and the masks of the regions around. Region 0 is the whole. */
typedef struct tp_region {
    int32_t parent, depth, mask;
    bool is_shared; /* other regions of its mask read its values, so it may have no WHEN of its own */
} tp_region;

/* An entry of a schedule is a value's index, or TP_LEAVE, or TP_ENTER(region). A region may be entered many times. */
enum { TP_LEAVE = ~0, TP_DEEPEST_REGION = 8 };
#define TP_ENTER(region) (~(region))

typedef struct tp_routine {
    tp_value *values;
    int count;
    tp_region *regions;
    int region_count;
    int32_t *schedule;
    int length;
} tp_routine;

/* Lists what the assignments need. With `hoist`, what varies per row alone becomes a leaf. */
bool tp_gather(tp_routine *routine, tp_assignments assignments, bool hoist, tp_layout *layout);
bool tp_find_shells(tp_routine *routine, const tp_layout *layout, tp_arena *arena);
bool tp_find_regions(tp_routine *routine, tp_arena *arena);

typedef enum tp_order { TP_DEPTH_FIRST, TP_AS_BUILT } tp_order;
bool tp_schedule(tp_routine *routine, tp_order order, tp_arena *arena);
bool tp_hide_latency(tp_routine *routine, tp_arena *arena);

/* Writes the instructions and functions of `code`, with temporary slots from the layout's first to before `*end`. */
bool tp_allocate(tp_routine *routine, const tp_layout *layout, tp_code *code, int *end, tp_arena *arena);
