"""Calls the functions of image_jobs.py in another process."""

import importlib

from harness.isolated import new_process


class LibraryError(Exception):
    pass


def run(job, arguments, options):
    try:
        return getattr(importlib.import_module("image_jobs"), job)(*arguments, **options)
    except RuntimeError as error:  # Unpickling MXNet's own class would import MXNet.
        raise LibraryError(str(error)) from None


class Remote:
    def __init__(self, **environment):
        self.process = new_process(OMP_NUM_THREADS="1", **environment)

    def __getattr__(self, job):
        return lambda *arguments, **options: self.process.submit(
            run, job, arguments, options
        ).result()
