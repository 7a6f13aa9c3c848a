/* Bodies that touch or are jointed, at one instant of one row, as plain numbers.
 *
 * Velocities are scaled so that the mass matrix is the identity. A force f on a row g accelerates them by g' f, and a
 * row then accelerates at bias + g x. A point has a normal row, and one or two tangents if it has friction. */
#pragma once

#include "solve/cone/cone.h"

/* Rows that lie within this angle of the others' span repeat them, as joints' rows do in mechanics/linkage.c. */
#define TP_REPEATED_ROW 1e-5

/* Unlike fmin and fmax, these cost no call. They give b if either is NaN. */
static inline double tp_least(double a, double b) { return a < b ? a : b; }
static inline double tp_most(double a, double b) { return a > b ? a : b; }

typedef enum tp_point_mode {
    TP_POINT_OPEN,
    TP_POINT_GRAZES, /* it touches and carries nothing, until its gap would accelerate inwards */
    TP_POINT_IDLE,   /* the same, but other points hold its gap: until its share of their load would be positive */
    TP_POINT_SLIDES, /* also a point without friction */
    TP_POINT_VERGES, /* its friction is at its limit, and other points keep it from slipping */
    TP_POINT_STICKS,
    TP_POINT_STEPPED /* its force is that of a time step */
} tp_point_mode;

static inline bool tp_is_loaded(tp_point_mode mode) { return mode >= TP_POINT_SLIDES && mode <= TP_POINT_STICKS; }
static inline bool tp_is_held(tp_point_mode mode) { return mode == TP_POINT_VERGES || mode == TP_POINT_STICKS; }

typedef struct tp_cluster_point {
    int index; /* in the scene */
    int rows;
    /* NULL, or the point whose normal row it copies, to resist rolling or spinning under that one's load. It neither
     * holds that row nor pushes along it. */
    const struct tp_cluster_point *leader;
    tp_point_mode mode;
    double friction, weight; /* the weight is near |g|^2, and positive even if the point cannot move [1/kg] */
    double gap, rate[3], bias[3], own_bias[3]; /* the last is without the joints' part */
    double *row[3];                            /* without the joints' part, once they are eliminated */
    double *turned[3]; /* the same, in axes of which the first `rank` span the rows that are held */
    int rank;          /* how many of those it gave */
    /* Friction opposes `heading`, a unit vector of the tangents. Given, it is that of a moment ago. A sliding point's
     * follows its slip as it will be after `lag` [s], or its acceleration if it starts `from_rest`. */
    double heading[2], lag;
    bool from_rest, was_released; /* the second from the verge, while modes are chosen */
    double stop;                  /* the speed at which its slip stops, in units of `still` */
    double slip[2], forward;      /* what the heading follows but for the lag; the slip along the given heading [m/s] */
    double along; /* the acceleration along the heading; on the verge, the size of the tangential `spring` */
    /* The answer. `spring` is the force that each row would have if all were elastic, and equally stiff. */
    double force[3], acceleration[3], spring[3];
    double prestress[3];    /* the part of `spring` that is there with no displacement; 0 but where no other shares are
                               found */
    double force_before[3]; /* at an event */
    double margin;          /* a force that counts as none [N] */
    /* In an impact: f = stiffness depth^exponent, and an approach below `slow` is none [m/s]. */
    double restitution, stiffness, exponent, slow, impulse[3], kept[2][3];
    struct {
        double factor, floor, rise;
    } damping;                /* as in tp_damping_numbers */
    double inverse_mass;      /* as in tp_compression */
    double piece[3], told[3]; /* the impulses of a piece of the impact's path; and their sum so far */
} tp_cluster_point;

/* Householder's reflections, which turn vectors into axes of which the first `count` span some rows. */
typedef struct tp_reflections {
    int count;
    double *vectors;
    int *pivots;            /* the row that gave each */
    double weakest, beyond; /* the squared sines by which the last was independent, and the best of the rest would be */
} tp_reflections;

typedef struct tp_cluster {
    int columns, n_joints, n_points;
    int size; /* the columns less the joints' rank: the length of a point's rows, and of `x` */
    double **joints, *joint_weight, *joint_bias;
    tp_cluster_point *points;
    tp_constraint_block *blocks; /* the joints and then the points, in the scene's columns, for the cone solver */
    double still, slack;         /* a speed and an acceleration that count as none */
    tp_reflections by_joints, by_points;
    int n_held;
    double **held, *held_weight; /* the turned rows that are held, and then the rest */
    double *normal;              /* Cholesky's factor of the held rows' normal matrix */
    bool is_stable;              /* a small overlap would shrink under the last forces, and not grow */
    double *x, *y, *scratch, *matrix, *store, *turned_store;
    /* NULL, or told of the pieces of an impact, in each of which the forces keep their ratios. The integral of a
     * function of the forces is the weighted sum over them. */
    struct {
        void (*tell)(void *context, double weight);
        void *context;
    } path;
} tp_cluster;

/* The arena tells of a failure. */
tp_cluster tp_cluster_create(int columns, int joints, int points, tp_arena *arena);

/* Gives the joints and points zeroed rows, once `columns` and their counts are set. */
void tp_lay_out_rows(tp_cluster *c);

/* Takes the joints' part out of the points' rows, and puts their acceleration into the points' bias. Here and below,
 * `rank` is -1 to have it found. Between events it is kept, since a stage's errors can part rows that repeat. */
void tp_eliminate_joints(tp_cluster *c, int rank);

/* Sets the turned rows for the points' modes. */
void tp_hold_rows(tp_cluster *c, int rank);

/* Whether a rank that was kept no longer suits the rows. */
bool tp_rank_is_stale(const tp_cluster *c);

/* The first of the rows along which a point acts. */
static inline int tp_first_row(const tp_cluster_point *p) { return p->leader != NULL; }

/* The end of those that its mode holds. */
static inline int tp_held_rows(const tp_cluster_point *p) {
    return tp_is_held(p->mode) ? p->rows : tp_is_loaded(p->mode);
}

/* The least x, in the turned axes, that best cancels the held rows' gaps, rates or biases. */
typedef enum tp_order { TP_GAPS, TP_RATES, TP_BIASES } tp_order;
void tp_cancel(const tp_cluster *c, tp_order order, double *x);

/* The loads on the held rows that give such an x, added to the points' impulses. It spoils `x`. */
void tp_add_impulses_of(tp_cluster *c, double *x);

/* Solves `matrix` y = y, which spoils the matrix, and sets `is_stable` by the sign of its determinant. False if a pivot
 * is not above its column's entry of `least`, which may be NULL for 0. */
bool tp_solve_matrix(tp_cluster *c, const double *least);

/* From the turned axes to those of the points' rows; and from those to the columns, for which `x` needs room. */
void tp_turn_back(const tp_cluster *c, double *x);
void tp_to_columns(const tp_cluster *c, double *x);
