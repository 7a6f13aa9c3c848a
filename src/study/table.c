#include "study/parameters.h"

void tp_read_table(tp_reader *r, tp_yaml file) { TP_REJECT(r, file->origin, "this build cannot read design tables"); }
