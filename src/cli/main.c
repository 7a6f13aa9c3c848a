#include <stdio.h>

int main(void) {
    puts("tippe " TP_VERSION);
    return 0;
}
