#include "stats/latin_keys.h"

#include "sampling/sampler.h"

#include <math.h>
#include <string.h>

struct tp_latin_keys {
    const tp_summary *summary;
    tp_plan plan;        /* of the inputs' draws alone */
    tp_sampler *sampler; /* NULL unless some input depends on another */
    bool *is_drawn;      /* of each input: its values do not tell its stratum */
};

/* False if the file's are not those of any hypercube. */
static bool read_correlations(const tp_summary *s, tp_design *design, tp_arena *arena) {
    int count;
    const double *stored = tp_result_numbers(s->result, NULL, "tippe_correlations", &count);
    tp_correlation *list = TP_TAKE(arena, tp_correlation, count / 3);
    for (int k = 0; list && k < count / 3; k++, stored += 3) {
        if (!(stored[0] >= 0 && stored[0] < s->n_inputs && stored[1] >= 0 && stored[1] < s->n_inputs)) return false;
        list[k] = (tp_correlation){{(int)stored[0], (int)stored[1]}, .value = ldexp(stored[2], -52) - 1};
    }
    design->correlations = list, design->n_correlations = count / 3;
    return list != NULL;
}

static void prepare_draws(tp_latin_keys *keys, tp_arena *arena) {
    const tp_summary *s = keys->summary;
    tp_parameter *parameters = TP_TAKE(arena, tp_parameter, s->n_inputs);
    tp_draw *draws = TP_TAKE(arena, tp_draw, s->n_inputs);
    if (!parameters || !draws) return;
    for (int j = 0; j < s->n_inputs; j++) {
        parameters[j] = (tp_parameter){.name = s->inputs[j]->name, .role = TP_ROLE_RANDOM};
        draws[j].parameter = j;
    }
    int64_t rows = s->layout.replicates;
    keys->plan =
        (tp_plan){.source.path = "",
                  .parameters = parameters,
                  .design = {TP_METHOD_LHS, .seed = s->result->source.seed, .samples = rows, .replicates = rows,
                             .points = 1, .rows = rows, .n_draws = s->n_inputs, .draws = draws}};
    tp_error error;
    tp_isa isa = tp_isa_available(TP_ISA_AVX2) ? TP_ISA_AVX2 : TP_ISA_GENERIC;
    if (read_correlations(s, &keys->plan.design, arena))
        arena->failed |= tp_sampler_create(&keys->plan, isa, &keys->sampler, &error) == TP_ERR_MEMORY;
}

tp_latin_keys *tp_latin_keys_create(tp_arena *arena, const tp_summary *s) {
    tp_latin_keys *keys = TP_TAKE(arena, tp_latin_keys, 1);
    bool *is_drawn = TP_TAKE(arena, bool, s->n_inputs);
    if (!keys || !is_drawn) return NULL;
    *keys = (tp_latin_keys){s, .is_drawn = is_drawn};
    if (s->layout.dependent) prepare_draws(keys, arena);
    if (!keys->sampler) return keys;
    int count;
    const char *const *stratified = tp_result_texts(s->result, "tippe_stratified", &count);
    for (int j = 0; j < s->n_inputs; j++) {
        is_drawn[j] = true;
        for (int k = 0; k < count && is_drawn[j]; k++) is_drawn[j] = strcmp(stratified[k], s->inputs[j]->name) != 0;
    }
    return keys;
}

void tp_latin_keys_destroy(tp_latin_keys *keys) {
    if (keys) tp_sampler_destroy(keys->sampler);
}

void tp_list_keys(const tp_latin_keys *keys, int input, int64_t first, int count, double *found) {
    const tp_summary *s = keys->summary;
    if (keys->is_drawn[input]) {
        tp_list_latin_draws(keys->sampler, input, first % s->layout.replicates, count, found);
        for (int i = 0; i < count; i++) found[i] = log(found[i] / (1 - found[i]));
        return;
    }
    const double *x = tp_reader_values(s->reader, s->inputs[input], first, count);
    for (int i = 0; i < count; i++) found[i] = isfinite(x[i]) ? x[i] : 0;
}
