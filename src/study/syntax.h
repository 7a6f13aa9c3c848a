/* Between what people type and what libyaml takes and says. */
#pragma once

#include "study/reader.h"

/* A copy without the harmless things that libyaml refuses or misreads. Lines and columns stay as they are. */
const char *tp_tidy_yaml(tp_reader *r, const char *text);

/* Reports why r->yaml failed on `text`, with the likely cause. */
_Noreturn void tp_reject_syntax(tp_reader *r, const char *text);
