import os

# MXNet's threaded engine frees things in the background while the process exits, and so now and
# then crashes or hangs there. This one has no threads. The processes that tests start inherit it.
os.environ["MXNET_ENGINE_TYPE"] = "NaiveEngine"
