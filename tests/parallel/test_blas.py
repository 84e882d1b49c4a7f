import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from varimp_tui.parallel.blas import one_thread


def test_blas_gets_its_threads_back_when_the_last_user_is_done():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    np.ones((2, 2)) @ np.ones(2)
    with threadpool_limits(2):
        before = threads()
        first, second = one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
