#include "store/problems/survey.h"

#include "store/h5.h"
#include "store/problems/batch_file.h"
#include "store/problems/dat.h"
#include "store/problems/fclib.h"
#include "store/stamp.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static tp_status survey_dat(tp_problem_file *input, tp_error *err) {
    tp_lcp problem;
    TP_TRY(tp_dat_read(input->path, NULL, &problem, err));
    input->format = TP_FORMAT_DAT;
    input->unknowns = problem.n;
    return TP_OK;
}

static tp_status survey_fclib(tp_problem_file *input, tp_error *err) {
    tp_arena arena = {0};
    tp_sparse_cone problem;
    tp_status status = tp_fclib_read(input->path, &arena, &problem, &input->mirrored, err);
    input->format = TP_FORMAT_FCLIB;
    input->unknowns = problem.dimension * problem.contacts;
    tp_arena_free(&arena);
    return status;
}

static tp_status survey_batch(tp_problem_file *input, tp_error *err) {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    tp_batch_file *file;
    tp_lcp_batch_def def;
    TP_TRY(tp_batch_file_open(input->path, &lock, &file, err));
    tp_batch_file_describe(file, &def);
    tp_batch_file_close(file);
    input->format = TP_FORMAT_BATCH;
    input->problems = def.count;
    input->unknowns = def.n;
    return TP_OK;
}

tp_status tp_problem_file_survey(const char *path, tp_problem_file *input, tp_error *err) {
    struct stat info;
    const char *fault = stat(path, &info) != 0   ? strerror(errno)
                        : S_ISDIR(info.st_mode)  ? "it is a folder"
                        : !S_ISREG(info.st_mode) ? "it is not a plain file"
                        : info.st_size == 0      ? "it is empty"
                                                 : NULL;
    if (fault) return tp_fail(err, TP_ERR_INPUT, "cannot read '%s': %s", path, fault);
    int64_t marks[] = {info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
    *input = (tp_problem_file){.path = path, .problems = 1, .fingerprint = tp_checksum(0, marks, sizeof marks)};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (H5Fis_hdf5(path) <= 0) return survey_dat(input, err);
    bool is_fclib;
    TP_TRY(tp_fclib_recognise(path, &is_fclib, err));
    return is_fclib ? survey_fclib(input, err) : survey_batch(input, err);
}
