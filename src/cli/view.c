#include "cli/view.h"

#include <stdlib.h>
#include <string.h>

/* Moves past one level. A percentage is read with its exponent, so that 99.9% is the double nearest 0.999. */
static bool read_level(const char **at, double *level) {
    char *end, digits[64];
    *level = strtod(*at, &end);
    const char *next = end + strspn(end, " ");
    if (*next == '%') {
        snprintf(digits, sizeof digits, "%.*se-2", (int)(end - *at), *at);
        double exact = strtod(digits, &end);
        *level = *end ? *level / 100 : exact;
        next++;
    }
    *at = next + strspn(next, ", ");
    return *level > 0 && *level < 1;
}

static tp_status read_levels(const char *list, tp_chosen_levels *chosen, tp_error *err) {
    for (const char *at = list; *at; chosen->count++) {
        if (chosen->count == TP_MOST_CHOSEN)
            return tp_fail(err, TP_ERR_INPUT, "--quantiles passes the limit of %d levels", TP_MOST_CHOSEN);
        if (!read_level(&at, &chosen->levels[chosen->count]))
            return tp_fail(
                err, TP_ERR_INPUT,
                "--quantiles is '%.100s'; each level must lie between 0 and 1, or 0%% and 100%%, as in 0.001,99.9%%",
                list);
    }
    return TP_OK;
}

tp_status cli_view_open(cli_view *view, const char *path, int kinds, tp_error *err) {
    for (int k = 0; k < view->quantiles.count; k++) TP_TRY(read_levels(view->quantiles.items[k], &view->chosen, err));
    TP_TRY(tp_result_open(path, view->chosen.count ? TP_FILE_RESULT : kinds, &view->result, err));
    TP_TRY(tp_result_add_outputs(view->result, view->with.items, view->with.count, err));
    for (int k = 0; k < view->result->n_warnings; k++) fprintf(stderr, "%s\n", view->result->warnings[k]);
    return TP_OK;
}

int cli_view_close(cli_view *view, int exit_status) {
    tp_result_close(view->result);
    free(view->with.items);
    free(view->quantiles.items);
    return exit_status;
}
