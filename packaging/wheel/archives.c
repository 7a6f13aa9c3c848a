/* What Debian's archives of HDF5 and OpenBLAS need to become part of a shared library. */
#include <stdio.h>
#include <string.h>

/* HDF5's is compiled for programs, and wants the standard streams within its own image. --wrap gives it these. */
FILE *wrapped_stdin __asm__("__wrap_stdin"), *wrapped_stdout __asm__("__wrap_stdout"),
    *wrapped_stderr __asm__("__wrap_stderr");
extern FILE *real_stdin __asm__("__real_stdin"), *real_stdout __asm__("__real_stdout"),
    *real_stderr __asm__("__real_stderr");

__attribute__((constructor)) static void copy_streams(void) {
    wrapped_stdin = real_stdin;
    wrapped_stdout = real_stdout;
    wrapped_stderr = real_stderr;
}

/* Fortran's `a // b`, padded with blanks. It is all that the LAPACK routines in use take from libgfortran, which would
 * bring libquadmath. */
void concatenate(size_t length, char *to, size_t a_length, const char *a, size_t b_length,
                 const char *b) __asm__("_gfortran_concat_string");

void concatenate(size_t length, char *to, size_t a_length, const char *a, size_t b_length, const char *b) {
    size_t first = a_length < length ? a_length : length;
    memset(to, ' ', length);
    memcpy(to, a, first);
    memcpy(to + first, b, b_length < length - first ? b_length : length - first);
}
