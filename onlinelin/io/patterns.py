"""How numbers are written in files."""

import re

DECIMAL = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
"""A finite number, as a part for other patterns."""

PLAIN_NUMBER = re.compile(rf"{DECIMAL}|[-+]?(?:nan|inf|infinity)", re.IGNORECASE | re.ASCII)

DRESSED_NUMBER = re.compile(r"""[-−+(='"$€£¥\s]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-%)"$€£\s]*""")
"""Numbers as people dress them, such as 1,5 or 1 200 or $3 or (4) or 5%. They must not pass for categories."""
