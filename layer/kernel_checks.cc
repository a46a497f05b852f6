#include "layer/kernel_checks.h"

namespace clsan {
namespace {

// What the driver tells of a parameter, which is nothing unless the program was built to keep it.
Parameter AskParameter(const cl_icd_dispatch& driver, cl_kernel kernel, cl_uint index) {
  const auto query = driver.clGetKernelArgInfo;
  const auto access =
      Ask<cl_kernel_arg_access_qualifier>(query, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const auto type =
      Ask<cl_kernel_arg_type_qualifier>(query, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  return {.name = AskText(query, kernel, index, CL_KERNEL_ARG_NAME),
          .may_read = access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
          .may_write =
              access != CL_KERNEL_ARG_ACCESS_READ_ONLY && (type & CL_KERNEL_ARG_TYPE_CONST) == 0};
}

}  // namespace

void PrepareKernel(Call& call, Kernel& kernel, Enqueue&) {
  const size_t count = kernel.arguments.size();
  if (kernel.parameters.size() >= count) return;
  kernel.parameters = call.Unlocked([&] {
    std::vector<Parameter> parameters;
    for (cl_uint index = 0; index < count; ++index) {
      parameters.push_back(AskParameter(call.driver(), call.argument<cl_kernel>(1), index));
    }
    return parameters;
  });
}

bool RunKernel(Call&, Kernel&, const Geometry&, Enqueue& enqueue) { return enqueue.Run(); }

}  // namespace clsan
