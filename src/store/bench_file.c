#include "store/bench_file.h"

#include "store/h5.h"

enum { WORKLOAD, ISA, THREADS, RATE, LOW, HIGH, ERROR, OCCUPANCY, N_COLUMNS };

static void create_columns(tp_h5 *file, const tp_bench_table *table, hid_t *columns) {
    static const char *const names[N_COLUMNS] = {"workload", "isa",       "threads", "rate",
                                                 "rate_low", "rate_high", "error",   "occupancy"};
    hid_t scale = tp_h5_index_scale(file, "measurement", table->count);
    for (int k = 0; k < N_COLUMNS; k++) {
        hid_t type = k < THREADS ? H5T_NATIVE_INT8 : k == THREADS ? H5T_NATIVE_INT32 : H5T_NATIVE_DOUBLE;
        columns[k] = tp_h5_dataset(file, names[k], type, 1, &scale);
        if (k >= RATE && k <= HIGH) tp_h5_set_text(file, columns[k], "units", "1/s");
    }
    const char *isas[TP_ISA_COUNT];
    for (tp_isa isa = 0; isa < TP_ISA_COUNT; isa++) isas[isa] = tp_isa_name(isa);
    tp_h5_set_flags(file, columns[WORKLOAD], table->n_workloads, table->workloads);
    tp_h5_set_flags(file, columns[ISA], TP_ISA_COUNT, isas);
    tp_h5_set_text(file, columns[RATE], "description",
                   "the median number of LCPs, penalty rows or time steps in a second");
}

tp_status tp_bench_file_write(const char *path, const tp_bench_table *table, tp_error *err) {
    tp_h5 file;
    hid_t columns[N_COLUMNS];
    TP_TRY(tp_h5_create(&file, path, NULL, TP_FILE_BENCH, err));
    tp_h5_set_text(&file, file.root, "cpu", table->cpu);
    tp_h5_set_text(&file, file.root, "blas_core", table->blas_core);
    tp_h5_set_number(&file, file.root, "workloads_version", H5T_NATIVE_INT32, &table->version);
    tp_h5_set_number(&file, file.root, "ranks", H5T_NATIVE_INT32, &table->ranks);
    tp_h5_set_number(&file, file.root, "repeats", H5T_NATIVE_INT32, &table->repeats);
    tp_h5_set_number(&file, file.root, "seconds", H5T_NATIVE_DOUBLE, &table->seconds);
    create_columns(&file, table, columns);
    for (int i = 0; i < table->count; i++) {
        const tp_bench_row *r = &table->rows[i];
        double values[N_COLUMNS] = {r->workload, r->isa, r->threads, r->rate, r->low, r->high, r->error, r->occupancy};
        for (int k = 0; k < N_COLUMNS; k++) tp_h5_write(&file, columns[k], H5T_NATIVE_DOUBLE, i, 1, &values[k]);
    }
    return tp_h5_finish(&file, TP_OK, err);
}
