/* The folder OUT.parts of an unfinished run: its journals, and a manifest that says what they are part of. */
#pragma once

#include "base/arena.h"
#include "store/journal.h"

typedef struct tp_part {
    const char *path;
    bool has_header; /* if not, its batches may still be whole */
    tp_journal_header header;
} tp_part;

typedef struct tp_parts {
    tp_arena arena;
    const char *folder;
    bool exists, has_manifest;
    tp_journal_header manifest;
    tp_source source; /* the manifest's; its text is NULL unless a study is being run */
    int n_journals;
    tp_part *journals; /* oldest first */
} tp_parts;

bool tp_parts_exist(const char *output);
/* Names the folder, and reads nothing. Free `parts` even after a failure. */
tp_status tp_parts_init(tp_parts *parts, const char *output, tp_error *err);
void tp_parts_free(tp_parts *parts);
/* Lists what is there now. A folder that is not there is no failure. */
tp_status tp_parts_survey(tp_parts *parts, tp_error *err);

/* `source` may be NULL. */
tp_status tp_parts_write_manifest(const tp_parts *parts, const tp_journal_header *header, const tp_source *source,
                                  tp_error *err);
/* How the manifest or a journal differs from `stamp`, as tp_stamp_difference. */
const char *tp_parts_difference(const tp_parts *parts, const tp_stamp *stamp);

/* These leave alone any file that Tippe did not write. */
void tp_parts_remove_foreign(const tp_parts *parts, const tp_stamp *stamp);
void tp_parts_remove_temporaries(const tp_parts *parts);
/* The manifest goes first: while it is there, the journals are all there too. */
void tp_parts_remove_all(const tp_parts *parts);
