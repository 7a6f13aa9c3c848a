/* The limits on a study, which docs/study.md states. */
#pragma once

enum {
    TP_MAX_STUDY_MEGABYTES = 16,
    TP_MAX_TABLE_MEGABYTES = 256,
    TP_MAX_TABLE_COLUMNS = 100000,
    TP_MAX_LOOKUP_MEGABYTES = 64,
    TP_MAX_STATES = 500,
    TP_MAX_NESTING = 32,
    TP_MAX_VALUES = 2000000, /* with aliases and repeats written out; a text counts once more for each 16 bytes */
    TP_MAX_ENTRIES = 100000, /* in one section */
    TP_MAX_COUNTERS = 4,     /* in one `repeat` */
    TP_MAX_CHAIN = 1000,     /* of names that each wait for the value of a later one */
    TP_MAX_PAIRS = 200000,
    TP_MAX_COMPARISONS = 20000000, /* of names with wildcards, and of shapes with each other */
    TP_MAX_VERTICES = 256,
    TP_MAX_OUTLINE_POINTS = 10000,
    TP_MAX_TEETH = 2000,
    TP_MAX_DRAWING_MEGABYTES = 16,
    TP_MAX_TRIANGLES = 50000, /* in a mesh's file, like the next */
    TP_MAX_MESH_OBJECTS = 256,
    TP_MAX_HULL_FACES = 20000,
    TP_MAX_WEIGHED_CROSSINGS = 20000000, /* of planes, for one body with a density */
    TP_MAX_FACETS = 64,
    TP_MAX_SERIES_VALUES = 4000000, /* in one row */
    TP_MAX_WARNINGS = 100
};

#define TP_MAX_ROWS 4e9
#define TP_MAX_SEARCHED_ROWS 1e8 /* for the longest duration, which series need */
#define TP_MAX_TIME_STEPS 1e12
