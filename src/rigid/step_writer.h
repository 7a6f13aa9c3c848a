/* What the files that write a step's programs share. */
#pragma once

#include "rigid/stepper.h"

/* What the last step found at a contact point. */
typedef struct tp_point_result {
    tp_vec normal;
    tp_expr impulse[3];
    tp_expr recovery;           /* the part of its bias that undoes overlap or drift [m/s] */
    int level, place, age, due; /* slots in which Moreau's step remembers it, or -1 */
} tp_point_result;

/* The twists of a body that its contacts see, prescribed parts included. */
typedef enum tp_contact_twist {
    TP_BEFORE, /* what the last step ended with */
    /* What an impact starts from. It has the gyroscopic term, so that neither changes the energy; a jointed body goes
     * without that term, as its joints' rows do. */
    TP_ARRIVING,
    TP_UNFORCED, /* if no force acted */
    TP_AFTER,    /* if no contact acted */
    /* The rest are changes. */
    TP_TREND, /* what the last step's accelerations would add in this one */
    TP_JUMP,  /* a drive's sudden change of speed, which strikes what rests on it */
    TP_LAG,   /* how far a drive has moved beyond TP_BEFORE since the last step's middle [m] */
    TP_CONTACT_TWISTS
} tp_contact_twist;

typedef struct tp_step_writer {
    tp_scene *scene;
    tp_build *build;
    tp_stepper *stepper;
    bool moreau;
    bool shortens;               /* the last step may be shorter than the others */
    bool batched;                /* the scene is a kind of pair, and the lanes hold pairs, not rows */
    tp_expr step, gap_tolerance; /* per row */

    /* What `predict` leaves in slots. */
    tp_expr h, last_h; /* the length of this step, and of the one before */
    tp_expr steps;     /* how many have been taken */
    tp_mass_root *roots;
    tp_twist *coasting, *predicted; /* each body's, before the step's forces and after; with its drive's mean */
    tp_twist *twists[TP_CONTACT_TWISTS];
    tp_map *coasted; /* to the step's end, if the free velocities stayed */

    int spring_loads; /* carried slots, two for each spring */
    tp_program *fill;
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
/* The one nearer to 0, or 0 if their signs differ. */
static inline tp_expr tp_milder(tp_expr a, tp_expr b) {
    return tp_max(tp_min(a, b), tp_min(tp_max(a, b), tp_like(a, 0)));
}
/* Each step turns the velocities by what a curve or a drive did in about the step before. A shortened step that made up
 * for all of that would show far too great a force. So a row that was loaded goes on as in the last step: this is what
 * it leaves of `miss`, its law's error without forces, given the last step's `trend` along it [m/s]. */
static inline tp_expr tp_left_undone(tp_expr miss, tp_expr trend) { return tp_milder(tp_add(miss, trend), miss); }
/* Adjacent slots that start each row as 0. */
int tp_reserve_zeros(tp_step_writer *writer, int count);

/* Writes the blocks of the scene's springs, joints and points. False without memory. */
bool tp_write_blocks(tp_step_writer *writer);
/* A mask: some point overlapped too far to start from, if this is the first step. */
tp_expr tp_starts_deep(const tp_step_writer *writer);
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

/* A mask: at `gap`, the point overlaps too far to start from. */
tp_expr tp_deep_overlap(const tp_scene *scene, const tp_scene_point *point, tp_expr gap);
/* Requires that nothing starts in deep overlap, and finds the rows that start in a slight one. */
void tp_write_overlaps(tp_step_writer *writer);

/* Fills the response, given the slots of the accelerations and joint forces. False without memory. */
bool tp_write_response(tp_step_writer *writer, int accelerations, int joint_forces, tp_step_results *results);
