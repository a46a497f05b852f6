// The functions that an ICD loader looks for in a layer (cl_loader_layers).
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

#include "layer/dispatch_table.h"
#include "support/drivers.h"

namespace {

cl_int Answer(const void* answer, size_t size, size_t capacity, void* out, size_t* size_out) {
  if (out != nullptr && capacity < size) return CL_INVALID_VALUE;
  if (out != nullptr) std::memcpy(out, answer, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  static constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  static constexpr char kName[] = "clsan";
  switch (param_name) {
    case CL_LAYER_API_VERSION:
      return Answer(&kVersion, sizeof kVersion, param_value_size, param_value,
                    param_value_size_ret);
    case CL_LAYER_NAME:
      return Answer(kName, sizeof kName, param_value_size, param_value, param_value_size_ret);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  if (target_dispatch == nullptr || num_entries_ret == nullptr || layer_dispatch_ret == nullptr) {
    return CL_INVALID_VALUE;
  }
  clsan::RestoreSplitVariable("OPENCL_LAYERS");
  *layer_dispatch_ret = &clsan::Attach(*target_dispatch, num_entries);
  *num_entries_ret = std::min<cl_uint>(num_entries, clsan::kDispatchEntries);
  return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                 cl_uint* num_entries_ret,
                                 const cl_icd_dispatch** layer_dispatch_ret,
                                 const cl_ulong* /*properties*/) {
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

// The layer stays in memory and reports at the end of the process, which needs no driver.
cl_int clDeinitLayer() { return CL_SUCCESS; }

}  // extern "C"
#pragma GCC visibility pop
