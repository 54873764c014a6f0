"""Run every theorem against each of its learners over many seeds, at scales from 1e-6 to 1e6.

    python scripts/false_alarms.py [SEEDS]

The learners are right, so each violation that this prints is a false alarm. 200 seeds take some ten minutes.
"""

import sys
from collections import Counter

from bounds.search.falsification import trials
from bounds.theorem import theorems

SCALES = [10.0**power for power in range(-6, 7)]


def main(seeds: int) -> int:
    verdicts: Counter[str] = Counter()
    for theorem in theorems().values():
        for learner in theorem.learners():
            for seed in range(seeds):
                scales = [SCALES[(seed + 3 * step) % len(SCALES)] for step in range(4)]
                for _, _, result in trials(learner, theorem.name, seed, len(scales), scales, {}):
                    verdicts[result.verdict] += 1
                    if result.verdict == "violated":
                        print(f"{theorem.name}, {learner!r}, seed {seed}: {result.reason}", flush=True)
    print(dict(verdicts))
    return verdicts["violated"]


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200) > 0)
