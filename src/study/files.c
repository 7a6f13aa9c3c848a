#include "study/files.h"

#include "study/text.h"
#include "study/values.h"

#include <stdlib.h>
#include <string.h>

/* So many bytes that are copied count as one of the study's values. */
enum { BYTES_A_VALUE = 256 };

static const char *stored_text(tp_reader *r, const char *name) {
    const char *at = r->plan->source.files, *end = at ? at + strlen(at) : NULL;
    while (at && at < end) {
        char *own;
        unsigned long length = strtoul(at, &own, 10);
        const char *text = strchr(own, '\n');
        if (!text++ || length > (size_t)(end - text)) return NULL;
        if ((size_t)(text - own) == strlen(name) + 2 && !strncmp(own + 1, name, strlen(name)))
            return TP_TEXT(r, "%.*s", (int)length, text);
        at = text + length;
    }
    return NULL;
}

tp_data_file tp_read_data_file(tp_reader *r, tp_yaml node, int max_megabytes) {
    return tp_translate_data_file(r, node, max_megabytes, NULL);
}

tp_data_file tp_translate_data_file(tp_reader *r, tp_yaml node, int max_megabytes, tp_translator *translate) {
    tp_source *source = &r->plan->source;
    const char *name = tp_read_scalar(r, node, "file", "a path");
    if (strchr(name, '\n')) TP_REJECT(r, node->origin, "'file' must be a path, on one line");
    tp_data_file file = {tp_path_beside(r, name), stored_text(r, name)};
    if (!file.text) {
        const char *place = TP_TEXT(r, "%s:%d:%d", source->path, node->origin.line, node->origin.column);
        const char *before = source->files ? source->files : "";
        file.text =
            tp_read_as_text(r, file.path, max_megabytes, place, TP_TEXT(r, "the file '%s'", file.path), translate);
        tp_spend_values(r, node->origin, strlen(before) / BYTES_A_VALUE);
        source->files = TP_KEEP_TEXT(r, "%s%zu %s\n%s", before, strlen(file.text), name, file.text);
    }
    tp_spend_values(r, node->origin, strlen(file.text) / BYTES_A_VALUE);
    return file;
}
