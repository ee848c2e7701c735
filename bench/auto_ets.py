"""Times statsforecast's AutoETS. It needs an older pandas, so it runs in an environment of its own.

It reads {"series": [[...], ...], "season": M, "horizon": H} and prints the CPU seconds.
"""

import json
import sys
import time

import numpy as np
from statsforecast.models import AutoETS

if __name__ == "__main__":
    task = json.load(sys.stdin)
    start = time.process_time()
    for values in task["series"]:
        AutoETS(season_length=task["season"]).forecast(np.array(values, float), task["horizon"])
    print(time.process_time() - start)
