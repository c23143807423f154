/* Some arithmetic to be tuned: a matrix product, a sieve and a sort. Prints a checksum. */
#include <stdio.h>

enum { SIDE = 160, LIMIT = 2000000, COUNT = 6000 };

static unsigned a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE], items[COUNT];
static char is_composite[LIMIT];

static unsigned next(void) {
    static unsigned state = 1;
    return (state = state * 1664525u + 1013904223u) >> 8;
}

static unsigned multiply(void) {
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) a[i][j] = next(), b[i][j] = next();
    for (int i = 0; i < SIDE; i++)
        for (int k = 0; k < SIDE; k++)
            for (int j = 0; j < SIDE; j++) product[i][j] += a[i][k] * b[k][j];
    return product[SIDE / 2][SIDE / 3];
}

static unsigned count_primes(void) {
    unsigned primes = 0;
    for (int i = 2; i * i < LIMIT; i++)
        if (!is_composite[i])
            for (int j = i * i; j < LIMIT; j += i) is_composite[j] = 1;
    for (int i = 2; i < LIMIT; i++) primes += !is_composite[i];
    return primes;
}

static unsigned median(void) {
    for (int i = 0; i < COUNT; i++) {
        unsigned item = next();
        int place = i;
        for (; place && items[place - 1] > item; place--) items[place] = items[place - 1];
        items[place] = item;
    }
    return items[COUNT / 2];
}

int main(void) {
    unsigned checksum = count_primes();
    checksum += median();
    for (int round = 0; round < 4; round++) checksum += multiply();
    printf("%u\n", checksum);
}
