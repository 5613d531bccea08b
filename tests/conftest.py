import os

# MXNet's threaded engine frees things in the background while the process exits, and so now and
# then crashes or hangs there. This one has no threads. Every process that a test starts inherits it.
os.environ["MXNET_ENGINE_TYPE"] = "NaiveEngine"
