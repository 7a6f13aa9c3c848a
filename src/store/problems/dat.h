/* Siconos's text format for one LCP, in its dense, sparse block and sparse storages. */
#pragma once

#include "base/arena.h"
#include "lcp/lcp.h"

/* `name` is for messages. With no arena the text is only checked, nothing is allocated, and only n is set. */
tp_status tp_dat_parse(const char *name, const char *text, size_t size, tp_arena *arena, tp_lcp *problem,
                       tp_error *err);
/* The same for a file. */
tp_status tp_dat_read(const char *path, tp_arena *arena, tp_lcp *problem, tp_error *err);
