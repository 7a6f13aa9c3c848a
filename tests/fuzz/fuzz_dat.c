/* Any text is either refused with its place, or read alike by the checking pass and the filling pass. */
#include "store/problems/dat.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_FILLED = 512 }; /* a short sparse file may describe a matrix of gigabytes */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    tp_lcp checked, filled;
    tp_error err;
    if (tp_dat_parse("in.dat", text, size, NULL, &checked, &err) != TP_OK) {
        if (err.status != TP_ERR_INPUT || !strstr(err.message, "in.dat:")) abort();
        return 0;
    }
    if (checked.n < 1 || checked.n > TP_LCP_MAX_SIZE) abort();
    if (checked.n > MOST_FILLED) return 0;
    tp_arena arena = {0};
    if (tp_dat_parse("in.dat", text, size, &arena, &filled, &err) != TP_OK || filled.n != checked.n) abort();
    tp_arena_free(&arena);
    return 0;
}
