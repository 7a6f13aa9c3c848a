/* The scalar peer: Dormand and Prince's 5(4) pair as one would write it by hand for one model. Before including this,
 * define N_STATES, `model`, rates(m, t, y, rate), and observe(m, t, y, rate), which sees the start and each accepted
 * step. With the right-hand side inlined, the compiler unrolls all of it. */
#pragma once

#include <math.h>
#include <string.h>

#define EACH_STATE for (int i = 0; i < N_STATES; i++)

/* Integrates y from 0 to `duration`, holding each step's error in state i to tolerance (scale[i] + |y[i]|) in the root
 * mean square. Gives the number of evaluations. */
static inline long integrate(model *m, double *y, const double *scale, double duration, double tolerance,
                             double max_step) {
    double k1[N_STATES], k2[N_STATES], k3[N_STATES], k4[N_STATES], k5[N_STATES], k6[N_STATES], k7[N_STATES],
        z[N_STATES];
    double t = 0, h = 1e-3 * duration;
    long evaluations = 1;
    rates(m, t, y, k1);
    observe(m, t, y, k1);
    while (t < duration) {
        h = h < max_step ? h : max_step;
        int last = t + h >= duration;
        if (last) h = duration - t;
        EACH_STATE z[i] = y[i] + h * (1.0 / 5 * k1[i]);
        rates(m, t + 0.2 * h, z, k2);
        EACH_STATE z[i] = y[i] + h * (3.0 / 40 * k1[i] + 9.0 / 40 * k2[i]);
        rates(m, t + 0.3 * h, z, k3);
        EACH_STATE z[i] = y[i] + h * (44.0 / 45 * k1[i] - 56.0 / 15 * k2[i] + 32.0 / 9 * k3[i]);
        rates(m, t + 0.8 * h, z, k4);
        EACH_STATE z[i] =
            y[i] + h * (19372.0 / 6561 * k1[i] - 25360.0 / 2187 * k2[i] + 64448.0 / 6561 * k3[i] - 212.0 / 729 * k4[i]);
        rates(m, t + 8.0 / 9 * h, z, k5);
        EACH_STATE z[i] = y[i] + h * (9017.0 / 3168 * k1[i] - 355.0 / 33 * k2[i] + 46732.0 / 5247 * k3[i] +
                                      49.0 / 176 * k4[i] - 5103.0 / 18656 * k5[i]);
        rates(m, t + h, z, k6);
        EACH_STATE z[i] = y[i] + h * (35.0 / 384 * k1[i] + 500.0 / 1113 * k3[i] + 125.0 / 192 * k4[i] -
                                      2187.0 / 6784 * k5[i] + 11.0 / 84 * k6[i]);
        rates(m, t + h, z, k7);
        evaluations += 6;

        double squares = 0;
        EACH_STATE {
            double error = h * (71.0 / 57600 * k1[i] - 71.0 / 16695 * k3[i] + 71.0 / 1920 * k4[i] -
                                17253.0 / 339200 * k5[i] + 22.0 / 525 * k6[i] - 1.0 / 40 * k7[i]);
            error /= tolerance * (scale[i] + fabs(z[i]));
            squares += error * error;
        }
        squares *= 1.0 / N_STATES;
        if (squares <= 1) {
            t = last ? duration : t + h;
            memcpy(y, z, sizeof z);
            memcpy(k1, k7, sizeof k7);
            observe(m, t, y, k1);
        }
        /* Single precision is enough for a step size, and quicker. */
        double growth = 0.9 * powf((float)squares, -0.1F);
        h *= growth > 5 ? 5 : growth > 0.2 ? growth : 0.2;
    }
    return evaluations;
}
