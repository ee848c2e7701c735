/* Which clock a column's times were read from. The core has no table of time zones, so it converts
 * nothing: it remembers the clock, and tells when a table seems to use another. */
#ifndef KF_SCHEMA_CLOCKS_H
#define KF_SCHEMA_CLOCKS_H

#include "base/notices.h"
#include "cells/cell.h"

/* There are about 40 in use. Any past these are neither learned nor mentioned. */
enum { KF_MOST_OFFSETS = 64 };

/* Starts as {0}, and grows in one arena. */
typedef struct {
    const char *zone;      /* as the caller named it, or NULL */
    kf_dictionary offsets; /* from UTC, such as "+01:00" */
} kf_clock;

/* Notes the zone of a column, unless `clock` has one, and the offsets of its times. */
void kf_clock_learn(kf_clock *clock, const kf_column *column, size_t rows,
                    const kf_spelling *spelling, kf_arena *arena);
void kf_clock_absorb(kf_clock *clock, const kf_clock *other, kf_arena *arena);

/* Gives a notice if `column` has an offset that `clock` lacks, and is not in its zone. */
void kf_clock_compare(const kf_clock *clock, const kf_column *column, size_t rows,
                      const kf_spelling *spelling, kf_notices *notices);

#endif
