// Stands in for dnnl/ in a build that has no oneDNN, where the plain kernels take its work.
#include "backend/cpu/linear.h"

namespace moxie::cpu {

bool plan_dnnl_matmul(const prim::Matmul&, KernelPlan&) { return false; }
bool plan_dnnl_convolution(const ConvolutionProblem&, KernelPlan&) { return false; }

}  // namespace moxie::cpu
