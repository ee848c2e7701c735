/* Numbers as people write them: 1.5e3, 1.234,5, 1 234, $12, (12.50), 12.50-, 12%, $-. */
#ifndef KF_CELLS_NUMERAL_H
#define KF_CELLS_NUMERAL_H

#include "cells/text.h"

typedef struct {
    double value; /* correctly rounded; may be infinite */
    bool valid;
    bool marked;    /* it holds a point or a comma */
    bool grouped;   /* it has thousands marks */
    bool ambiguous; /* such as 1,234, which is another number under the other decimal mark */
    bool decorated; /* it has a currency sign, a percent sign, or a ledger's minus */
} kf_numeral;

/* Reads the whole of `text`, with '.' or ',' as the `decimal` mark. */
kf_numeral kf_read_numeral(kf_span text, char decimal);

#endif
