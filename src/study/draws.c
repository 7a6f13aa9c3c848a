/* The parameters that are swept or random. */
#include "expr/lookup.h"
#include "sampling/distributions.h"
#include "study/fields.h"
#include "study/files.h"
#include "study/lookups.h"
#include "study/parameters.h"
#include "study/scale.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED_LEVELS = 10000, MOST_DESCRIBED_VALUES = 6, MOST_MEASUREMENTS = 1000000 };

static const tp_field unit_field[] = {{.key = "unit"}, {0}};

/* A standard deviation is mostly between these shares of its mean. */
#define LEAST_SPREAD 1e-3
#define MOST_SPREAD 0.2

typedef struct member {
    tp_yaml node;
    tp_operand x;
    bool is_spread; /* a standard deviation; the others are values that the parameter could take */
} member;

/* The values of one sweep or distribution, which share the dimension of the first that has one. */
typedef struct family {
    tp_dimension dimension;
    member *members;
    int count;
} family;

/* In "mean: 200, sd: 5%", is it 10 or 0.05? */
static void check_share(tp_reader *r, member spread, member mean) {
    if (!tp_is_share(spread.x.dimension) || tp_is_share(mean.x.dimension)) return;
    if (!mean.x.dimension.certainty && (tp_is_value(mean.x.expr, 0) || tp_is_value(mean.x.expr, 1))) return;
    TP_REJECT(r, spread.node->origin,
              "'sd' is not taken as a share of the mean; for that, write %.40s * (%.60s), and else a plain value",
              spread.node->text, mean.node->text);
}

static tp_expr read_alike(tp_reader *r, tp_yaml node, const char *key, family *f) {
    member m = {node, tp_read_operand(r, node, key, TP_SCOPE_ROW, NULL), !strcmp(key, "sd")};
    if (m.is_spread && f->count) check_share(r, m, f->members[0]);
    tp_check_dimension(r, node, key, m.x.dimension, f->dimension);
    if (m.x.dimension.certainty > f->dimension.certainty) f->dimension = m.x.dimension;
    if (tp_is_constant(m.x.expr))
        tp_demand(r, node->origin, tp_is_finite(m.x.expr), m.x.expr, "%s must be finite", key);
    TP_APPEND(r, &r->scratch, member, f->members, f->count, m);
    return m.x.expr;
}

static bool is_written(member m, tp_certainty certainty) {
    return tp_is_constant(m.x.expr) && m.x.dimension.written > 0 && m.x.dimension.certainty == certainty;
}

/* Gives the family's dimension, unless a bare number in it seems to borrow the others' unit. */
static tp_dimension check_scale(tp_reader *r, const family *f) {
    tp_neighbours stated[2] = {0}; /* by is_spread */
    tp_yaml largest[2] = {0};
    for (int i = 0; i < f->count; i++) {
        member m = f->members[i];
        if (is_written(m, TP_STATED) && tp_add_neighbour(&stated[m.is_spread], m.x.expr->value, m.x.dimension))
            largest[m.is_spread] = m.node;
    }
    for (int i = 0; i < f->count; i++) {
        member m = f->members[i];
        bool by_spread = !largest[false];
        if (!largest[by_spread] || !is_written(m, TP_UNKNOWN)) continue;
        tp_neighbours expected = stated[by_spread];
        if (m.is_spread != by_spread) {
            expected.least *= m.is_spread ? LEAST_SPREAD : 1 / MOST_SPREAD;
            expected.most *= m.is_spread ? MOST_SPREAD : 1 / LEAST_SPREAD;
        }
        if (tp_is_out_of_scale(expected, m.x.expr->value))
            TP_REJECT(r, m.node->origin, "%s",
                      tp_describe_scale(r, expected, tp_plain_text(r, largest[by_spread]), m.x.expr->value));
    }
    return f->dimension;
}

static tp_expr *read_values(tp_reader *r, tp_yaml list, const char *key, tp_dimension *dimension) {
    tp_expect_list(r, list, key, 0, "[1, 2, 3]");
    tp_expr *values = TP_SCRATCH(r, tp_expr, list->count);
    family f = {0};
    for (int i = 0; i < list->count; i++) values[i] = read_alike(r, list->items[i], key, &f);
    *dimension = check_scale(r, &f);
    return values;
}

static const char *describe_values(tp_reader *r, const char *introduction, tp_yaml list) {
    const char *text = TP_TEXT(r, "%s %s", introduction, list->items[0]->text);
    for (int i = 1; i < list->count && i < MOST_DESCRIBED_VALUES; i++)
        text = TP_TEXT(r, "%s, %s", text, list->items[i]->text);
    if (list->count > MOST_DESCRIBED_VALUES) return TP_KEEP_TEXT(r, "%s, ... (%d values)", text, list->count);
    return TP_KEEP_TEXT(r, "%s", text);
}

static tp_expr draw_of(tp_reader *r, const tp_parameter_source *source) {
    return tp_input_node(r->graph, TP_INPUT_DRAW, source->draw, TP_PER_ROW);
}

/* The sampler hands out constant values itself. Of others it gives the index. */
static tp_expr sweep_over(tp_reader *r, const tp_expr *values, int count, const tp_parameter_source *source) {
    tp_expr draw = draw_of(r, source), chosen = values[0];
    double *levels = TP_KEEP(r, double, count);
    int known = 0;
    for (; known < count && tp_is_constant(values[known]); known++) levels[known] = values[known]->value;
    r->draws[source->draw].n_levels = count;
    r->draws[source->draw].levels = known == count ? levels : NULL;
    if (known == count) return draw;
    for (int k = 1; k < count; k++) chosen = tp_select(tp_eq(draw, tp_like(draw, k)), values[k], chosen);
    return chosen;
}

static tp_operand read_listed_sweep(tp_reader *r, tp_yaml map, tp_parameter_source *source) {
    static const tp_field fields[] = {{.key = "values"}, {0}};
    if (tp_get(map, "weights")) TP_REJECT(r, map->origin, "'weights' needs 'distribution: choice'");
    tp_read_fields(r, map, "a sweep over 'values'", fields, unit_field, NULL);
    tp_yaml list = tp_get(map, "values");
    tp_operand result = {0};
    result.expr = sweep_over(r, read_values(r, list, "values", &result.dimension), list->count, source);
    source->description = describe_values(r, "swept over", list);
    return result;
}

typedef struct span {
    tp_expr from, to;
    int64_t count;
    bool logarithmic;
} span;

/* Level k. Both ends are exact, and dividing last makes the levels of 0 to 1 in tenths the doubles nearest to them. */
static tp_expr level_of(const span *s, tp_expr k) {
    tp_expr last = tp_like(k, (double)(s->count - 1)), inner;
    if (s->logarithmic)
        inner = tp_mul(s->from, tp_pow(tp_div(s->to, s->from), tp_div(k, last)));
    else
        inner = tp_div(tp_add(tp_mul(s->from, tp_sub(last, k)), tp_mul(s->to, k)), last);
    return tp_select(tp_eq(k, tp_like(k, 0)), s->from, tp_select(tp_eq(k, last), s->to, inner));
}

static tp_operand read_spanned_sweep(tp_reader *r, tp_yaml map, tp_parameter_source *source) {
    static const tp_field fields[] = {{"from", .presence = TP_REQUIRED},
                                      {"to", .presence = TP_REQUIRED},
                                      {"count", .presence = TP_REQUIRED},
                                      {.key = "scale"},
                                      {0}};
    static const char *const scales[] = {"linear", "log", NULL};
    tp_read_fields(r, map, "a sweep", fields, unit_field, NULL);
    tp_yaml from = tp_get(map, "from"), to = tp_get(map, "to"), scale = tp_get(map, "scale");
    tp_operand result = {0};
    span s = {.logarithmic = scale && tp_read_word(r, scale, "scale", scales)};
    family ends = {0};
    s.from = read_alike(r, from, "from", &ends);
    s.to = read_alike(r, to, "to", &ends);
    result.dimension = check_scale(r, &ends);
    s.count = tp_read_whole(r, tp_get(map, "count"), "count", 1, TP_MAX_ROWS);
    if (s.count == 1 && s.from != s.to) tp_warn(r, map->origin, "with a count of 1, this sweep has only its 'from'");
    if (s.logarithmic)
        tp_demand(r, map->origin, tp_gt(tp_mul(s.from, s.to), tp_like(s.to, 0)), NULL,
                  "with 'scale: log', from and to must have the same sign and not be 0");
    source->description = TP_KEEP_TEXT(r, "swept from %s to %s, %lld values%s", from->text, to->text,
                                       (long long)s.count, s.logarithmic ? " on a log scale" : "");
    r->draws[source->draw].n_levels = s.count;
    if (s.count > MOST_LISTED_LEVELS || !tp_is_constant(s.from) || !tp_is_constant(s.to)) {
        result.expr = level_of(&s, draw_of(r, source));
        return result;
    }
    tp_spend_values(r, map->origin, (size_t)s.count);
    tp_expr *values = TP_SCRATCH(r, tp_expr, s.count);
    for (int k = 0; k < s.count; k++) values[k] = level_of(&s, tp_like(s.from, k));
    result.expr = sweep_over(r, values, (int)s.count, source);
    return result;
}

tp_operand tp_read_sweep(tp_reader *r, tp_yaml map, tp_parameter_source *source) {
    return tp_get(map, "values") ? read_listed_sweep(r, map, source) : read_spanned_sweep(r, map, source);
}

static tp_expr read_bound(tp_reader *r, tp_yaml map, const char *key, tp_dimension dimension, double otherwise) {
    tp_yaml node = tp_get(map, key);
    return node ? read_alike(r, node, key, &(family){.dimension = dimension}) : tp_constant(r->graph, otherwise);
}

/* Those of the values beyond min and max become 0. */
static const tp_expr *weights_within(tp_reader *r, tp_yaml map, tp_dimension dimension, int count,
                                     const tp_expr *values, const tp_expr *weights_or_null) {
    tp_expr min = read_bound(r, map, "min", dimension, -INFINITY), max = read_bound(r, map, "max", dimension, INFINITY);
    tp_expr *weights = TP_SCRATCH(r, tp_expr, count), any = tp_boolean(r->graph, false);
    for (int k = 0; k < count; k++) {
        tp_expr within = tp_and(tp_le(min, values[k]), tp_le(values[k], max));
        weights[k] = tp_select(within, weights_or_null ? weights_or_null[k] : tp_like(min, 1), tp_like(min, 0));
        any = tp_or(any, within);
    }
    tp_demand(r, map->origin, any, NULL, "some value must lie between min and max");
    return weights;
}

static tp_drawn read_choice(tp_reader *r, tp_yaml map, tp_parameter_source *source, tp_dimension *dimension) {
    static const tp_field fields[] = {{.key = "distribution"}, {"values", .presence = TP_REQUIRED},
                                      {.key = "weights"},      {.key = "min"},
                                      {.key = "max"},          {0}};
    tp_read_fields(r, map, "a choice", fields, unit_field, NULL);
    tp_yaml list = tp_get(map, "values"), weighting = tp_get(map, "weights");
    const tp_expr *values = read_values(r, list, "values", dimension);
    const tp_expr *weights = weighting ? read_values(r, weighting, "weights", &(tp_dimension){0}) : NULL;
    if (weighting && weighting->count != list->count)
        TP_REJECT(r, weighting->origin, "there are %d weights for %d values; give each value one", weighting->count,
                  list->count);
    source->description = describe_values(r, weights ? "weighted choice of" : "choice of", list);
    if (tp_get(map, "min") || tp_get(map, "max"))
        weights = weights_within(r, map, *dimension, list->count, values, weights);
    if (weighting) source->n_weights = list->count, source->weights = weights;
    return tp_choice_quantile(draw_of(r, source), list->count, values, weights);
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double constant_bound(tp_reader *r, tp_yaml map, const char *key, tp_dimension dimension, double otherwise) {
    tp_expr bound = read_bound(r, map, key, dimension, otherwise);
    if (!tp_is_constant(bound))
        TP_REJECT(r, tp_get(map, key)->origin, "'%s' picks measurements, so it must be the same in every row", key);
    return bound->value;
}

/* Each measurement is as likely as the next. They are sorted, so that strata and correlations carry over. */
static tp_drawn read_empirical(tp_reader *r, tp_yaml map, tp_parameter_source *source, tp_dimension *dimension) {
    static const tp_field fields[] = {{.key = "distribution"}, {"file", .presence = TP_REQUIRED},
                                      {.key = "column"},       {.key = "min"},
                                      {.key = "max"},          {0}};
    tp_read_fields(r, map, "an empirical distribution", fields, unit_field, NULL);
    tp_yaml file = tp_get(map, "file"), named = tp_get(map, "column");
    tp_named_column column = {.name = named ? tp_read_scalar(r, named, "column", "the name of a column of the 'file'")
                                            : NULL};
    tp_data_file data = tp_read_data_file(r, file, TP_MAX_LOOKUP_MEGABYTES);
    int64_t rows = tp_read_measurements(r, data.path, data.text, r->resolving->name, &column);
    if (rows > MOST_MEASUREMENTS)
        TP_REJECT(r, file->origin, "the file passes the limit of %d measurements", MOST_MEASUREMENTS);
    *dimension = column.dimension;
    double min = constant_bound(r, map, "min", *dimension, -INFINITY),
           max = constant_bound(r, map, "max", *dimension, INFINITY);
    double *ranks = TP_SCRATCH(r, double, rows + 1), *values = TP_SCRATCH(r, double, rows + 1);
    int count = 0;
    for (int64_t i = 0; i < rows; i++)
        if (column.values[i] >= min && column.values[i] <= max) values[count++] = column.values[i] + 0.0;
    if (!count)
        TP_REJECT(r, map->origin,
                  "no measurement lies between min and max; the first is %g in SI units, and a header such as 'R [mm]' "
                  "gives others",
                  column.values[0]);
    qsort(values, (size_t)count, sizeof *values, ascending);
    values[count] = values[count - 1];
    for (int i = 0; i <= count; i++) ranks[i] = i;
    tp_lookup *table = TP_KEEP(r, tp_lookup, 1);
    *table = (tp_lookup){TP_KEEP_TEXT(r, "%s", r->resolving->name), .outside = TP_OUTSIDE_HOLD, .count = count + 1};
    if (!tp_fit_lookup(table, ranks, values, r->kept, &r->scratch)) tp_reject_memory(r);
    source->description = TP_KEEP_TEXT(r, "empirical, %d values of %s", count, file->text);
    return (tp_drawn){.value =
                          tp_part_of(table, TP_KNOT_POWER, tp_piece_of(table, tp_scale(count, draw_of(r, source))))};
}

static tp_drawn read_continuous(tp_reader *r, tp_yaml map, const tp_distribution *distribution,
                                tp_parameter_source *source, tp_dimension *dimension) {
    tp_field *fields = TP_SCRATCH(r, tp_field, TP_MAX_DISTRIBUTION_KEYS + 2);
    fields[0].key = "distribution";
    const tp_distribution_key *keys = distribution->keys;
    for (int k = 0; keys[k].name; k++)
        fields[k + 1] = (tp_field){keys[k].name, .presence = keys[k].optional ? TP_OPTIONAL : TP_REQUIRED};
    tp_read_fields(r, map, TP_TEXT(r, "a %s distribution", distribution->name), fields, unit_field, NULL);
    tp_expr arguments[TP_MAX_DISTRIBUTION_KEYS] = {0};
    const char *description = distribution->name;
    family f = {0};
    for (int k = 0; keys[k].name; k++) {
        tp_yaml node = tp_get(map, keys[k].name);
        if (!node) continue;
        arguments[k] = keys[k].in_units ? read_alike(r, node, keys[k].name, &f)
                                        : tp_read_number(r, node, (tp_expected){keys[k].name, .unit = "1"});
        description = TP_TEXT(r, "%s, %s %s", description, keys[k].name, node->text);
    }
    *dimension = check_scale(r, &f);
    source->description = TP_KEEP_TEXT(r, "%s", description);
    return distribution->quantile(draw_of(r, source), arguments);
}

static tp_drawn read_drawn(tp_reader *r, tp_yaml map, tp_parameter_source *source, tp_dimension *dimension) {
    int count = 0;
    while (tp_distributions[count].name) count++;
    const char **names = TP_SCRATCH(r, const char *, count + 3);
    for (int i = 0; i < count; i++) names[i] = tp_distributions[i].name;
    names[count] = "choice", names[count + 1] = "empirical";
    int index = tp_read_word(r, tp_get(map, "distribution"), "distribution", names);
    if (index < count) return read_continuous(r, map, &tp_distributions[index], source, dimension);
    return (index == count ? read_choice : read_empirical)(r, map, source, dimension);
}

tp_operand tp_read_distribution(tp_reader *r, tp_yaml map, tp_parameter_source *source) {
    tp_dimension dimension = {0};
    tp_drawn drawn = read_drawn(r, map, source, &dimension);
    for (int i = 0; i < drawn.n_rules; i++)
        tp_demand(r, map->origin, tp_not(drawn.rules[i].broken), NULL, "%s", drawn.rules[i].text);
    return (tp_operand){drawn.value, dimension};
}
