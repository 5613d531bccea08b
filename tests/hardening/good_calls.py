"""Arguments with which a function of the C ABI is likely to succeed, guessed from its declaration.

Every array has the shape (1,), every list has one item, and every name is "data". A function that
this does not suit is still called; it only fails earlier.
"""

import ctypes
import re
from ctypes import c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from harness import headers
from harness.abi import CPU, EMPTY_LIST, NO_OPTIONS, c_array, c_data, c_list, c_strings

HANDLES = headers.handle_types() - {"DLManagedTensorHandle"}
CALLBACKS = headers.callback_types()
DO_NOTHING = ctypes.CFUNCTYPE(c_int)(lambda: 0)

ZERO = re.compile(
    r"(option|label|fixed|parameter|gradient)_count|num_(params?|flags|variables|\w+_keys)"
    r"|num_(provided_arg_.types|shared_arg_names)|(aux_states|\w+_req_list)_len"
    r"|dtype|dev_id|(out_)?index|idx|slice_begin|pos|padding|step|(begin_)?epoch"
)
# Values for a parameter of this name, in the functions that match. The first rule counts.
RULES = [
    ("FromSharedMem", "shared_id", -1),  # a descriptor, which the call would take over
    ("CopyFromNDArray", "i", -1),
    ("", "flags", 3),
    ("", r"\w*(indptr|ind_ptr|shape_idx)", [0, 1]),
    ("", r"dtypes|arg_type_data", [0]),
    ("", "provided_grad_req_names|shared_exec_handle", None),
    ("", "provided_grad_req_types", ["write"]),
    ("PartialOut", "output_keys", ["loss"]),
    ("", "op_name", "relu"),
    ("KVStoreCreate", "type", "local"),
    ("InitializerCreate$", "name", "uniform"),
    ("InitializerApply|ParameterInitialize", r"\w*name", "weight"),
    ("OptimizerCreate", "name", "sgd"),
    ("MetricCreate$", "name", "mse"),
    ("LayerCreate$", "name", "Flatten"),
    ("LayerCast", "dtype", "float32"),
    ("GetOption", "key", "shape"),
    ("", "json|symbol_json_str", Path("model-symbol.json")),
    ("", "param_bytes|nd_file_bytes|ndarray_buffer", Path("model-0000.params")),
    ("Pred|NDList|LoadFromBuffer", "(param|nd_file)_size", 4096),
    ("SymbolCreateFromFile", "fname", "model-symbol.json"),
    ("Load", "fname|path", "model-0000.params"),
    ("Load|Resume", "prefix", "model"),
    ("Reader", "uri", "empty.rec"),
]
SCALARS = {"float": c_float, "double": c_double}
WIDE = ("int64_t", "uint64_t", "size_t", "dim_t")


def is_handle_list(function, parameter):
    """Whether a pointer to handles is read rather than written."""
    if parameter.stars != 1 or parameter.type not in HANDLES:
        return False
    is_result = re.search(r"^(out|ret)(_handle|_sym_handle)?$|_out$", parameter.name)
    return parameter.is_const if function.startswith("Moxie") else not is_result


class Objects:
    """Makes an object of each kind, and frees them together."""

    def __init__(self, library):
        self.library = library
        self.made = []

    def free(self):
        """Some may be gone already, if the call was one that frees."""
        for free, handle in self.made:
            getattr(self.library.functions, free)(handle)

    def own(self, free, create, *arguments):
        self.made.append((free, self.library.create(create, *arguments)))
        return self.made[-1][1]

    def of(self, kind, function=""):
        """Null for a kind that has no method here."""
        if function.startswith("MXRecordIO"):
            side = "Reader" if "Reader" in function else "Writer"
            return self.own(f"MXRecordIO{side}Free", f"MXRecordIO{side}Create", b"empty.rec")
        handle = getattr(self, kind, c_void_p)()
        if kind == "NDArrayHandle" and re.search("Autograd|Grad", function):
            variable, request = ctypes.byref(handle), c_array(c_int, [1])
            gradient = ctypes.byref(self.NDArrayHandle())
            self.library.call("MXAutogradMarkVariables", 1, variable, request, gradient)
        if kind == "KVStoreHandle" and re.search("Push|Pull", function):
            suffix = "Ex" if function.endswith("Ex") else ""
            keys = c_strings(["data"]) if suffix else c_array(c_int, [1])
            value = ctypes.byref(self.NDArrayHandle())
            self.library.call(f"MXKVStoreInit{suffix}", handle, 1, keys, value)
        return handle

    def NDArrayHandle(self):
        array = self.own("MXNDArrayFree", "MXNDArrayCreate", c_array(c_int, [1]), 1, *CPU, 0)
        return self.library.write(array, np.ones(1))

    def OpHandle(self):
        return self.library.create("NNGetOpHandle", b"MakeLoss")

    AtomicSymbolCreator = OpHandle

    def FunctionHandle(self):
        return self.library.create("MXGetFunction", b"_onehot_encode")

    def ProfileHandle(self):
        return self.own("MXProfileDestroyHandle", "MXProfileCreateDomain", b"data")

    def SymbolHandle(self):
        loss = self.own("MXSymbolFree", "MXSymbolCreateAtomicSymbol", self.OpHandle(), *NO_OPTIONS)
        data = self.own("MXSymbolFree", "MXSymbolCreateVariable", b"data")
        self.library.call("MXSymbolCompose", loss, b"loss", 1, None, ctypes.byref(data))
        return loss

    def ExecutorHandle(self):
        arrays = (*c_list(self.NDArrayHandle()), None, None, *EMPTY_LIST)
        executor = self.own("MXExecutorFree", "MXExecutorBind", self.SymbolHandle(), *CPU, *arrays)
        self.library.call("MXExecutorForward", executor, 1)
        return executor

    def CachedOpHandle(self):
        return self.own("MXFreeCachedOp", "MXCreateCachedOp", self.SymbolHandle())

    def PredictorHandle(self):
        checkpoint = b"model", c_int64(0)
        return self.own("MXPredFree", "MoxiePredictorLoad", *checkpoint, *CPU, *c_data((1,)), None)

    def NDListHandle(self):
        contents = Path("model-0000.params").read_bytes()
        handle = c_void_p()
        results = ctypes.byref(handle), ctypes.byref(c_int())
        self.library.call("MXNDListCreate", contents, len(contents), *results)
        self.made.append(("MXNDListFree", handle))
        return handle

    def DataIterCreator(self):
        creators = ctypes.POINTER(c_void_p)()
        self.library.call("MXListDataIters", ctypes.byref(c_int()), ctypes.byref(creators))
        return c_void_p(creators[0])

    def DataIterHandle(self):
        arrays = *c_list(self.NDArrayHandle()), *EMPTY_LIST
        options = c_int64(1), c_strings(["batch_size"]), c_strings([1])
        batches = self.own("MXDataIterFree", "MoxieArrayIteratorCreate", *arrays, *options)
        self.library.call("MXDataIterNext", batches, ctypes.byref(c_int()))
        return batches

    def KVStoreHandle(self):
        return self.own("MXKVStoreFree", "MXKVStoreCreate", b"local")

    def MoxieInitializer(self):
        return self.own("MoxieInitializerFree", "MoxieInitializerCreate", b"uniform", *NO_OPTIONS)

    def MoxieOptimizer(self):
        return self.own("MoxieOptimizerFree", "MoxieOptimizerCreate", b"sgd", *NO_OPTIONS)

    def MoxieUpdater(self):
        return self.own("MoxieUpdaterFree", "MoxieUpdaterCreate", self.MoxieOptimizer())

    def MoxieMetric(self):
        return self.own("MoxieMetricFree", "MoxieMetricCreate", b"loss", *NO_OPTIONS)

    def MoxieModule(self):
        names = c_int64(1), c_strings(["data"]), *EMPTY_LIST, *EMPTY_LIST
        symbol = self.SymbolHandle()
        module = self.own("MoxieModuleFree", "MoxieModuleCreate", symbol, *names, *NO_OPTIONS)
        self.library.call("MoxieModuleBind", module, *c_data((1,)), None)
        self.library.call("MoxieModuleSetOptimizer", module, self.MoxieOptimizer())
        data = c_list(self.NDArrayHandle())
        self.library.call("MoxieModuleForward", module, *data, *EMPTY_LIST, 1)
        return module

    def MoxieLayer(self):
        layer = self.own("MoxieLayerFree", "MoxieLayerCreate", b"Sequential", *NO_OPTIONS)
        child = self.own("MoxieLayerFree", "MoxieLayerCreate", b"Flatten", *NO_OPTIONS)
        self.library.call("MoxieLayerAddChild", layer, None, child)
        return layer

    def MoxieParameter(self):
        parameter = self.own("MoxieParameterFree", "MoxieParameterCreate", *NO_OPTIONS)
        self.library.call("MoxieParameterSetValue", parameter, self.NDArrayHandle())
        return parameter

    def MoxieTrainer(self):
        parameters = c_int64(1), c_strings(["weight"]), ctypes.byref(self.MoxieParameter())
        optimizer = self.MoxieOptimizer()
        return self.own("MoxieTrainerFree", "MoxieTrainerCreate", optimizer, *parameters)

    def MoxieImageList(self):
        entries = c_int64(1), c_strings(["image.png"]), None, None, None, *EMPTY_LIST
        return self.own("MoxieImageListFree", "MoxieImageListCreate", None, *entries)


def write_files(library):
    """Puts the files that the rules name into the working directory."""
    objects = Objects(library)
    library.call("MXSymbolSaveToFile", objects.SymbolHandle(), b"model-symbol.json")
    arrays = c_list(objects.NDArrayHandle())
    library.call("MXNDArraySave", b"model-0000.params", *arrays, c_strings(["arg:unused"]))
    Path("empty.rec").touch()
    objects.free()


def room(element, values=()):
    """An array that starts with the values, and is long enough for any count or result."""
    return (element * 1024)(*values)


def _from_rule(parameter, value):
    if isinstance(value, Path):
        return ctypes.create_string_buffer(value.read_bytes(), 4096)
    if isinstance(value, list):
        if isinstance(value[0], str):
            return c_strings(value)
        return room(c_int64 if parameter.type in WIDE else c_int, value)
    return c_int64(value) if isinstance(value, int) else value and value.encode()


def good_argument(function, parameter, objects, fills_lists):
    """Unless it `fills_lists`, optional lists are empty."""
    kind, stars = parameter.type, parameter.stars
    is_result = stars > 1 and parameter.name in ("json", "path")
    if parameter.name == "shared_buffer_len":
        return _from_rule(parameter, [1 if fills_lists else -1])
    for functions, names, value in RULES:
        is_match = re.search(functions, function) and re.fullmatch(names, parameter.name)
        if is_match and not is_result:
            return _from_rule(parameter, value)
    if kind in CALLBACKS:
        return DO_NOTHING
    if kind in HANDLES and stars == 0:
        # MXNet's header misdeclares this one.
        is_hook = function == "MXCachedOpRegisterOpHook"
        return objects.of("CachedOpHandle" if is_hook else kind, function)
    if is_handle_list(function, parameter):
        return room(c_void_p, [objects.of(kind, function)])
    if kind == "DLManagedTensorHandle" and stars == 0:
        return None
    if stars == 0:
        is_zero = ZERO.fullmatch(parameter.name) and not fills_lists
        return SCALARS.get(kind, c_size_t)(0 if is_zero else 1)
    if kind == "char" and stars < 3:
        return b"data" if stars == 1 else room(c_char_p, [b"data"])
    if stars == 2 and parameter.name == "shapes":
        return room(ctypes.POINTER(c_int64), [room(c_int64, [1])])
    is_number = stars == 1 and re.search("int|size_t|dim_t", kind)
    return room(c_int64, [1] if is_number else [])
