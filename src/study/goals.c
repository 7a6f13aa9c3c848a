#include "study/goals.h"

#include "sampling/rare/proposal.h"
#include "study/definitions.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

static const double USUAL_PRECISION = 0.1;
/* Caps: of `until`; and of `rare` at the usual precision, for each 25 random parameters. */
static const double UNTIL_CAP = 1e6, RARE_CAP = 1e5, PARAMETERS_A_CAP = 25;

static double read_precision(tp_reader *r, tp_yaml node, const char *key) {
    double precision = tp_read_constant(r, node, (tp_expected){key, "1", .range = TP_POSITIVE});
    if (precision >= 1)
        TP_REJECT(r, node->origin, "'%s' is the share of the value that its interval may reach either way, as in %g%%",
                  key, precision < 100 ? precision : 10);
    return precision;
}

static double precision_of_rare(tp_reader *r, tp_yaml sampling) {
    tp_yaml node = tp_get(sampling, "precision");
    return node ? read_precision(r, node, "precision") : USUAL_PRECISION;
}

int64_t tp_default_cap(tp_reader *r, tp_yaml sampling, int n_random) {
    if (r->plan->design.method != TP_METHOD_RARE) return tp_get(sampling, "until") ? (int64_t)UNTIL_CAP : 0;
    double finer = fmax(USUAL_PRECISION / precision_of_rare(r, sampling), 1);
    return (int64_t)fmin(RARE_CAP * ceil(n_random / PARAMETERS_A_CAP) * round(finer * finer), 1e9);
}

static const tp_definition *find_output(tp_reader *r, tp_yaml node, const char *key) {
    const char *name = tp_read_scalar(r, node, key, "an output's name");
    const tp_definition *definition = tp_names_find(&r->definitions, name);
    if (definition && definition->kind == TP_DEFINES_OUTPUT) return definition;
    tp_offer offer = {.guess.written = name};
    for (int i = 0; i < r->plan->n_outputs; i++) tp_offer_name(r, &offer, r->plan->outputs[i].name);
    TP_REJECT(r, node->origin, "'%s' names '%.60s', which is no output%s", key, name,
              tp_offer_text(r, &offer, "the outputs are"));
}

static tp_goal goal_of(const tp_reader *r, const tp_definition *output, double precision) {
    return (tp_goal){(int)((const tp_output *)output->context - r->plan->outputs), precision};
}

static void read_until(tp_reader *r, tp_yaml until) {
    tp_design *design = &r->plan->design;
    if (design->method == TP_METHOD_LHS)
        TP_REJECT(r, until->origin,
                  "'until' adds samples, and a Latin hypercube cannot grow, since its strata depend on how many there "
                  "are; use 'sobol'");
    if (until->kind != TP_YAML_MAP || !until->count)
        TP_REJECT(r, until->origin, "'until' gives a precision for each of some outputs, as in until: {%s: 1%%}",
                  r->plan->outputs[0].name);
    tp_goal *goals = TP_KEEP(r, tp_goal, until->count);
    for (int i = 0; i < until->count; i++) {
        const tp_definition *output = find_output(r, tp_key_at(until, i), "until");
        goals[i] = goal_of(r, output, read_precision(r, tp_value_at(until, i), output->name));
    }
    design->goals = goals;
    design->n_goals = until->count;
}

static void keep_proposals(tp_reader *r, int n_random) {
    const tp_source *source = &r->plan->source;
    tp_proposals *proposals = tp_granted(r, tp_proposals_create(r->kept, n_random, r->plan->design.points));
    if (!tp_proposals_add(proposals, r->kept, source->proposed, source->n_proposed)) {
        if (r->kept->failed) tp_reject_memory(r);
        tp_reject_in(r, source->path, "the result is damaged: 'tippe_proposals' does not suit this study");
    }
    r->plan->design.proposals = proposals;
}

static void read_rare(tp_reader *r, tp_yaml sampling) {
    tp_design *design = &r->plan->design;
    tp_yaml event = tp_get(sampling, "event"), until = tp_get(sampling, "until");
    if (until) TP_REJECT(r, until->origin, "'method: rare' stops at its 'precision', so it takes no 'until'");
    if (!event)
        TP_REJECT(r, sampling->origin,
                  "'method: rare' needs an 'event': the name of an output such as overload: peak > 2 kN");
    int n_random = 0;
    for (int d = 0; d < design->n_draws; d++)
        n_random += r->plan->parameters[design->draws[d].parameter].role == TP_ROLE_RANDOM;
    if (!n_random) TP_REJECT(r, sampling->origin, "'method: rare' needs a parameter with a distribution");
    const tp_definition *output = find_output(r, event, "event");
    tp_goal *goal = TP_KEEP(r, tp_goal, 1);
    *goal = goal_of(r, output, precision_of_rare(r, sampling));
    design->goals = goal;
    design->n_goals = 1;
    tp_find_margins(r, output->value.expr, output->name, event->origin);
    if (r->plan->source.n_proposed) keep_proposals(r, n_random);
}

/* Leaves `sampling` out. Recurses no deeper than a document may be. */
static uint64_t checksum_of(tp_yaml node, tp_yaml sampling, uint64_t sum) {
    sum = XXH3_64bits_withSeed(node->text, strlen(node->text) + 1, sum + node->kind);
    for (int i = 0; node->kind == TP_YAML_LIST && i < node->count; i++)
        sum = checksum_of(node->items[i], sampling, sum);
    for (int i = 0; node->kind == TP_YAML_MAP && i < node->count; i++)
        if (tp_value_at(node, i) != sampling)
            sum = checksum_of(tp_value_at(node, i), sampling, checksum_of(tp_key_at(node, i), sampling, sum));
    return sum + 1;
}

static uint64_t identity_of(tp_yaml root, tp_yaml sampling) {
    uint64_t sum = checksum_of(root, sampling, 0);
    static const char *const keys[] = {"correlations", "event", "precision"};
    for (int i = 0; i < TP_COUNT(keys); i++)
        if (tp_get(sampling, keys[i])) sum = checksum_of(tp_get(sampling, keys[i]), NULL, sum + (uint64_t)i);
    return sum;
}

void tp_read_goals(tp_reader *r, tp_yaml root) {
    tp_yaml sampling = tp_get(root, "sampling"), until = tp_get(sampling, "until");
    tp_yaml of_rare = tp_get(sampling, "event") ? tp_get(sampling, "event") : tp_get(sampling, "precision");
    r->subject = "sampling";
    r->plan->design.identity = identity_of(root, sampling);
    if (r->plan->source.n_given) return; /* the caller says which rows to run */
    if (r->plan->design.method == TP_METHOD_RARE)
        read_rare(r, sampling);
    else if (of_rare)
        TP_REJECT(r, of_rare->origin, "'event' and 'precision' need 'method: rare'; other methods take 'until'");
    else if (until)
        read_until(r, until);
}
