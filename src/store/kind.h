/* The files that Tippe writes, as their root attribute `tippe_kind` names them. */
#pragma once

#define TP_FORMAT_VERSION 1
/* The journals of an unfinished FILE are in the folder FILE.parts. */
#define TP_PARTS_SUFFIX ".parts"

/* TP_FILE_PROBLEMS is what --dump-problems writes. The values are bits, so that a reader can accept several. */
typedef enum tp_file_kind {
    TP_FILE_RESULT = 1,
    TP_FILE_REPLAY = 2,
    TP_FILE_SOLVE = 4,
    TP_FILE_BENCH = 8,
    TP_FILE_PROBLEMS = 16,
    TP_FILE_ANY = 31
} tp_file_kind;

static inline const char *tp_file_kind_name(tp_file_kind kind) {
    static const char *const names[] = {"result", "replay", "solve", "bench", "problems"};
    return names[__builtin_ctz(kind)];
}

const char *tp_hdf5_version(void);
