// A layer that makes the driver under it misbehave, in the way that FAULTY_DRIVER names. With no
// mode it only forwards.
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "testapps/drivers/modes.h"

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value != nullptr)
    std::memcpy(param_value, &version, std::min(param_value_size, sizeof version));
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  static cl_icd_dispatch table;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof table / sizeof(void*));
  std::memcpy(&next, target_dispatch, *num_entries_ret * sizeof(void*));
  table = next;
  const char* variable = std::getenv("FAULTY_DRIVER");
  const std::string_view mode = variable != nullptr ? variable : "";
  constexpr std::string_view kMiscompile = "miscompile ";
  if (mode == "same_address") MapAtOneAddress(table);
  if (mode == "flaky") CorruptSporadically(table);
  if (mode.starts_with(kMiscompile)) Miscompile(table, mode.substr(kMiscompile.size()));
  if (mode.starts_with("room_for ") || mode.starts_with("lazy_room_for "))
    RunOutOfMemory(table, std::stoi(std::string(mode.substr(mode.find(' ')))), mode[0] == 'l');
  if (mode == "extensions") AddExtensions(table);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}

}  // extern "C"
#pragma GCC visibility pop
