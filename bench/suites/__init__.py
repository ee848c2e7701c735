"""Every suite by name, in the order of the page."""

from . import (
    arrivals,
    bike,
    business,
    cluster,
    digits,
    drift,
    events,
    faults,
    interfaces,
    intervals,
    lifetime,
    panels,
    scale,
    streams,
    tables,
    texts,
)

SUITES = {
    suite.name: suite
    for suite in (
        panels.LAST,
        panels.ROLLING,
        drift.BY_BATCH,
        drift.BY_STEP,
        tables.TABLES,
        events.EVENTS,
        texts.TEXTS,
        business.BUSINESS,
        business.CONSTRAINTS,
        tables.THREADS,
        arrivals.ARRIVALS,
        streams.STREAMS,
        bike.SPLIT,
        bike.YEARS,
        faults.FAULTS,
        bike.REFUSAL,
        digits.DIGITS,
        intervals.INTERVALS,
        lifetime.STEADY,
        lifetime.LONG,
        interfaces.INTERFACES,
        scale.SCALE,
        cluster.PARTITIONS,
        cluster.CLUSTER,
    )
}
