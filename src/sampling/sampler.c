#include "sampling/sampler.h"

#include "base/arena.h"
#include "base/scatter.h"
#include "sampling/copula.h"
#include "sampling/rare/proposal.h"
#include "sampling/refuse.h"
#include "sampling/sobol.h"

#include <Random123/philox.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The ranks that a correlated Latin hypercube may keep, in all and for one parameter. */
enum { MAX_RANKS = 1 << 23, MAX_RANKED_SAMPLES = 1 << 21 };

/* What makes one of a design's draws. */
typedef struct source {
    tp_role role;
    int64_t stride; /* swept: the points from one level to the next */
    int column;     /* random: its place among the random draws */
    tp_stream stream;
    tp_shuffle shuffle;
    uint32_t *ranks; /* in a correlated Latin hypercube: the stratum of each replicate */
} source;

struct tp_sampler {
    tp_arena arena;
    const tp_design *design;
    const tp_draw_kernels *kernels;
    source *sources;
    int n_random;
    int *random;       /* those draws */
    tp_scores *scores; /* NULL unless it is needed */
    tp_sobol_axis
        *axes; /* one a random draw; in saltelli, those of A and then those of B; in rare, the component's first */
    tp_copula *copula; /* NULL without correlations, or once the ranks hold them */
};

/* Where a pack's rows lie in the design. In saltelli `sample` counts groups, and `member` rows within one. */
typedef struct places {
    tp_pack point, sample, member;
} places;

/* 64-bit FNV-1a. */
static uint64_t hash_name(const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return hash;
}

/* Word k of a stream's keys, from counters that no replicate reaches. */
static uint64_t stream_key(tp_stream stream, int k) {
    philox4x32_key_t key = {{(uint32_t)stream.seed, (uint32_t)(stream.seed >> 32)}};
    philox4x32_ctr_t counter = {{(uint32_t)k, UINT32_MAX, (uint32_t)stream.name, (uint32_t)(stream.name >> 32)}};
    counter = philox4x32(counter, key);
    return (uint64_t)counter.v[0] << 32 | counter.v[1];
}

/* A small grid needs more rounds to mix. An odd width would give only even permutations. */
static tp_shuffle make_shuffle(tp_stream stream, int64_t count) {
    tp_shuffle shuffle = {.count = count, .rounds = count < 4096 ? TP_MAX_SHUFFLE_ROUNDS : 8};
    shuffle.width = 2 * (uint32_t)ceil(sqrt((double)count) / 2);
    shuffle.height = (uint32_t)((count + shuffle.width - 1) / shuffle.width);
    for (int k = 0; k < shuffle.rounds; k++) shuffle.key[k] = (uint32_t)stream_key(stream, k);
    return shuffle;
}

static void locate(const tp_sampler *s, const int64_t *rows, places *at) {
    const tp_design *design = s->design;
    for (int l = 0; l < TP_LANES; l++) {
        at->point.bits[l] = design->points > 1 ? rows[l] / design->replicates : 0;
        at->sample.bits[l] = rows[l] - at->point.bits[l] * design->replicates;
    }
    if (design->method != TP_METHOD_SALTELLI) return;
    for (int l = 0; l < TP_LANES; l++) {
        at->member.bits[l] = at->sample.bits[l] % (s->n_random + 2);
        at->sample.bits[l] /= s->n_random + 2;
    }
}

static void draw_sweep(const tp_draw *draw, int64_t stride, const places *at, tp_pack *out) {
    for (int l = 0; l < TP_LANES; l++) {
        if (l > 0 && at->point.bits[l] == at->point.bits[l - 1]) {
            out->lane[l] = out->lane[l - 1];
            continue;
        }
        int64_t k = at->point.bits[l] / stride % draw->n_levels;
        out->lane[l] = draw->levels ? draw->levels[k] : (double)k;
    }
}

static void draw_latin(const tp_sampler *s, const source *from, const places *at, tp_pack *out) {
    tp_pack stratum;
    if (from->ranks)
        for (int l = 0; l < TP_LANES; l++) stratum.bits[l] = from->ranks[at->sample.bits[l]];
    else
        s->kernels->shuffle(&from->shuffle, &at->sample, &stratum);
    s->kernels->random(from->stream, &at->sample, out);
    s->kernels->stratify(s->design->samples, &stratum, out);
}

void tp_list_latin_draws(const tp_sampler *sampler, int draw, int64_t first, int count, double *probabilities) {
    for (int done = 0; done < count; done += TP_LANES) {
        places at;
        tp_pack drawn;
        for (int l = 0; l < TP_LANES; l++) at.sample.bits[l] = first + (done + l < count ? done + l : 0);
        draw_latin(sampler, &sampler->sources[draw], &at, &drawn);
        for (int l = 0; l < TP_LANES && done + l < count; l++) probabilities[done + l] = drawn.lane[l];
    }
}

/* Row AB_j is row A with column j from row B. */
static void draw_saltelli(const tp_sampler *s, int column, const places *at, tp_pack *out) {
    tp_pack b;
    s->kernels->sobol(&s->axes[column], &at->sample, out);
    s->kernels->sobol(&s->axes[s->n_random + column], &at->sample, &b);
    for (int l = 0; l < TP_LANES; l++)
        if (at->member.bits[l] == 1 || at->member.bits[l] == column + 2) out->lane[l] = b.lane[l];
}

static void draw_probability(const tp_sampler *s, const source *from, const places *at, tp_pack *out) {
    switch (s->design->method) {
    case TP_METHOD_LHS: draw_latin(s, from, at, out); break;
    case TP_METHOD_SOBOL: s->kernels->sobol(&s->axes[from->column], &at->sample, out); break;
    case TP_METHOD_SALTELLI: draw_saltelli(s, from->column, at, out); break;
    default: s->kernels->random(from->stream, &at->sample, out);
    }
}

/* Leaves out the first `skipped` random draws. */
static void draw_plainly(const tp_sampler *sampler, const places *at, int skipped, tp_pack *draws) {
    for (int d = 0; d < sampler->design->n_draws; d++) {
        const source *from = &sampler->sources[d];
        const tp_draw *draw = &sampler->design->draws[d];
        if (from->role == TP_ROLE_RANDOM && from->column < skipped) continue;
        if (from->role == TP_ROLE_RANDOM)
            draw_probability(sampler, from, at, &draws[d]);
        else if (from->role == TP_ROLE_SWEPT)
            draw_sweep(draw, from->stride, at, &draws[d]);
        else
            for (int l = 0; l < TP_LANES; l++) draws[d].lane[l] = draw->levels[at->sample.bits[l]];
    }
}

static int count_even(const tp_sampler *s) { return tp_even_scores(s->n_random); }

/* Each stage has Sobol' points of its own, which are independent of those that its proposal was fitted to. `firsts` has
 * the first replicate of each lane's stage. */
static void draw_evenly(const tp_sampler *s, const tp_pack *firsts, const places *at, tp_pack *choice, tp_pack *draws) {
    tp_pack index, drawn;
    for (int l = 0; l < TP_LANES; l++) index.bits[l] = at->sample.bits[l] - firsts->bits[l];
    for (tp_lane_set left = TP_ALL_LANES, alike; left; left &= ~alike) {
        int64_t first = firsts->bits[__builtin_ctz(left)];
        alike = 0;
        for (int l = 0; l < TP_LANES; l++) alike |= (tp_lane_set)(firsts->bits[l] == first) << l;
        for (int j = 0; j <= count_even(s); j++) {
            tp_sobol_axis axis = s->axes[j];
            tp_pack *out = j ? &draws[s->random[j - 1]] : choice;
            for (int k = 0; k < 2; k++) axis.scramble[k] = tp_scatter(axis.scramble[k] + (uint64_t)first);
            s->kernels->sobol(&axis, &index, left == TP_ALL_LANES ? out : &drawn);
            TP_EACH_LANE (l, left == TP_ALL_LANES ? 0 : alike) out->lane[l] = drawn.lane[l];
        }
    }
}

static void propose(const tp_sampler *s, const tp_proposals *proposals, const places *at, tp_pack *draws) {
    const tp_stage *stages[TP_LANES];
    tp_pack firsts, choice = {{0}};
    tp_stages_of(proposals, &at->point, &at->sample, stages, &firsts);
    draw_plainly(s, at, count_even(s), draws);
    draw_evenly(s, &firsts, at, &choice, draws);
    tp_propose(s->scores, stages, &choice, s->n_random, s->random, draws);
}

void tp_sampler_draw(const tp_sampler *sampler, const tp_proposals *proposals, const int64_t rows[TP_LANES],
                     tp_pack *draws) {
    places at;
    locate(sampler, rows, &at);
    if (!proposals) proposals = sampler->design->proposals;
    if (proposals) {
        propose(sampler, proposals, &at, draws);
        if (sampler->copula) tp_copula_mix(sampler->copula, draws);
        tp_to_probabilities(sampler->scores, sampler->n_random, sampler->random, draws);
    } else {
        draw_plainly(sampler, &at, 0, draws);
        if (sampler->copula) tp_copula_apply(sampler->copula, sampler->scores, draws);
    }
}

static void list_scores(const tp_sampler *s, const tp_pack *draws, tp_pack *scores) {
    for (int j = 0; j < s->n_random; j++) scores[j] = draws[s->random[j]];
}

void tp_sampler_scores(const tp_sampler *sampler, const tp_proposals *proposals, const int64_t rows[TP_LANES],
                       tp_pack *draws, tp_pack *scores) {
    places at;
    locate(sampler, rows, &at);
    propose(sampler, proposals, &at, draws);
    list_scores(sampler, draws, scores);
}

void tp_sampler_correlate(const tp_sampler *sampler, tp_pack *draws, tp_pack *scores) {
    if (!sampler->copula) return;
    for (int j = 0; j < sampler->n_random; j++) draws[sampler->random[j]] = scores[j];
    tp_copula_mix(sampler->copula, draws);
    list_scores(sampler, draws, scores);
}

typedef struct ranked {
    double value;
    uint32_t replicate;
} ranked;

static int by_value(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->value != b->value) return a->value < b->value ? -1 : 1;
    return (a->replicate > b->replicate) - (a->replicate < b->replicate);
}

/* Ranks each replicate's correlated value of draw d. Only the joined draws are made. */
static void rank_draw(const tp_sampler *s, int d, tp_pack *draws, ranked *order, uint32_t *ranks) {
    int64_t n = s->design->samples;
    int count;
    const int *joined = tp_copula_draws(s->copula, &count);
    for (int64_t first = 0; first < n; first += TP_LANES) {
        places at;
        for (int l = 0; l < TP_LANES; l++) at.sample.bits[l] = (first + l) % n;
        for (int k = 0; k < count; k++) draw_latin(s, &s->sources[joined[k]], &at, &draws[joined[k]]);
        tp_copula_apply(s->copula, s->scores, draws);
        for (int l = 0; l < TP_LANES && first + l < n; l++)
            order[first + l] = (ranked){draws[d].lane[l], (uint32_t)(first + l)};
    }
    qsort(order, (size_t)n, sizeof *order, by_value);
    for (int64_t k = 0; k < n; k++) ranks[order[k].replicate] = (uint32_t)k;
}

/* A copula would move draws out of their strata, so each takes the stratum of its rank instead (Stein, 1987). */
static tp_status rank_strata(const tp_plan *plan, tp_sampler *s, tp_error *err) {
    int count;
    const int *joined = tp_copula_draws(s->copula, &count);
    int64_t n = s->design->samples, most = MAX_RANKS / count;
    if (most > MAX_RANKED_SAMPLES) most = MAX_RANKED_SAMPLES;
    if (n > most)
        return TP_REFUSE(plan, s->design->origin, err,
                         "'lhs' with correlations must rank all samples to keep one in each stratum, and can do so "
                         "for %" PRId64 " here; use 'sobol' or 'random', which have no such limit",
                         most);
    tp_arena scratch = {0};
    uint32_t *ranks = TP_TAKE(&s->arena, uint32_t, n * count);
    tp_pack *draws = TP_TAKE(&scratch, tp_pack, s->design->n_draws);
    ranked *order = TP_TAKE(&scratch, ranked, n);
    bool fits = ranks && draws && order;
    for (int k = 0; fits && k < count; k++) rank_draw(s, joined[k], draws, order, ranks + k * n);
    for (int k = 0; fits && k < count; k++) s->sources[joined[k]].ranks = ranks + k * n;
    tp_arena_free(&scratch);
    tp_copula_destroy(s->copula);
    s->copula = NULL;
    return fits ? TP_OK : tp_out_of_memory(err);
}

static tp_status prepare_sources(const tp_plan *plan, tp_sampler *s, tp_error *err) {
    const tp_design *design = s->design;
    s->sources = TP_TAKE(&s->arena, source, design->n_draws);
    s->random = TP_TAKE(&s->arena, int, design->n_draws);
    if (s->arena.failed) return tp_out_of_memory(err);
    int64_t stride = design->points;
    for (int d = 0; d < design->n_draws; d++) {
        const tp_parameter *parameter = &plan->parameters[design->draws[d].parameter];
        source *from = &s->sources[d];
        from->role = parameter->role;
        if (from->role == TP_ROLE_SWEPT) from->stride = stride /= design->draws[d].n_levels;
        if (from->role != TP_ROLE_RANDOM) continue;
        s->random[from->column = s->n_random++] = d;
        from->stream = (tp_stream){design->seed, hash_name(parameter->name)};
        if (design->method == TP_METHOD_LHS) from->shuffle = make_shuffle(from->stream, design->samples);
    }
    return TP_OK;
}

static tp_status prepare_axes(const tp_plan *plan, tp_sampler *s, tp_error *err) {
    int sets = s->design->method == TP_METHOD_SALTELLI ? 2 : 1;
    if (sets * s->n_random > TP_SOBOL_DIMENSIONS)
        return TP_REFUSE(plan, s->design->origin, err,
                         "'%s' takes at most %d random parameters, and this study has %d; use 'lhs' or 'random'",
                         sets == 2 ? "saltelli" : "sobol", TP_SOBOL_DIMENSIONS / sets, s->n_random);
    s->axes = TP_TAKE(&s->arena, tp_sobol_axis, sets * s->n_random);
    if (!s->axes) return tp_out_of_memory(err);
    tp_sobol_directions(sets * s->n_random, s->axes);
    for (int d = 0; d < s->design->n_draws; d++) {
        const source *from = &s->sources[d];
        for (int k = 0; from->role == TP_ROLE_RANDOM && k < 2 * sets; k++)
            s->axes[k / 2 * s->n_random + from->column].scramble[k % 2] = stream_key(from->stream, k);
    }
    return TP_OK;
}

static tp_status prepare_even_scores(tp_sampler *s, tp_error *err) {
    s->axes = TP_TAKE(&s->arena, tp_sobol_axis, 1 + count_even(s));
    if (!s->axes) return tp_out_of_memory(err);
    tp_sobol_directions(1 + count_even(s), s->axes);
    for (int j = 0; j <= count_even(s); j++) {
        tp_stream stream =
            j ? s->sources[s->random[j - 1]].stream : (tp_stream){s->design->seed, hash_name("tippe_component")};
        for (int k = 0; k < 2; k++) s->axes[j].scramble[k] = stream_key(stream, k);
    }
    return TP_OK;
}

static tp_status prepare(const tp_plan *plan, tp_isa isa, tp_sampler *s, tp_error *err) {
    const tp_design *design = s->design;
    bool saltelli = design->method == TP_METHOD_SALTELLI;
    if (design->samples >= (int64_t)1 << TP_INDEX_BITS)
        return TP_REFUSE(plan, design->origin, err, "samples must be below 2^%d", TP_INDEX_BITS);
    TP_TRY(prepare_sources(plan, s, err));
    if (saltelli && s->n_random == 0)
        return TP_REFUSE(plan, design->origin, err, "%s",
                         "'saltelli' shares an output's variance among the random parameters, and this study has none");
    if (saltelli && design->n_correlations > 0)
        return TP_REFUSE(plan, design->correlations[0].origin, err, "%s",
                         "'saltelli' cannot take correlations: its estimators of Sobol' indices hold only for "
                         "independent parameters. Use 'sobol', whose summary gives rank correlations");
    if (saltelli || design->method == TP_METHOD_SOBOL) TP_TRY(prepare_axes(plan, s, err));
    if (design->method == TP_METHOD_RARE) TP_TRY(prepare_even_scores(s, err));
    if (design->n_correlations || design->method == TP_METHOD_RARE) TP_TRY(tp_scores_create(isa, &s->scores, err));
    if (design->n_correlations == 0) return TP_OK;
    TP_TRY(tp_copula_create(plan, isa, &s->copula, err));
    return design->method == TP_METHOD_LHS ? rank_strata(plan, s, err) : TP_OK;
}

tp_status tp_sampler_create(const tp_plan *plan, tp_isa isa, tp_sampler **sampler, tp_error *err) {
    tp_sampler *s = *sampler = calloc(1, sizeof *s);
    if (!s) return tp_out_of_memory(err);
    s->design = &plan->design;
    s->kernels = TP_KERNELS(tp_draw_kernel, isa);
    tp_status status = prepare(plan, isa, s, err);
    if (status == TP_OK) return TP_OK;
    tp_sampler_destroy(s);
    *sampler = NULL;
    return status;
}

void tp_sampler_destroy(tp_sampler *sampler) {
    if (!sampler) return;
    tp_copula_destroy(sampler->copula);
    tp_scores_destroy(sampler->scores);
    tp_arena_free(&sampler->arena);
    free(sampler);
}
