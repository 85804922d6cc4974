import os

# As in the service's workers. Idle BLAS threads spin, which would count as CPU time, and they change a sum's order.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
