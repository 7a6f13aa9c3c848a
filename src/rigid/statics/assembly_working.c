/* The working of an assembly row, as one would set it out by hand: a table with a column for each point. */
#include "rigid/statics/assembly_step.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_LABEL = 24, LEAST_COLUMN = 11, MOST_NULL_VECTORS = 12 };

typedef struct page {
    FILE *out;
    const tp_assembly_step *step;
    const tp_scene *scene;
    const tp_closing *closing;
    tp_contact_set *set;
    const tp_pack *frame;
    int lane, label_width, column_width;
    double *line; /* a number for each point */
} page;

static double number_in(const page *p, tp_snapshot_cell cell) { return tp_cell_value(cell, p->frame, p->lane); }
static const tp_scene_point *point_at(const page *p, int i) { return &p->scene->points[p->set->scene_point[i]]; }
static const tp_shown_point *shown_at(const page *p, int i) { return &p->step->shown[p->set->scene_point[i]]; }
static const char *name_at(const page *p, int i) { return p->scene->model.contacts[point_at(p, i)->contact].name; }

/* What is mere rounding beside the line's largest number is shown as 0. */
static void print_line(const page *p, const char *label, const char *suffix, const double *values, int count) {
    double largest = 0;
    for (int i = 0; i < count; i++) largest = fmax(largest, fabs(values[i]));
    fprintf(p->out, "  %s%-*s", label, p->label_width - (int)strlen(label), suffix);
    for (int i = 0; i < count; i++)
        fprintf(p->out, " %*.6g", p->column_width, fabs(values[i]) <= 1e-12 * largest ? 0 : values[i]);
    fputc('\n', p->out);
}

static void print_heading(page *p) {
    const tp_model *model = &p->scene->model;
    for (int b = 0; b < model->n_bodies; b++)
        p->label_width = (int)fmax(p->label_width, (double)(strlen(model->bodies[b].name) + strlen(".spin")));
    for (int i = 0; i < p->set->n_points; i++)
        p->column_width = (int)fmax(p->column_width, (double)strlen(name_at(p, i)));
    fprintf(p->out, "One assembly step of %g s, with a column for each contact point\n\n  %-*s",
            number_in(p, p->step->step), p->label_width, "contact");
    for (int i = 0; i < p->set->n_points; i++) fprintf(p->out, " %*s", p->column_width, name_at(p, i));
    fprintf(p->out, "\n  %-*s", p->label_width, "");
    for (int i = 0; i < p->set->n_points; i++)
        fprintf(p->out, " %*s", p->column_width,
                i >= p->set->n_closed                 ? "open"
                : p->closing->lead[i] == TP_NO_FINGER ? "to close"
                                                      : "finger");
    fputc('\n', p->out);
}

static void print_jacobian(const page *p) {
    static const char *const directions[TP_DIRECTIONS] = {".vx", ".vy", ".vz", ".wx", ".wy", ".wz"};
    const tp_model *model = &p->scene->model;
    fputs("G_n\n", p->out);
    for (int b = 0; b < model->n_bodies; b++)
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            if (p->scene->bodies[b].velocity[k] < 0) continue;
            for (int i = 0; i < p->set->n_points; i++) {
                int side = point_at(p, i)->body[1] == b;
                p->line[i] = point_at(p, i)->body[side] == b ? number_in(p, shown_at(p, i)->column[side][k]) : 0;
            }
            const char *direction = model->dimensions == 2 && k == 5 ? ".spin" : directions[k];
            print_line(p, model->bodies[b].name, direction, p->line, p->set->n_points);
        }
}

static double advance_of(const page *p, int i) {
    int lead = p->closing->lead[i];
    return lead == TP_NO_FINGER ? 0 : -tp_condition_value(&p->set->points[lead], p->set->motion.x);
}

static void print_gaps(const page *p) {
    const tp_contact_set *set = p->set;
    fputs("gaps\n", p->out);
    for (int i = 0; i < set->n_points; i++) p->line[i] = number_in(p, shown_at(p, i)->gap);
    print_line(p, "at the start [m]", "", p->line, set->n_points);
    bool corrected = false;
    for (int i = 0; i < set->n_points; i++) {
        p->line[i] = number_in(p, p->step->step) * p->frame[p->step->corrections + set->scene_point[i]].lane[p->lane];
        corrected |= p->line[i] != 0;
    }
    if (corrected) print_line(p, "beyond first order [m]", "", p->line, set->n_points);
    if (p->closing->seating == TP_CANNOT_CLOSE) return;
    for (int i = 0; i < set->n_points; i++) {
        double rate = tp_condition_value(&set->points[i], set->motion.x) + advance_of(p, i);
        bool shut = fabs(rate) <= 1e-12 * tp_condition_scale(&set->motion, &set->points[i]);
        p->line[i] = shut ? 0 : number_in(p, p->step->step) * rate;
    }
    print_line(p, "at the end [m]", "", p->line, set->n_points);
    for (int i = 0; i < set->n_points; i++) p->line[i] = number_in(p, shown_at(p, i)->own_rate) + advance_of(p, i);
    print_line(p, "rate dPsi/dt [m/s]", "", p->line, set->n_points);
}

/* Extends the basis of the equations on the impulses by the unit vector that lies farthest outside it. */
static double *next_null_vector(const page *p) {
    tp_basis *basis = &p->set->loads.basis;
    int best = 0;
    double farthest = 0;
    for (int i = 0; i < basis->n; i++) {
        tp_basis_split(basis, &p->set->bounds[i].row);
        if (basis->beyond <= farthest) continue;
        farthest = basis->beyond;
        best = i;
    }
    tp_basis_split(basis, &p->set->bounds[best].row);
    tp_basis_append(basis);
    double *vector = tp_basis_vector(basis, basis->rank - 1), sum = 0;
    for (int i = 0; i < basis->n; i++) sum += vector[i];
    for (int i = 0; sum < 0 && i < basis->n; i++) vector[i] = -vector[i];
    return vector;
}

static void print_range(const page *p, const double *null) {
    double low = -INFINITY, high = INFINITY;
    bool hopeless = false;
    for (const tp_condition *bound = p->set->bounds; bound < p->set->bounds + p->closing->n_bounds; bound++) {
        double value = tp_condition_value(bound, p->closing->any_sign), slope = tp_row_times(&bound->row, null);
        if (fabs(slope) <= TP_DEPENDENT_SHARE * bound->row.size)
            hopeless |= !tp_condition_allows(&p->set->loads, bound, -value);
        else if (slope > 0)
            low = fmax(low, -value / slope);
        else
            high = fmin(high, -value / slope);
    }
    fprintf(p->out, "\nWith p = pseudo-inverse solution + alpha null vector, p >= 0 %s",
            p->closing->n_bounds > p->set->n_closed ? "and the open gaps need" : "needs");
    if (hopeless) {
        fputs(" what no alpha gives.\n", p->out);
        return;
    }
    if (isfinite(low)) fprintf(p->out, " alpha >= %.8g", low + 0.0);
    if (isfinite(high)) fprintf(p->out, "%s alpha <= %.8g", isfinite(low) ? " and" : "", high + 0.0);
    fputs(low > high && p->closing->seating != TP_SEATED ? ": impossible.\n" : ".\n", p->out);
}

static void print_impulses(const page *p) {
    tp_least_norm *loads = &p->set->loads;
    int n = p->set->n_closed, nullity = n - loads->equations;
    fputs("impulses p that close the contacts [N s]\n", p->out);
    print_line(p, "pseudo-inverse solution", "", p->closing->any_sign, n);
    loads->basis.rank = loads->equations;
    const double *null = NULL;
    for (int k = 0; k < nullity && k < MOST_NULL_VECTORS; k++)
        print_line(p, k ? "" : "null space", "", null = next_null_vector(p), n);
    if (p->closing->seating == TP_SEATED) print_line(p, "least with p >= 0", "", p->closing->impulses, n);
    if (nullity == 1)
        print_range(p, null);
    else if (nullity == 0)
        fputs("\nThe null space is empty: these are the only impulses.\n", p->out);
    else
        fprintf(p->out, "\nThe null space has %d dimensions.\n", nullity);
}

static void print_verdict(const page *p) {
    const tp_closing *closing = p->closing;
    if (closing->seating == TP_SEATED)
        fputs("Feasible: yes.", p->out);
    else if (closing->seating == TP_CANNOT_CLOSE)
        fputs("\nFeasible: no; these contacts are redundant and their gaps disagree, so no motion closes them all.",
              p->out);
    else if (closing->blocked >= 0)
        fprintf(p->out, "Feasible: no; contact '%s' would end in overlap.", name_at(p, closing->blocked));
    else
        fprintf(p->out, "Feasible: no; a contact would have to pull%s.",
                closing->n_bounds > p->set->n_closed ? ", or an open one to end in overlap" : "");
    fprintf(p->out, "\nForm closure: %s.\n", closing->form_closure ? "yes" : "no");
}

char *tp_assembly_working(const tp_assembly_step *step, const tp_closing *closing, tp_contact_set *set,
                          const tp_pack *frame, int lane) {
    char *text = NULL;
    size_t size = 0;
    page p = {.step = step,
              .scene = step->snapshot.scene,
              .closing = closing,
              .set = set,
              .frame = frame,
              .lane = lane,
              .label_width = LEAST_LABEL,
              .column_width = LEAST_COLUMN,
              .line = calloc((size_t)set->n_points + 1, sizeof(double))};
    p.out = p.line ? open_memstream(&text, &size) : NULL;
    if (p.out) {
        print_heading(&p);
        print_jacobian(&p);
        print_gaps(&p);
        if (closing->seating != TP_CANNOT_CLOSE) print_impulses(&p);
        print_verdict(&p);
        fclose(p.out);
    }
    free(p.line);
    return text;
}
