/* The data files that a study names. Their texts join its source, so that a result needs no other file. */
#pragma once

#include "study/document.h"
#include "study/text.h"

typedef struct tp_data_file {
    const char *path, *text;
} tp_data_file;

/* The file that `node` names: the source's copy if it has one, else that beside the study. */
tp_data_file tp_read_data_file(tp_reader *r, tp_yaml node, int max_megabytes);
/* The same of one that may be binary. Its translation is what is kept. */
tp_data_file tp_translate_data_file(tp_reader *r, tp_yaml node, int max_megabytes, tp_translator *translate);
