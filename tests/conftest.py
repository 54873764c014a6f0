import gc
import os

# Workers each have a core, so BLAS's own threads would only fight over them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "agg")


def pytest_runtest_teardown():
    """Spare later collections what the libraries and the compiler have made, most of which lasts."""
    gc.collect(1)
    gc.freeze()
