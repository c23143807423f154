"""Build workload.c with the flags given as arguments, and print its time and size as JSON."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE, CHECKSUM = Path(__file__).with_name("workload.c"), "2268808934"


def milliseconds(program: str) -> float:
    """CPU time, which other builds running beside this one disturb less than they do the clock."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    if subprocess.check_output([program], text=True).strip() != CHECKSUM:
        sys.exit("the program gives a wrong answer with these flags")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


# A folder for each call, since workers run several at once.
with TemporaryDirectory() as folder:
    code, program = f"{folder}/workload.o", f"{folder}/workload"
    subprocess.run(["gcc", *sys.argv[1:], "-c", SOURCE, "-o", code], check=True)
    subprocess.run(["gcc", code, "-o", program], check=True)
    time = min(milliseconds(program) for _ in range(3))
    print(json.dumps({"time": round(time, 1), "size": Path(code).stat().st_size}))
