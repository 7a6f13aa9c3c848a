/* Any text, as a drawing or as a table of points, is refused or gives an outline. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

#define STUDY(type)                                                                                                    \
    "tippe: 1\n"                                                                                                       \
    "model: {dimensions: 2, bodies: {a: {density: 1, shapes: {s: {type: " type ", file: in, unit: mm, width: 1}}}}}\n" \
    "analysis: {type: rigid, duration: 1}\n"                                                                           \
    "outputs: {x: {final: a.x}}\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const studies[] = {STUDY("profile"), STUDY("curve")};
    char *text = text_of(data, size), *files = malloc(size + 32);
    demand(files != NULL);
    snprintf(files, size + 32, "%zu in\n%s", strlen(text), text);
    for (int i = 0; i < 2; i++) {
        tp_plan *plan = load_source((tp_source){.text = studies[i], .files = files});
        demand(!plan || plan->model.shapes->recipe);
        tp_plan_destroy(plan);
    }
    free(files);
    free(text);
    return 0;
}
