/* What the files that write a step's programs share. */
#pragma once

#include "rigid/stepper.h"

/* The most that a path may leave its tangent in one step, as a share of its radius: a turn of 1/4 rad. */
#define TP_LONGEST_BEND (1.0 / 32)
/* The most that a point within reach may close on a curved surface in one step, as a share of their size. */
#define TP_CURVED_TRAVEL (1.0 / 8)

/* An error x in a position is one of x / H^2 in the step's accelerations. In steps shorter than this [s], the gap
 * tolerance would so rival gravity, and before long rounding would too. Such *fine* steps go by rates alone, wherever
 * the positions do not contradict them. */
#define TP_FINE_STEP 5e-5

/* A test that skips a point costs as much as some tens of operations, so this many points share one more. */
enum { TP_POINTS_A_TEST = 8 };

/* What the last step found at a contact point. */
typedef struct tp_point_result {
    tp_vec normal;
    tp_expr impulse[3];
} tp_point_result;

/* The twists of a body that its contacts see, prescribed parts included. */
typedef enum tp_contact_twist {
    TP_BEFORE, /* what the last step ended with, and a drive's jump in this one */
    /* What an impact starts from. It has the gyroscopic term, as far as the joints allow it, so that neither changes
       the energy. */
    TP_ARRIVING,
    TP_AFTER,  /* if no contact acted */
    TP_DRIVEN, /* a change: what its drive gains smoothly in the step; 0 where nothing reads it */
    TP_CONTACT_TWISTS
} tp_contact_twist;

typedef struct tp_step_writer {
    tp_scene *scene;
    tp_build *build;
    tp_stepper *stepper;
    bool moreau;
    bool batched;                /* the scene is a kind of pair, and the lanes hold pairs, not rows */
    tp_expr step, gap_tolerance; /* per row; the first is the longest step */
    tp_expr h, steps;            /* this step's length, and how many have been taken */
    /* A row's rate is taken `aim` seconds of curvature ahead: h / 2, and in a preview `lead` more. */
    tp_expr aim, lead;
    tp_expr projecting;    /* a mask */
    tp_expr last_steps;    /* NULL, or a mask: the only steps in which impacts are watched */
    tp_map *coasting_rate; /* d/dt of what depends on the poses */

    /* What `predict` leaves in slots. */
    tp_mass_root *roots;
    tp_twist *coasting, *predicted; /* each body's, before the step's forces and after; with its drive's mean */
    tp_twist *twists[TP_CONTACT_TWISTS];
    tp_map *coasted; /* to the step's end, if the free velocities stayed */

    /* NULL, or of each velocity that a table reads: its acceleration if no contact acted; and the last step's slots. */
    tp_expr *gains;
    int last_gains;
    int spring_loads; /* carried slots, two for each spring */
    tp_program *fill;
    tp_expr flags[TP_FLAGS];       /* masks, or NULL */
    tp_expr corrects;              /* a mask, or NULL: some point's normal row asks for more than to stand still */
    tp_expr gated_flags[TP_FLAGS]; /* likewise, from the gated points */
    tp_expr open_gates;            /* NULL, or the bits of those that have no slot yet */
    tp_block *blocks;
    tp_point_result *points;
    tp_expr *joint_impulse; /* what the contact problem adds to each joint row's */

    struct tp_kept {
        const tp_program *program;
        int slot;
    } * kept; /* by node */
    int n_kept;
} tp_step_writer;

/* A slot that holds `value` once `program` has run, or from the start of the row if it varies no faster. */
int tp_keep(tp_step_writer *writer, tp_program *program, tp_expr value);
/* The same, or -1 for a mask that never holds. */
int tp_keep_mask(tp_step_writer *writer, tp_program *program, tp_expr mask);
/* `value` as later programs should read it. */
tp_expr tp_kept(tp_step_writer *writer, tp_program *program, tp_expr value);
static inline tp_expr tp_read(const tp_step_writer *writer, int slot) {
    return tp_slot(writer->build->compiler, slot, TP_PER_STEP);
}
void tp_raise(tp_step_writer *writer, tp_flag flag, tp_expr mask);
/* A limit on what grows as the step's length to the power `order`. A check of the step's error refines cut steps too.
 */
static inline double tp_refined(const tp_step_writer *writer, double limit, int order) {
    for (int k = 0; k < order; k++) limit /= writer->stepper->refinement;
    return limit;
}
/* Per row: a mask; and (H / TP_FINE_STEP)^2 where it holds, else 1. */
static inline tp_expr tp_is_fine(const tp_step_writer *writer) {
    return tp_lt(writer->step, tp_like(writer->step, TP_FINE_STEP));
}
static inline tp_expr tp_fineness(const tp_step_writer *writer) {
    return tp_min(tp_square(tp_scale(1 / TP_FINE_STEP, writer->step)), tp_like(writer->step, 1));
}
/* The length that the rounding of two bodies' relative position is a share of [m]. */
tp_expr tp_rounded_length(const tp_scene *scene, const int body[2]);
static inline bool tp_is_flat(const tp_shape *shape) { return tp_has_surface(shape, TP_SURFACE_HALF_SPACE); }
/* Adds `count` adjacent slots to a list. */
void tp_list_slots(tp_step_writer *writer, tp_slot_list *list, int first, int count);
/* A constraint's acceleration if the bodies kept their twists, drives included. */
tp_expr tp_curvature(const tp_step_writer *writer, const tp_constraint *constraint);
/* What an acceleration adds to a rate in a preview, and 0 in a step. */
tp_expr tp_over_lead(const tp_step_writer *writer, tp_expr acceleration);
/* At least the speed of any point within `radius` of the body's centre. */
tp_expr tp_speed_of(tp_twist twist, tp_expr radius);
/* The shift and the turn of a body that keeps its speed through the step. A projection has none. */
void tp_coasting_step(const tp_step_writer *writer, int body, tp_vec step[2]);
/* Writes what fills the slots of a scene that has groups, after its blocks. False without memory. */
bool tp_write_step_slotting(tp_step_writer *writer);
/* Adjacent slots that start each row as 0. */
int tp_reserve_zeros(tp_step_writer *writer, int count);

/* Writes the blocks of the scene's springs, joints and points. False without memory. */
bool tp_write_blocks(tp_step_writer *writer);
/* `value`, or `otherwise` in a slot that holds no point, or for a point outside its fences. One that is empty in all
 * lanes then costs next to nothing. */
static inline tp_expr tp_if_used(const tp_touch *touch, tp_expr value, tp_expr otherwise) {
    tp_expr mask = touch->is_fenced ? touch->exists : touch->is_used;
    return mask ? tp_when(mask, value, otherwise) : value;
}
static inline bool tp_is_gated(const tp_step_writer *writer, const tp_scene_point *point) {
    return !writer->batched && !point->follows && point->touch.is_fenced &&
           point->touch.exists->variation == TP_PER_STEP;
}
/* Writes this gated point and some that follow it, and gives their number. */
int tp_write_gated_points(tp_step_writer *writer, int first);
/* After the last point. */
void tp_end_gates(tp_step_writer *writer);
/* `any`, which may be NULL, or `value` where `mask` holds. It costs nothing more than the test of `mask`. */
static inline tp_expr tp_or_where(tp_expr any, tp_expr mask, tp_expr value) {
    if (!any) any = tp_boolean(mask->graph, false);
    return tp_when(mask, tp_or(any, value), any);
}
/* Keeps G and the weight of a block, whose rows are 0 unless its point exists. Gives G G' of its first row. */
tp_expr tp_write_rows(tp_step_writer *writer, const tp_constraint *rows, const tp_scene_point *point, tp_block *block);
void tp_write_point(tp_step_writer *writer, int index, tp_block *block);
/* Raises TP_TOO_STIFF where the step is too long for a user's force. */
void tp_raise_stiff_forces(tp_step_writer *writer);
/* Raises TP_TOO_FAST where it is too long for a table. */
void tp_raise_passed_knots(tp_step_writer *writer);
void tp_remember_gains(const tp_step_writer *writer, tp_program *advance);
/* The block of a point that resists rolling or spinning; and its revision, which gives a mask of where it was made. */
void tp_write_follower(tp_step_writer *writer, int index);
tp_expr tp_revise_follower(tp_step_writer *writer, tp_program *program, int index);
/* Raises TP_TOO_FAST where the step is too long for the swing of links under the joints' forces, given their slots.
 * False without memory. */
bool tp_raise_taut_joints(tp_step_writer *writer, tp_program *predict, int joint_forces);
/* Writes the crowd of a crowded scene, after its blocks. False on a failure. */
bool tp_write_crowd(tp_step_writer *writer);
/* The length that turns a constraint's rate into a speed [m], or 1 if it is one already. */
tp_expr tp_speed_factor(const tp_scene *scene, const tp_constraint *constraint);
/* The row rate + softness impulse = 0, whose rate is `rate` without impulses. Gives its impulse. */
tp_expr tp_write_bilateral(tp_step_writer *writer, tp_program *program, const tp_constraint *constraint, tp_expr rate,
                           tp_expr softness, tp_block *block);

/* Fills the block of one of the scene's springs. */
void tp_write_spring(tp_step_writer *writer, tp_program *program, int index);
void tp_write_friction_revision(tp_step_writer *writer);
void tp_remember_spring_loads(tp_step_writer *writer, tp_program *program);
bool tp_write_spring_response(tp_step_writer *writer, tp_response *response); /* false without memory */

/* Requires that nothing starts in deep overlap, and finds the rows that start in a slight one. */
void tp_write_overlaps(tp_step_writer *writer);

/* A mask: the study may read the shares of redundant contacts in the step that ends at `time`. */
tp_expr tp_reads_shares_at(const tp_step_writer *writer, tp_expr time);
/* Fills the response, given the slots of the accelerations and joint forces. False without memory. */
bool tp_write_response(tp_step_writer *writer, int accelerations, int joint_forces, tp_step_results *results);
