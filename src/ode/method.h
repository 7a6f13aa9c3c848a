/* Integration methods, as data. */
#pragma once

#include "kernels/integrate/crossings.h"

enum { TP_MOST_STAGES = 16, TP_MOST_DENSE_DEGREE = 8 };

/* An embedded Runge-Kutta pair whose last rate, at the step's result, is the next step's first. It has n_stages + 1
 * rates k, and a dense output whose slope at each end is the rate there. */
typedef struct tp_runge_kutta {
    int n_stages;
    int error_order;                                  /* the power of h in the error estimate */
    double a[TP_MOST_STAGES + 1][TP_MOST_STAGES + 1]; /* row s gives the state at which rate s is taken */
    double c[TP_MOST_STAGES + 1], error[TP_MOST_STAGES + 1];
    int dense_degree;
    double dense[TP_MOST_DENSE_DEGREE][TP_MOST_STAGES + 1]; /* row p has the weights of theta^(p + 1) */
    double stability;   /* the h lambda beyond which stability may be what limits the step */
    double sight;       /* the h lambda beyond which the estimate misses most of the error; 0 if there is none */
    double turn_error;  /* the error estimate of a steady turn by 1 rad in one step */
    double safety;      /* the share that is tried of the step which would just pass */
    tp_grading grading; /* needed only if a switch is graded */
} tp_runge_kutta;

/* A stiffly accurate Rosenbrock pair, whose last stage is its error estimate. With the exact Jacobian J,
 * (I / (gamma h) - J) u_s = f(t + c[s] h, y + sum_j a[s][j] u_j) + sum_j coupling[s][j] u_j / h + h drift[s] df/dt.
 * Its dense output is the chord plus theta (1 - theta) sum_p theta^p dense[p] . u. */
typedef struct tp_rosenbrock {
    int n_stages, error_order;
    double gamma;
    double a[TP_MOST_STAGES + 1][TP_MOST_STAGES]; /* the last row is the step's result */
    double coupling[TP_MOST_STAGES][TP_MOST_STAGES];
    double c[TP_MOST_STAGES + 1], drift[TP_MOST_STAGES];
    int n_dense;
    double dense[TP_MOST_DENSE_DEGREE][TP_MOST_STAGES];
    double turn_error, safety;
} tp_rosenbrock;

/* Orders 5 and 4, with Shampine's dense output. */
extern const tp_runge_kutta tp_dormand_prince;
/* Orders 5 and 4 too, but one more rate buys a twentieth of the error. Each of their two estimates all but misses a
 * kink in the last quarter of a step, so this takes 4.5 times the first less 3 times the second, which sees one
 * anywhere as well as the above. The dense output is the quartic whose mean is that of the stages. */
extern const tp_runge_kutta tp_bogacki_shampine;
/* The method of order 8 of Hairer's DOP853. The dense output is of order 6, which needs no further rates. The estimate
 * is a twentieth of that of order 5, which is about the error of the dense output. That is blind at h lambda = -5.6, so
 * it also has 2.5 times the one unit vector of weights that gives 0 for every tree up to order 6. */
extern const tp_runge_kutta tp_dormand_prince_8;
/* Hairer and Wanner's L-stable pair of orders 4 and 3. Its six rates a step share the explicit lanes' evaluations. */
extern const tp_rosenbrock tp_rodas;
