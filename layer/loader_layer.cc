// The functions that an ICD loader looks for in a layer (cl_loader_layers).
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>

#include "layer/dispatch_table.h"
#include "support/drivers.h"

namespace {

cl_int Answer(const void* answer, size_t size, size_t capacity, void* out, size_t* size_out) {
  if (out != nullptr && capacity < size) return CL_INVALID_VALUE;
  if (out != nullptr) std::memcpy(out, answer, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

// The layer lasts as long as the process, and so must the loader whose table it calls, even if the
// program closes that library and opens it again.
void KeepLoaded(const void* address) {
  Dl_info library{};
  if (dladdr(address, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

cl_int Start(const void* caller, cl_uint entries, const cl_icd_dispatch* next, cl_uint* entries_out,
             const cl_icd_dispatch** table_out) {
  if (next == nullptr || entries_out == nullptr || table_out == nullptr) return CL_INVALID_VALUE;
  KeepLoaded(caller);
  try {
    clsan::RestoreSplitVariable("OPENCL_LAYERS");
    *table_out = &clsan::Attach(*next, entries);
  } catch (const std::bad_alloc&) {
    std::fputs("clsan: out of memory; the program runs unchecked\n", stderr);
    return CL_OUT_OF_HOST_MEMORY;
  }
  *entries_out = std::min<cl_uint>(entries, clsan::kDispatchEntries);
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
  return Start(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
               layer_dispatch_ret);
}

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                 cl_uint* num_entries_ret,
                                 const cl_icd_dispatch** layer_dispatch_ret,
                                 const cl_ulong* /*properties*/) {
  return Start(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
               layer_dispatch_ret);
}

// The layer stays in memory and reports at the end of the process, which needs no driver.
cl_int clDeinitLayer() { return CL_SUCCESS; }

}  // extern "C"
#pragma GCC visibility pop
