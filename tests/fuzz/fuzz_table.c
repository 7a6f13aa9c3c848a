/* Any text, as a design table, is refused or gives at least one row. */
#include "tests/fuzz/fuzz.h"

static const char STUDY[] = "tippe: 1\n"
                            "parameters: {a: 1 mm, b: {distribution: uniform, min: 0, max: 1}, R: 2, c: a * b}\n"
                            "sampling: {method: table, file: in.csv}\n"
                            "outputs: {d: c + R}\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    tp_plan *plan = load(STUDY, text);
    demand(!plan || plan->design.rows >= 1);
    tp_plan_destroy(plan);
    free(text);
    return 0;
}
