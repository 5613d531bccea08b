"""Spoils each argument of each function in turn, and prints what came of it as JSON.

Each function gets a child process, since it may crash or change a setting.
"""

import ctypes
import json
import os
import re
import signal
import sys
import traceback
from ctypes import c_int64, c_size_t, c_void_p

from good_calls import HANDLES, Objects, good_argument, is_handle_list, room, write_files

from harness import MOXIE_LIBRARY, headers
from harness.abi import Library

REPEATS = 8
library = Library(MOXIE_LIBRARY)


class MallocInfo(ctypes.Structure):
    _fields_ = (("before", c_size_t * 7), ("in_use", c_size_t), ("after", c_size_t * 2))


mallinfo = ctypes.CDLL(None).mallinfo2
mallinfo.restype = MallocInfo


def in_use():
    library.functions.MXNDArrayWaitAll()
    handles, size = c_int64(), c_int64()
    library.call("MoxieGetLiveHandles", ctypes.byref(handles))
    library.call("MoxieGetLiveBytes", ctypes.byref(size))
    return handles.value, size.value


def bad_handle(fault, kind, objects):
    if fault == "freed":
        handle = objects.NDArrayHandle()
        library.call("MXNDArrayFree", handle)
        return handle
    if fault == "of another kind":
        return objects.SymbolHandle() if kind == "NDArrayHandle" else objects.NDArrayHandle()
    return c_void_p(id(objects) if fault == "made up" else None)


def faults_of(function, parameter):
    """Pairs of a fault, and whether it is in the first item rather than in the pointer."""
    handle_faults = ["null", "freed", "of another kind", "made up"]
    if parameter.type in HANDLES and parameter.stars == 0:
        return [(fault, False) for fault in handle_faults]
    if is_handle_list(function, parameter):
        return [("null", False), *((fault, True) for fault in handle_faults)]
    is_scalar = parameter.stars == 0 and not re.match("[A-Z]", parameter.type)
    return [] if is_scalar else [("null", False)] + [("null", True)] * (parameter.stars == 2)


def attempt(function, parameters, fills_lists, index=None, fault=None, in_item=False):
    """The error, or None; and whether a call that failed left anything behind."""
    before = in_use()
    objects = Objects(library)
    arguments = [good_argument(function, each, objects, fills_lists) for each in parameters]
    if fault:
        value = bad_handle(fault, parameters[index].type, objects)
        arguments[index] = room(c_void_p, [value]) if in_item else value
    call = getattr(library.functions, function)
    if call(*arguments) != -1:
        return None, False
    error = library.functions.MXGetLastError().decode()
    # What a leak takes from the heap, it takes every time.
    heap = [(call(*arguments), mallinfo().in_use) for _ in range(REPEATS)]
    grows = all(heap[i - 1][1] < heap[i][1] and heap[i][0] == -1 for i in range(1, REPEATS))
    objects.free()
    return error, grows or in_use() != before


def problems_of(function, parameters, fills_lists, announce):
    frees = re.search("Free|Destroy", function)
    announce("good arguments")
    good_error, _ = attempt(function, parameters, fills_lists)
    if not good_error:
        announce("works")
    for index, parameter in enumerate(parameters):
        for fault, in_item in faults_of(function, parameter):
            case = f"{parameter.name}{'[0]' * in_item} {fault}"
            announce(case)
            error, leaks = attempt(function, parameters, fills_lists, index, fault, in_item)
            is_handle = parameter.type in HANDLES and parameter.stars == in_item
            if fault == "null":
                # Later handles may be optional, and freeing null is allowed.
                must_fail = is_handle and index == 0 and not frees
            else:
                must_fail = fills_lists or not in_item
            may_fail = not frees or fault != "null" or "NotImplemented" in str(error)
            if error and not may_fail:
                yield f"{case}: says {error}"
            if leaks:
                yield f"{case}: leaks after {error}"
            if must_fail and not error:
                yield f"{case}: succeeds"
            elif must_fail and not good_error:
                found = {"null": "null", "freed": "one that has been freed", "made up": "0x"}
                cause = found.get(fault, "an? [A-Za-z]+ handle")
                if not re.match(
                    f"MXNetError: {function}: expected .* handle, found {cause}", error
                ):
                    yield f"{case}: says {error}"


def examine(function, parameters):
    """Whether good arguments worked, and the problems."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        signal.alarm(120)

        def send(line):
            os.write(writer, f"{line!a}\n".encode())

        try:
            for fills_lists in (False, True):
                for problem in problems_of(function, parameters, fills_lists, send):
                    send(f"problem: {problem}")
        except Exception:
            send(f"problem: {traceback.format_exc()}")
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        lines = [line.strip()[1:-1] for line in pipe]
    problems = {line.removeprefix("problem: ") for line in lines if line.startswith("problem: ")}
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        problems.add(f"{lines[-1]}: ends the process with status {status}")
    return {"works": "works" in lines, "problems": sorted(problems)}


if __name__ == "__main__":
    write_files(library)
    json.dump({name: examine(name, each) for name, each in headers.functions().items()}, sys.stdout)
