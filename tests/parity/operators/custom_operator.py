"""What the cases of Custom run: x to a power, times y if there is one."""

import mxnet as mx


class Power(mx.operator.CustomOp):
    def __init__(self, exponent):
        self.exponent = exponent

    def forward(self, is_train, req, in_data, out_data, aux):
        x, *y = in_data
        self.assign(out_data[0], req[0], x**self.exponent * (y[0] if y else 1))

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        x, *y = in_data
        slope = self.exponent * x ** (self.exponent - 1)
        self.assign(in_grad[0], req[0], out_grad[0] * slope * (y[0] if y else 1))
        if y:
            self.assign(in_grad[1], req[1], out_grad[0] * x**self.exponent)


class PowerProperties(mx.operator.CustomOpProp):
    def __init__(self, exponent="2"):
        super().__init__()
        self.exponent = int(exponent)

    def infer_shape(self, in_shape):
        return [in_shape[0]] * len(in_shape), [in_shape[0]]

    def infer_type(self, in_type):
        return [in_type[0]] * len(in_type), [in_type[0]]

    def create_operator(self, ctx, in_shapes, in_dtypes):
        return Power(self.exponent)


class ScaledPowerProperties(PowerProperties):
    def list_arguments(self):
        return ["x", "y"]


def register():
    mx.operator.register("power")(PowerProperties)
    mx.operator.register("scaled_power")(ScaledPowerProperties)
