/* The functions behind tp_lcp_kernels, for one instruction set. */
#pragma once

#include "kernels/lcp/lcp.h"
#include "kernels/lcp/tiles.h"

void TP_ISA(tp_lcp_load)(tp_lcp_matrix *matrix, const double *m);
void TP_ISA(tp_lcp_multiply)(const tp_columns *a, const int *list, int count, const double *z, const double *q,
                             double *w);
double TP_ISA(tp_lcp_residual)(const tp_lcp_matrix *matrix, const int *list, int count, const double *z,
                               const double *q, double *w);
void TP_ISA(tp_lcp_sweep)(const tp_columns *a, const double *step, double *z, double *w, tp_upcoming *upcoming);
void TP_ISA(tp_lcp_equilibrate)(const tp_lcp_matrix *matrix, double *row, double *column);
void TP_ISA(tp_lcp_scale)(const tp_columns *a, const double *row, const double *column, const tp_columns *to);
int TP_ISA(tp_lcp_factor)(const tp_columns *a, double *l, const double *floor);
void TP_ISA(tp_lcp_eliminate)(const tp_columns *t, double *x, double *work, int *pivot_rows);
int TP_ISA(tp_lcp_blocking_rows)(const tp_columns *t, int c, double least_pivot, double tie, int *rows);
void TP_ISA(tp_lcp_pivot_extended)(const tp_columns *t, double *low_parts, int r, int c, double *work);
void TP_ISA(tp_lcp_pivot)(const tp_columns *t, int r, int c, double *work);
void TP_ISA(tp_lcp_solve_lanes)(const tp_lcp_group *group, tp_lcp_group_report *report);
bool TP_ISA(tp_lcp_factor_mass)(int dof, double *mass);
void TP_ISA(tp_lcp_divide_mass)(int n, int dof, const double *factor, double *j);
void TP_ISA(tp_lcp_normal_matrix)(int n, int dof, const double *g, double *m);
