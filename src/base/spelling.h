/* Guessing which word a misspelt one stands for. */
#pragma once

typedef struct tp_guess {
    const char *written;
    const char *best; /* NULL while no word is near enough */
    int distance;
} tp_guess;

/* Makes `word` the best guess if it is near what was written, and nearer than those before it. */
void tp_consider(tp_guess *guess, const char *word);
