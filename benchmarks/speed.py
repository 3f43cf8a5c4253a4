"""Time kstat beside its peers, and print the tables of docs/performance.md."""

import argparse
import os

from benchmarks import features, targets
from benchmarks.harness import Figure

parser = argparse.ArgumentParser(description=__doc__)
parts = [*(target.__name__ for target in targets.ALL), "features"]
parser.add_argument("--only", action="append", choices=parts, help="run this part; repeatable")
parser.add_argument("--share", type=float, default=1, help="of the stated sizes, for a quick run")
parser.add_argument(
    "--postgres", default=os.environ.get("KSTAT_TEST_POSTGRES"), help="a server's URL"
)
options = parser.parse_args()
chosen = options.only or parts

print(Figure.HEADER)
for target in targets.ALL:
    if target.__name__ in chosen:
        for figure in target(options.share, options.postgres):
            print(figure, flush=True)
if "features" in chosen:
    for line in features.table(options.postgres):
        print(line, flush=True)
