#include "cli/options.h"
#include "engine/engine.h"
#include "report/scene/specimen.h"
#include "run/survey.h"
#include "stats/format.h"
#include "stats/grid.h"
#include "store/layout.h"
#include "study/study.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_LISTED = 100, MOST_PAIRS_OF_CONTACT = 16, DIGITS = 7 };

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static void print_design(const tp_plan *plan) {
    const tp_design *d = &plan->design;
    printf("Rows:      %s%" PRId64 " = %" PRId64 " sweep point%s x %" PRId64 " sample%s", d->n_goals ? "at most " : "",
           d->rows, d->points, plural(d->points), d->samples, plural(d->samples));
    if (d->method == TP_METHOD_SALTELLI) printf(" x %" PRId64 " in a group", d->replicates / d->samples);
    printf(" (%s, seed %" PRIu64, tp_method_name(d->method), d->seed);
    if (d->n_correlations) printf(", %d correlation%s", d->n_correlations, plural(d->n_correlations));
    puts(")");
    for (int k = 0; k < d->n_goals; k++)
        printf("%s '%s' is within %g%%%s", k ? " and" : "           'samples' is a cap: the run ends once",
               plan->outputs[d->goals[k].output].name, 100 * d->goals[k].precision, k + 1 < d->n_goals ? "" : "\n");
}

static void print_setting(const char *key, tp_expr value, const char *unit) {
    if (tp_is_constant(value))
        printf(", %s %g%s", key, value->value, unit);
    else
        printf(", %s by row", key);
}

static void print_model(const tp_plan *plan) {
    static const char *const types[] = {
        "none: the outputs follow from the parameters", "penalty", "timestep", "forces", "assembly", "rigid"};
    const tp_analysis *a = &plan->analysis;
    printf("Analysis:  %s", a->is_static ? "equilibrium" : types[a->type]);
    if (a->starts_at_rest && !a->is_static) printf(" from equilibrium");
    if (a->type == TP_ANALYSIS_TIMESTEP) printf(" (%s)", a->scheme == TP_SCHEME_MOREAU ? "moreau" : "stewart-trinkle");
    bool has_events = tp_locates_events(a->type) && !a->is_static;
    if (has_events || a->type == TP_ANALYSIS_TIMESTEP) print_setting("duration", a->duration, " s");
    if (a->type == TP_ANALYSIS_TIMESTEP || a->type == TP_ANALYSIS_ASSEMBLY) print_setting("step", a->step, " s");
    if (has_events) print_setting("tolerance", a->tolerance, "");
    puts(a->stop != a->outside ? ", or until 'stop' holds" : "");
    const tp_model *m = &plan->model;
    if (!m->dimensions) return;
    int pairs = 0;
    for (int i = 0; i < m->n_contacts; i++) pairs += m->contacts[i].n_pairs;
    printf("Model:     %dD, %d %s, %d shape%s, %d contact pair%s, %d joint%s, %d force%s\n", m->dimensions, m->n_bodies,
           m->n_bodies == 1 ? "body" : "bodies", m->n_shapes, plural(m->n_shapes), pairs, plural(pairs), m->n_joints,
           plural(m->n_joints), m->n_forces, plural(m->n_forces));
}

static void print_size(const tp_plan *plan) {
    enum { BOOKKEEPING_BYTES = 8 + 1 + 4 + 8 + 8, FILE_BYTES = 16000 }; /* sample, status, reason, steps, residual */
    static const char *const units[] = {"kB", "MB", "GB", "TB", "PB"};
    double row = (double)(tp_row_bytes(plan) - sizeof(tp_row) + BOOKKEEPING_BYTES);
    double size = (row * (double)plan->design.rows + FILE_BYTES) / 1000;
    int unit = 0;
    for (; size >= 999.5 && unit < TP_COUNT(units) - 1; unit++) size /= 1000;
    printf("Result:    %s %.3g %s\n", plan->design.n_goals ? "at most" : "about", size, units[unit]);
}

static tp_grid grid_of(const char *const *headings) {
    tp_grid grid = {.keys = 1};
    tp_grid_texts(&grid, true, headings);
    tp_grid_end_row(&grid);
    return grid;
}
#define GRID_OF(...) grid_of((const char *const[]){__VA_ARGS__, NULL})

static void add_rest(tp_grid *grid, int left_out) {
    if (left_out <= 0) return;
    tp_grid_add(grid, "(%d more)", left_out);
    tp_grid_end_row(grid);
}

static tp_status list_parameters(const tp_plan *plan, tp_error *err) {
    static const char *const roles[] = {"constant", "derived", "swept", "random", "table"};
    tp_grid grid = GRID_OF("name", "kind", "value", "unit", "given as");
    for (int i = 0; i < plan->n_parameters && i < MOST_LISTED; i++) {
        const tp_parameter *p = &plan->parameters[i];
        TP_GRID_TEXTS(&grid, p->name, roles[p->role]);
        if (p->role == TP_ROLE_CONSTANT)
            tp_grid_add(&grid, "%.10g", p->value->value);
        else
            TP_GRID_TEXTS(&grid, "");
        TP_GRID_TEXTS(&grid, p->unit);
        tp_grid_add(&grid, "%.70s", p->description);
        tp_grid_end_row(&grid);
    }
    add_rest(&grid, plan->n_parameters - MOST_LISTED);
    return tp_grid_finish(&grid, "Parameters", TP_OK, stdout, err);
}

static void add_motion(tp_grid *grid, const tp_body *body, int dimensions) {
    const tp_expr *driven = body->prescribed_position.at;
    const char *turning = !body->prescribed_angle ? "" : dimensions == 2 ? " angle" : " rotation";
    if (!driven[0] && !driven[1] && !driven[2] && !*turning)
        TP_GRID_TEXTS(grid, body->fixed ? "fixed" : "free");
    else
        tp_grid_add(grid, "prescribed%s%s%s%s", driven[0] ? " x" : "", driven[1] ? " y" : "", driven[2] ? " z" : "",
                    turning);
}

static tp_status list_bodies(const tp_model *model, tp_error *err) {
    tp_grid grid = GRID_OF("name", "motion", "mass [kg]", "shapes");
    for (int b = 0; b < model->n_bodies && b < MOST_LISTED; b++) {
        const tp_body *body = &model->bodies[b];
        TP_GRID_TEXTS(&grid, body->name);
        add_motion(&grid, body, model->dimensions);
        if (body->mass && tp_is_constant(body->mass))
            tp_grid_add(&grid, "%.*g", DIGITS, body->mass->value);
        else
            TP_GRID_TEXTS(&grid, body->mass ? "by row" : "");
        int shapes = 0;
        for (int s = 0; s < model->n_shapes; s++) shapes += model->shapes[s].body == b;
        tp_grid_count(&grid, shapes);
        tp_grid_end_row(&grid);
    }
    add_rest(&grid, model->n_bodies - MOST_LISTED);
    return tp_grid_finish(&grid, "Bodies", TP_OK, stdout, err);
}

static void add_numbers(tp_grid *grid, const tp_specimen *row, const tp_expr *values, int count) {
    char text[100] = "";
    for (int i = 0, used = 0; i < count; i++)
        used += snprintf(text + used, sizeof text - (size_t)used, "%s%.*g", i ? ", " : "", DIGITS,
                         tp_value_of(row, values[i]) + 0.0);
    tp_grid_add(grid, count > 1 ? "[%s]" : "%s", text);
}

/* In space, the inertia takes three lines. */
static void add_mass(tp_grid *grid, const tp_specimen *row, const tp_body *body) {
    bool planar = row->model->dimensions == 2;
    TP_GRID_TEXTS(grid, body->name);
    add_numbers(grid, row, &body->mass, 1);
    add_numbers(grid, row, body->centre.at, row->model->dimensions);
    for (int i = planar ? 2 : 0; i < 3; i++) {
        if (!planar && i > 0) TP_GRID_TEXTS(grid, "", "", "");
        add_numbers(grid, row, body->inertia.row[i].at + (planar ? 2 : 0), planar ? 1 : 3);
        tp_grid_end_row(grid);
    }
}

static bool keeps_rules(const tp_specimen *row) {
    for (const tp_rule *rule = row->plan->rules; rule < row->plan->rules + row->plan->n_rules; rule++)
        if (rule->broken->variation < TP_PER_STEP && tp_value_of(row, rule->broken) != 0) return false;
    return true;
}

static tp_status print_masses(const tp_specimen *row, const char *title, tp_error *err) {
    tp_grid grid = GRID_OF("name", "mass [kg]", "centre, in the shapes' frame [m]", "inertia about it [kg m^2]");
    int count = 0;
    for (const tp_body *body = row->model->bodies; body < row->model->bodies + row->model->n_bodies; body++)
        if (body->density && count++ < MOST_LISTED) add_mass(&grid, row, body);
    add_rest(&grid, count - MOST_LISTED);
    return tp_grid_finish(&grid, title, TP_OK, stdout, err);
}

/* Of the first valid row, among the first few. */
static tp_status list_masses(const tp_plan *plan, tp_error *err) {
    enum { MOST_TRIED = 32 };
    bool any = false;
    for (int b = 0; b < plan->model.n_bodies; b++) any |= plan->model.bodies[b].density != NULL;
    for (int index = 0; any && index < MOST_TRIED && index < plan->design.rows; index++) {
        tp_arena arena = {0};
        tp_specimen row;
        char title[80];
        snprintf(title, sizeof title, "Mass from density, in sample %d", index);
        tp_status status = tp_specimen_init(&row, &arena, plan, index, false, err);
        bool found = status == TP_OK && keeps_rules(&row);
        if (found) status = print_masses(&row, title, err);
        tp_arena_free(&arena);
        if (found || status != TP_OK) return status;
    }
    if (any) puts("\nMass from density: none of the first rows is valid");
    return TP_OK;
}

static void add_pair(tp_grid *grid, const tp_plan *plan, const tp_surveyed_pair *found) {
    const tp_contact *contact = &plan->model.contacts[found->contact];
    const int *shape = contact->pairs[found->pair].shape;
    TP_GRID_TEXTS(grid, contact->name, plan->model.shapes[shape[0]].name, plan->model.shapes[shape[1]].name);
    tp_grid_add(grid, isnan(found->gap) ? "-" : "%.*g", DIGITS, found->gap);
    if (plan->analysis.type == TP_ANALYSIS_PENALTY) {
        tp_grid_add(grid, isnan(found->stiffness) ? "-" : "%.*g", DIGITS, found->stiffness);
        tp_grid_add(grid, tp_is_constant(contact->exponent) ? "%g" : "by row", contact->exponent->value);
        TP_GRID_TEXTS(grid, contact->stiffness ? "given" : "Hertz");
    }
    tp_grid_end_row(grid);
    if (found->pair == MOST_PAIRS_OF_CONTACT - 1) add_rest(grid, contact->n_pairs - MOST_PAIRS_OF_CONTACT);
}

static tp_status list_pairs(const tp_plan *plan, tp_isa isa, tp_error *err) {
    tp_surveyed_pair pairs[MOST_LISTED + MOST_PAIRS_OF_CONTACT];
    int count = 0, contact = 0;
    for (; contact < plan->model.n_contacts && count < MOST_LISTED; contact++)
        for (int p = 0; p < plan->model.contacts[contact].n_pairs && p < MOST_PAIRS_OF_CONTACT; p++)
            pairs[count++] = (tp_surveyed_pair){contact, .pair = p};
    if (!count) return TP_OK;
    int64_t row;
    TP_TRY(tp_survey_pairs(plan, isa, pairs, count, &row, err));
    tp_grid grid = GRID_OF("contact", "side A", "side B", "gap [m]", "K [N/m^n]", "n", "K from");
    for (int i = 0; i < count; i++) add_pair(&grid, plan, &pairs[i]);
    add_rest(&grid, plan->model.n_contacts - contact);
    char title[80] = "Contact pairs; none of the first rows can start";
    if (row >= 0) snprintf(title, sizeof title, "Contact pairs, at the start of sample %" PRId64, row);
    return tp_grid_finish(&grid, title, TP_OK, stdout, err);
}

static tp_status list_outputs(const tp_plan *plan, tp_error *err) {
    tp_grid grid = GRID_OF("name", "unit", "value");
    for (int i = 0; i < plan->n_outputs && i < MOST_LISTED; i++) {
        TP_GRID_TEXTS(&grid, plan->outputs[i].name, plan->outputs[i].unit);
        tp_grid_add(&grid, "%.80s", plan->outputs[i].description);
        tp_grid_end_row(&grid);
    }
    add_rest(&grid, plan->n_outputs - MOST_LISTED);
    for (int i = 0; i < plan->n_series && i < MOST_LISTED; i++) {
        TP_GRID_TEXTS(&grid, plan->series[i].name, plan->series[i].unit);
        tp_grid_add(&grid, "series of %" PRId64 " time%s, every %g s", plan->n_times, plural(plan->n_times),
                    plan->every);
        tp_grid_end_row(&grid);
    }
    add_rest(&grid, plan->n_series - MOST_LISTED);
    return tp_grid_finish(&grid, "Outputs", TP_OK, stdout, err);
}

static tp_status describe(const tp_plan *plan, tp_isa isa, tp_error *err) {
    tp_write_plain(stdout, plan->source.path);
    fputs(*plan->title ? " is a valid study: " : " is a valid study.", stdout);
    tp_write_plain(stdout, plan->title);
    puts("\n");
    print_design(plan);
    print_model(plan);
    print_size(plan);
    TP_TRY(list_parameters(plan, err));
    TP_TRY(list_bodies(&plan->model, err));
    TP_TRY(list_masses(plan, err));
    TP_TRY(list_pairs(plan, isa, err));
    TP_TRY(list_outputs(plan, err));
    if (plan->n_unused) puts("\nKeys that are not used here");
    for (int i = 0; i < plan->n_unused; i++) printf("  %s\n", plan->unused[i]);
    return TP_OK;
}

/* Compiling finds what only an analysis can know, such as a pair without a stiffness. */
static int check(const tp_source *source) {
    tp_plan *plan = NULL;
    tp_engine *engine = NULL;
    tp_isa isa;
    tp_error err;
    tp_status status = tp_isa_choose(&isa, &err);
    if (status == TP_OK) status = tp_plan_load(source, &plan, &err);
    if (status == TP_OK)
        status = tp_engine_create(plan, &(tp_engine_options){.isa = isa, .refinement = 1}, &engine, &err);
    tp_engine_destroy(engine);
    for (int i = 0; status == TP_OK && i < plan->n_warnings; i++) fprintf(stderr, "%s\n", plan->warnings[i]);
    if (status == TP_OK) status = describe(plan, isa, &err);
    tp_plan_destroy(plan);
    return status == TP_OK ? CLI_DONE : cli_fail(&err);
}

int cli_check(int argc, char **argv) {
    tp_source source = {0};
    cli_words settings = {0};
    const cli_option options[] = {CLI_OVERRIDES(&source, &settings), {0}};
    const cli_syntax syntax = {"STUDY", 1, 1,
                               "Validate a study without running it, and print what was understood: its rows,\n"
                               "parameters, bodies and contact pairs, each gap and stiffness, the keys that its\n"
                               "analysis does not use, and the size of the result.",
                               options};
    int exit_status;
    if (cli_parse(&syntax, argc, argv, &exit_status)) {
        source.path = argv[1];
        source.n_settings = settings.count;
        source.settings = settings.items;
        exit_status = check(&source);
    }
    free(settings.items);
    return exit_status;
}
