/* Any bytes, as an STL or an OBJ, are refused or give convex parts. */
#include "study/meshes.h"
#include "tests/fuzz/fuzz.h"

#define STUDY(keys)                                                                                                    \
    "tippe: 1\n"                                                                                                       \
    "model: {dimensions: 3, bodies: {a: {density: 1, shapes: {s: {type: convex, file: in, unit: mm" keys "}}}}}\n"     \
    "analysis: {type: rigid, duration: 1}\n"                                                                           \
    "outputs: {x: {final: a.x}}\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const studies[] = {STUDY(""), STUDY(", hull: true, rounding: 0.1 mm")};
    tp_arena arena = {0};
    const char *problem = NULL, *translated = tp_translate_stl(&arena, data, size, &problem);
    char *given = text_of(data, size);
    const char *text = translated ? translated : given;
    const char *files = tp_arena_print(&arena, "%zu in\n%s", strlen(text), text);
    demand(files != NULL);
    for (int i = 0; i < 2; i++) {
        tp_plan *plan = load_source((tp_source){.text = studies[i], .files = files});
        demand(!plan || plan->model.shapes->polyhedron);
        tp_plan_destroy(plan);
    }
    tp_arena_free(&arena);
    free(given);
    return 0;
}
