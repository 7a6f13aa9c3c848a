/* Greedy expectation-maximisation. A new cluster starts at the point that the mixture covers worst, and stays if it
 * raises the likelihood by more than its free numbers would by chance, as in Akaike's criterion. The first may be
 * wider than phi, and so takes what surrounds the origin and is in no cluster of its own. */
#include "sampling/rare/cluster.h"

#include "expr/scalar.h"

#include <math.h>

enum { ROUNDS_OF_ONE = 6, ROUNDS_OF_ALL = 3, MOST_MISSES = 3 };
/* A cluster with less than this share is dropped. */
static const double LEAST_SHARE = 1e-4;
/* A new cluster starts with this share, and at least this far out, or it could not leave a cloud's centre. */
static const double FIRST_SHARE = 0.2, FIRST_DISTANCE = 2;

/* The ratio of two such exponentials is finite. */
static const double MOST_EXPONENT = 300;

typedef struct fitting {
    const tp_function_kernels *functions;
    const tp_cloud *cloud;
    int packs;       /* that hold a number for each point */
    tp_pack *ratio;  /* of the mixture to phi */
    double *squares; /* |x|^2 */
    bool *was_seed;
} fitting;

static double *numbers_of(tp_pack *packs) { return (double *)packs; }

double tp_significance(int d) { return sqrt(2 * tp_scalar_log(d)) + 0.5; }

/* Noise e in a mean multiplies the weights' variance by exp(|e|^2). So the parts of a mean of `size` points that could
 * be chance shrink together, as James and Stein's. Gives the numbers that stay free. */
static double shrink(int d, double size, double *mean) {
    double significance = tp_significance(d), bound = significance * significance / size, sum = 0;
    int small = 0;
    for (int j = 0; j < d; j++)
        if (mean[j] * mean[j] < bound) sum += mean[j] * mean[j], small++;
    double kept = small > 2 ? fmax(0, 1 - (small - 2) / (size * sum + 1e-300)) : 1;
    for (int j = 0; j < d; j++)
        if (mean[j] * mean[j] < bound) mean[j] *= kept;
    return d - small + kept * small;
}

/* Sets the share and the mean from what the cluster holds. Gives its free numbers. */
static double centre(const tp_cloud *cloud, tp_cluster *c) {
    double squares = 0;
    c->share = 0;
    for (int j = 0; j < cloud->d; j++) c->mean[j] = 0;
    for (int i = 0; i < cloud->count; i++) {
        double held = c->held[i];
        c->share += held, squares += held * held;
        for (int j = 0; held > 1e-12 && j < cloud->d; j++) c->mean[j] += held * cloud->x[(size_t)i * cloud->d + j];
    }
    if (!(squares > 0)) return 0;
    for (int j = 0; j < cloud->d; j++) c->mean[j] /= c->share;
    return 1 + shrink(cloud->d, c->share * c->share / squares, c->mean);
}

/* The cluster's density over phi, times its share, at each point. */
static void cover(const fitting *f, const tp_cluster *c, tp_pack *part) {
    const tp_cloud *cloud = f->cloud;
    double inverse = 1 / (c->sd * c->sd), *out = numbers_of(part);
    double offset = inverse * tp_dot_product(cloud->d, c->mean, c->mean) / 2 + cloud->d * tp_scalar_log(c->sd);
    for (int i = 0; i < cloud->count; i++) {
        double along = tp_dot_product(cloud->d, c->mean, cloud->x + (size_t)i * cloud->d);
        double exponent = inverse * along + (1 - inverse) * f->squares[i] / 2 - offset;
        out[i] = exponent < -MOST_EXPONENT ? -MOST_EXPONENT : exponent > MOST_EXPONENT ? MOST_EXPONENT : exponent;
    }
    for (int i = cloud->count; i < f->packs * TP_LANES; i++) out[i] = 0;
    for (int k = 0; k < f->packs; k++) f->functions->of_packs[TP_OP_EXP](&part[k], &part[k], &part[k], TP_ALL_LANES);
    for (int i = 0; i < cloud->count; i++) out[i] *= c->share;
}

static void widen(const fitting *f, tp_cluster *c) {
    double squares = 0;
    for (int i = 0; i < f->cloud->count; i++) squares += c->held[i] * f->squares[i];
    c->sd = sqrt(fmax(1, (squares / c->share - tp_dot_product(f->cloud->d, c->mean, c->mean)) / f->cloud->d));
}

static void seed(const fitting *f, tp_cluster *c) {
    const tp_cloud *cloud = f->cloud;
    const double *ratio = numbers_of(f->ratio);
    int worst = 0;
    double most = -1;
    for (int i = 0; i < cloud->count; i++)
        if (!f->was_seed[i] && cloud->weight[i] / ratio[i] > most) most = cloud->weight[i] / ratio[i], worst = i;
    f->was_seed[worst] = true;
    const double *x = cloud->x + (size_t)worst * cloud->d;
    memcpy(c->mean, x, (size_t)cloud->d * sizeof *x);
    shrink(cloud->d, 1, c->mean);
    c->share = FIRST_SHARE;
    if (tp_dot_product(cloud->d, c->mean, c->mean) >= FIRST_DISTANCE * FIRST_DISTANCE) return;
    double factor = fmin(1, FIRST_DISTANCE / sqrt(tp_dot_product(cloud->d, x, x) + 1e-300));
    for (int j = 0; j < cloud->d; j++) c->mean[j] = factor * x[j];
}

/* Fits one more cluster while the others stay, and adds it to the mixture if it pays. `part` is what it holds. */
static bool try_cluster(const fitting *f, tp_cluster *c, tp_pack *part) {
    const tp_cloud *cloud = f->cloud;
    double *ratio = numbers_of(f->ratio), *own = numbers_of(part), freedom = 0, gain = 0;
    seed(f, c);
    for (int round = 0; round < ROUNDS_OF_ONE; round++) {
        cover(f, c, part);
        for (int i = 0; i < cloud->count; i++)
            own[i] = cloud->weight[i] * own[i] / (own[i] + (1 - c->share) * ratio[i]);
        freedom = centre(cloud, c);
        c->share = fmin(c->share, 1 - LEAST_SHARE);
    }
    cover(f, c, part);
    for (int k = 0; k < f->packs; k++) {
        tp_pack rise;
        for (int l = 0; l < TP_LANES; l++) rise.lane[l] = 1 - c->share + part[k].lane[l] / f->ratio[k].lane[l];
        f->functions->of_packs[TP_OP_LOG](&rise, &rise, &rise, TP_ALL_LANES);
        for (int l = 0; l < TP_LANES && k * TP_LANES + l < cloud->count; l++)
            gain += cloud->weight[k * TP_LANES + l] * rise.lane[l];
    }
    if (!(cloud->size * gain > freedom) || c->share < LEAST_SHARE) return false;
    for (int i = 0; i < cloud->count; i++) ratio[i] = (1 - c->share) * ratio[i] + own[i];
    return true;
}

static int refit(const fitting *f, tp_cluster *clusters, int count) {
    const tp_cloud *cloud = f->cloud;
    double *ratio = numbers_of(f->ratio);
    for (int i = 0; i < cloud->count; i++) ratio[i] = 0;
    for (int k = 0; k < count; k++) {
        cover(f, &clusters[k], (tp_pack *)clusters[k].held);
        for (int i = 0; i < cloud->count; i++) ratio[i] += clusters[k].held[i];
    }
    int kept = 0;
    for (int k = 0; k < count; k++) {
        double *held = (double *)clusters[k].held;
        for (int i = 0; i < cloud->count; i++) held[i] = cloud->weight[i] * (held[i] / ratio[i]);
        centre(cloud, &clusters[k]);
        if (clusters[k].sd > 1) widen(f, &clusters[k]);
        if (clusters[k].share >= LEAST_SHARE) clusters[kept++] = clusters[k];
    }
    return kept;
}

int tp_find_clusters(const tp_function_kernels *functions, const tp_cloud *cloud, tp_arena *arena,
                     tp_cluster clusters[TP_MOST_CLUSTERS]) {
    fitting f = {functions, cloud, .packs = (cloud->count + TP_LANES - 1) / TP_LANES};
    f.ratio = TP_TAKE(arena, tp_pack, f.packs);
    f.was_seed = TP_TAKE(arena, bool, cloud->count);
    f.squares = TP_TAKE(arena, double, cloud->count);
    for (size_t i = 0, d = (size_t)cloud->d; f.squares && i < (size_t)cloud->count; i++)
        f.squares[i] = tp_dot_product(cloud->d, cloud->x + i * d, cloud->x + i * d);
    int count = 0;
    for (int misses = 0; count < TP_MOST_CLUSTERS && misses < MOST_MISSES;) {
        tp_pack *part = TP_TAKE(arena, tp_pack, f.packs);
        tp_cluster *c = &clusters[count];
        *c = (tp_cluster){.mean = TP_TAKE(arena, double, cloud->d), .held = numbers_of(part), .sd = 1};
        if (arena->failed) return 0;
        if (!count) {
            memcpy(part, cloud->weight, (size_t)cloud->count * sizeof *cloud->weight);
            centre(cloud, c);
            widen(&f, c);
            cover(&f, &clusters[count++], f.ratio);
        } else if (try_cluster(&f, c, part)) {
            for (int k = 0; k < count; k++) clusters[k].share *= 1 - c->share;
            count++, misses = 0;
        } else {
            misses++;
        }
    }
    for (int round = 0; round < ROUNDS_OF_ALL && count > 1; round++) count = refit(&f, clusters, count);
    return count;
}
