/* The sections of a study, each of which fills its part of the plan. tp_plan_load reads them in this order. A section
 * that the study leaves out is NULL. */
#pragma once

#include "study/document.h"

/* A parameter may use a table, and a table a parameter. The tables that none has needed are read afterwards. */
void tp_read_parameters(tp_reader *r, tp_yaml parameters, tp_yaml sampling, tp_yaml tables);
void tp_read_tables(tp_reader *r);
void tp_read_sampling(tp_reader *r, tp_yaml sampling);
/* All of the analysis that does not name a part of the model. */
void tp_read_analysis(tp_reader *r, tp_yaml analysis);
void tp_read_model(tp_reader *r, tp_yaml model, tp_yaml analysis);
void tp_finish_analysis(tp_reader *r, tp_yaml analysis);
void tp_read_outputs(tp_reader *r, tp_yaml outputs);
void tp_read_series(tp_reader *r, tp_yaml series);

/* The keys of `sampling` that the parameters need first. Gives `file` if the design is a table, else NULL. */
tp_yaml tp_read_method(tp_reader *r, tp_yaml sampling);
/* The names of the tables, which the parameters need too. */
void tp_declare_tables(tp_reader *r, tp_yaml tables);
