/* Files as people save them, to UTF-8. */
#pragma once

#include "study/reader.h"

/* The file's text without a byte order mark, kept with the plan. It may be in UTF-8, UTF-16, UTF-32 or Windows-1252.
 * A failure is reported at `place`, and calls the file `noun`. */
const char *tp_read_text(tp_reader *r, const char *path, int max_megabytes, const char *place, const char *noun);
/* Gives a text in place of a binary file that it knows. Else NULL, with a `problem` if it is such a file but unsound.
 */
typedef char *tp_translator(tp_arena *arena, const unsigned char *bytes, size_t size, const char **problem);
/* The same, where `translate`, which may be NULL, has the first look. */
const char *tp_read_as_text(tp_reader *r, const char *path, int max_megabytes, const char *place, const char *noun,
                            tp_translator *translate);

/* The path of a file that the study names. */
const char *tp_path_beside(tp_reader *r, const char *file);

/* Replaces control characters and broken UTF-8, so that a message that quotes a user is one line of text. */
void tp_make_printable(char *text);

/* How many characters lie between two places in a text. */
int tp_count_characters(const char *from, const char *to);
/* The start of the line after this one, or the text's end. */
const char *tp_next_line(const char *line);
tp_origin tp_origin_at(const char *text, const char *at);
