#include "base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_WORD = 48 };

static int least(int a, int b) { return a < b ? a : b; }
static bool alike(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* A swap of neighbours is one edit, and a change of case none. */
static int count_edits(const char *a, int n, const char *b, int m) {
    int edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= n; i++) edits[i][0] = i;
    for (int j = 0; j <= m; j++) edits[0][j] = j;
    for (int i = 1; i <= n; i++)
        for (int j = 1; j <= m; j++) {
            int replaced = edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]);
            edits[i][j] = least(least(edits[i - 1][j], edits[i][j - 1]) + 1, replaced);
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                edits[i][j] = least(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    return edits[n][m];
}

void tp_consider(tp_guess *guess, const char *word) {
    int n = (int)strnlen(guess->written, LONGEST_WORD + 1), m = (int)strnlen(word, LONGEST_WORD + 1);
    if (n > LONGEST_WORD || m > LONGEST_WORD) return;
    bool one_begins_other = least(n, m) > 2 && !strncmp(guess->written, word, (size_t)least(n, m));
    int distance = count_edits(guess->written, n, word, m);
    if (!one_begins_other && (distance > 1 + m / 5 || distance >= (n > m ? n : m))) return;
    if (guess->best && distance >= guess->distance) return;
    guess->best = word;
    guess->distance = distance;
}
