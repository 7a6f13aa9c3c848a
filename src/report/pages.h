/* The page of each kind of file, and the parts that several of them have. */
#pragma once

#include "report/page/html.h"
#include "stats/summary.h"

tp_status tp_put_result_page(tp_html *page, const tp_result *file, const tp_chosen_levels *chosen, tp_error *err);
tp_status tp_put_replay_page(tp_html *page, const tp_result *file, tp_error *err);
tp_status tp_put_solve_page(tp_html *page, const tp_result *file, tp_error *err);
tp_status tp_put_bench_page(tp_html *page, const tp_result *file, tp_error *err);

/* The file's name, without its folder. */
const char *tp_file_name(const tp_result *file);
/* The study's title, or else the file's name. */
const char *tp_study_title(const tp_result *file);
void tp_put_analysis_fact(tp_html *page, const tp_layout *layout);
/* The section with the study's text, in 200 kB at most. */
void tp_put_study(tp_html *page, const tp_result *file);
/* The word for a value of a column with flags. */
const char *tp_flag_word(const tp_column *column, double value);
/* Finds the columns of a list of names that ends with NULL. Each must be one value wide, and as long as the others. */
tp_status tp_find_table(const tp_result *file, const char *const *names, const tp_column **columns, tp_error *err);
