#include "sampling/rare/proposal.h"

#include "expr/scalar.h"
#include "sampling/rare/cluster.h"
#include "sampling/rare/probe.h"

#include <math.h>

/* The scout makes about so many scores uniform: enough to meet a failure that needs two or three at once. */
static const double SCOUTED = 3;
/* The exponential of this is still finite, after any sum. */
static const double MOST_EXPONENT = 600;
enum { HEAD_NUMBERS = sizeof(tp_proposal_head) / sizeof(double), SCORES_AT_ONCE = 16 };

tp_proposals *tp_proposals_create(tp_arena *arena, int d, int64_t points) {
    tp_proposals *proposals = TP_TAKE(arena, tp_proposals, 1);
    const tp_stage **latest = TP_TAKE(arena, const tp_stage *, points);
    if (!proposals || !latest) return NULL;
    *proposals = (tp_proposals){d, points, latest};
    return proposals;
}

static bool is_count(double x, double end) { return x >= 0 && x < end && x == floor(x); }

/* How many of the `count` numbers make the stage that they start with; 0 if they do not. */
static int64_t stage_numbers(const tp_proposals *p, const double *numbers, int64_t count) {
    const tp_proposal_head *head = (const tp_proposal_head *)numbers;
    if (count < HEAD_NUMBERS || !is_count(head->point, (double)p->points) || !is_count(head->first, 0x1p53) ||
        !is_count(head->n_components, (double)count))
        return 0;
    int64_t used = HEAD_NUMBERS;
    for (int64_t k = 0; k < (int64_t)head->n_components; k++) {
        const tp_component *c = (const tp_component *)(numbers + used);
        if (count - used < (int64_t)tp_component_numbers(0, 0) || !is_count(c->n_axes, TP_MOST_AXES + 1)) return 0;
        used += (int64_t)tp_component_numbers(p->d, (int)c->n_axes);
    }
    return used <= count ? used : 0;
}

bool tp_proposals_add(tp_proposals *p, tp_arena *arena, const double *numbers, int64_t count) {
    double *kept = TP_TAKE(arena, double, count);
    if (!kept) return false;
    if (count) memcpy(kept, numbers, (size_t)count * sizeof *kept);
    for (int64_t at = 0, length; at < count; at += length) {
        tp_stage *stage = TP_TAKE(arena, tp_stage, 1);
        length = stage_numbers(p, kept + at, count - at);
        if (!stage || !length) return false;
        stage->head = (const tp_proposal_head *)(kept + at);
        stage->earlier = p->latest[(int64_t)stage->head->point];
        p->latest[(int64_t)stage->head->point] = stage;
    }
    return true;
}

void tp_stages_of(const tp_proposals *proposals, const tp_pack *points, const tp_pack *replicates,
                  const tp_stage *stages[TP_LANES], tp_pack *firsts) {
    for (int l = 0; l < TP_LANES; l++) {
        const tp_stage *stage = proposals->latest[points->bits[l]];
        while (stage && stage->head->first > (double)replicates->bits[l]) stage = stage->earlier;
        stages[l] = stage, firsts->bits[l] = stage ? (int64_t)stage->head->first : 0;
    }
}

static double scouted_share(int d) { return d < SCOUTED ? 1 : SCOUTED / d; }

/* NULL for phi. What is left of the choice is uniform up to the component's share. */
static const tp_component *choose(const tp_stage *stage, int d, double *choice) {
    if (!stage || (*choice -= stage->head->plain_share) < 0 || stage->head->n_components == 0) return NULL;
    const tp_component *c = tp_first_component(stage);
    for (int k = 1; k < stage->head->n_components && *choice >= c->share; k++)
        *choice -= c->share, c = tp_next_component(c, d);
    return c;
}

static tp_probe_density probe_of(const tp_stage *stage, const tp_component *c, int d) {
    return (tp_probe_density){d, c->sd == -2 && d > 1 ? 2 : 1, stage->head->reach, c->numbers};
}

static void move_to(const tp_component *c, int d, const int *which, tp_pack *packs, int lane) {
    double stretch[TP_MOST_AXES];
    const double *axes = c->numbers + d;
    int n_axes = (int)c->n_axes;
    for (int a = 0; a < n_axes; a++) {
        const double *axis = axes + a * (1 + d);
        double along = 0;
        for (int j = 0; j < d; j++) along += axis[1 + j] * packs[which[j]].lane[lane];
        stretch[a] = along * (axis[0] - c->sd);
    }
    for (int j = 0; j < d; j++) {
        double x = c->numbers[j] + c->sd * packs[which[j]].lane[lane];
        for (int a = 0; a < n_axes; a++) x += stretch[a] * axes[a * (1 + d) + 1 + j];
        packs[which[j]].lane[lane] = x;
    }
}

static double below_one(double x) { return x < 1 ? x : 1 - 0x1p-53; }

void tp_propose(const tp_scores *scores, const tp_stage *const stages[TP_LANES], const tp_pack *choice, int d,
                const int *which, tp_pack *packs) {
    const tp_component *components[TP_LANES] = {0};
    tp_lane_set scouts = 0;
    tp_pack rest = *choice;
    for (int l = 0; l < TP_LANES; l++) {
        components[l] = choose(stages[l], d, &rest.lane[l]);
        if (components[l] && components[l]->sd == 0) scouts |= (tp_lane_set)1 << l;
    }
    /* A scout's draw says both whether its score is uniform, and where. */
    double share = scouted_share(d);
    for (int first = 0; first < d; first += SCORES_AT_ONCE) {
        int count = d - first < SCORES_AT_ONCE ? d - first : SCORES_AT_ONCE;
        tp_pack drawn[SCORES_AT_ONCE];
        for (int j = 0; j < count; j++) {
            tp_pack *x = &packs[which[first + j]];
            drawn[j] = *x;
            TP_EACH_LANE (l, scouts)
                if (x->lane[l] > share) x->lane[l] = below_one((x->lane[l] - share) / (1 - share));
        }
        tp_to_scores(scores, count, which + first, packs);
        for (int j = 0; j < count; j++) {
            tp_pack *x = &packs[which[first + j]];
            TP_EACH_LANE (l, scouts)
                x->lane[l] = drawn[j].lane[l] > share ? x->lane[l] + components[l]->numbers[first + j]
                                                      : stages[l]->head->reach * (2 * drawn[j].lane[l] / share - 1);
        }
    }
    for (int l = 0; l < TP_LANES; l++) {
        const tp_component *c = components[l];
        if (c && c->sd > 0) move_to(c, d, which, packs, l);
        if (!c || !(c->sd < 0)) continue;
        tp_probe_density probe = probe_of(stages[l], c, d);
        tp_move_probe(&probe, rest.lane[l] / c->share, which, packs, l);
    }
}

static void exponentiate(const tp_function_kernels *functions, tp_pack *x) {
    for (int l = 0; l < TP_LANES; l++) x->lane[l] = x->lane[l] < MOST_EXPONENT ? x->lane[l] : MOST_EXPONENT;
    functions->of_packs[TP_OP_EXP](x, x, x, TP_ALL_LANES);
}

void tp_prepare_scouts(const tp_function_kernels *functions, int d, tp_pack *x) {
    for (int j = 0; j < d; j++) {
        for (int l = 0; l < TP_LANES; l++) x[d + j].lane[l] = x[j].lane[l] * x[j].lane[l] / 2;
        exponentiate(functions, &x[d + j]);
    }
}

static tp_pack scout_ratio(const tp_function_kernels *functions, const tp_component *c, double reach, int d,
                           const tp_pack *x) {
    double share = scouted_share(d), height = share * sqrt(2 * M_PI) / (2 * reach);
    tp_pack product, shifted, uniform;
    for (int l = 0; l < TP_LANES; l++) product.lane[l] = 1;
    for (int j = 0; j < d; j++) {
        double mean = share < 1 ? c->numbers[j] : 0;
        for (int l = 0; l < TP_LANES; l++) shifted.lane[l] = mean == 0 ? 1 : mean * (x[j].lane[l] - mean / 2);
        if (mean != 0) exponentiate(functions, &shifted);
        for (int l = 0; l < TP_LANES; l++) uniform.lane[l] = fabs(x[j].lane[l]) <= reach ? height : 0;
        for (int l = 0; l < TP_LANES; l++)
            product.lane[l] *= (1 - share) * shifted.lane[l] + uniform.lane[l] * x[d + j].lane[l];
    }
    return product;
}

static tp_pack log_component_ratio(const tp_component *c, int d, const tp_pack *x) {
    tp_pack sum = {{0}};
    double across = 1 / (c->sd * c->sd), log_volume = c->sd == 1 ? 0 : (d - c->n_axes) * tp_scalar_log(c->sd),
           volume = 1;
    for (int j = 0; j < d; j++)
        for (int l = 0; l < TP_LANES; l++) {
            double off = x[j].lane[l] - c->numbers[j];
            sum.lane[l] += x[j].lane[l] * x[j].lane[l] - across * off * off;
        }
    for (int a = 0; a < c->n_axes; a++) {
        const double *axis = c->numbers + d + a * (1 + d);
        tp_pack along = {{0}};
        for (int j = 0; j < d; j++)
            for (int l = 0; l < TP_LANES; l++) along.lane[l] += axis[1 + j] * (x[j].lane[l] - c->numbers[j]);
        double more = 1 / (axis[0] * axis[0]) - across;
        for (int l = 0; l < TP_LANES; l++) sum.lane[l] -= more * along.lane[l] * along.lane[l];
        volume *= axis[0];
    }
    log_volume += tp_scalar_log(volume);
    for (int l = 0; l < TP_LANES; l++) sum.lane[l] = sum.lane[l] / 2 - log_volume;
    return sum;
}

static tp_pack component_ratio(const tp_function_kernels *functions, const tp_stage *stage, const tp_component *c,
                               int d, const tp_pack *x) {
    if (c->sd == 0) return scout_ratio(functions, c, stage->head->reach, d, x);
    tp_probe_density probe = probe_of(stage, c, d);
    if (c->sd < 0) return tp_probe_ratio(&probe, x);
    tp_pack part = log_component_ratio(c, d, x);
    exponentiate(functions, &part);
    return part;
}

void tp_proposal_ratio(const tp_function_kernels *functions, const tp_stage *stage, int d, const tp_pack *x,
                       tp_pack *ratio) {
    for (int l = 0; l < TP_LANES; l++) ratio->lane[l] = stage->head->plain_share;
    const tp_component *c = tp_first_component(stage);
    for (int k = 0; k < stage->head->n_components; k++, c = tp_next_component(c, d)) {
        tp_pack part = component_ratio(functions, stage, c, d, x);
        for (int l = 0; l < TP_LANES; l++) ratio->lane[l] += c->share * part.lane[l];
    }
}

void tp_gaussian_ratio(const tp_function_kernels *functions, const tp_stage *stage, int d, const tp_pack *x,
                       tp_pack *ratio, tp_pack *likeliest) {
    tp_pack most = *ratio = *likeliest = (tp_pack){{0}};
    double shares = 0, count = 0;
    const tp_component *c = tp_first_component(stage);
    for (int k = 0; k < stage->head->n_components; k++, c = tp_next_component(c, d)) {
        if (!(c->sd > 0)) continue;
        tp_pack part = component_ratio(functions, stage, c, d, x);
        for (int l = 0; l < TP_LANES; l++) {
            ratio->lane[l] += part.lane[l] *= c->share;
            likeliest->lane[l] = part.lane[l] > most.lane[l] ? count : likeliest->lane[l];
            most.lane[l] = part.lane[l] > most.lane[l] ? part.lane[l] : most.lane[l];
        }
        shares += c->share, count++;
    }
    for (int l = 0; shares > 0 && l < TP_LANES; l++) ratio->lane[l] /= shares;
}
