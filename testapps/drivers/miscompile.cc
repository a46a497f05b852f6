#include <cstring>
#include <string>

#include "testapps/drivers/modes.h"

namespace {

std::string_view from;
std::string_view to;

bool IsOnFirstDevice(cl_context context) {
  cl_device_id devices[16] = {};
  cl_platform_id platform = nullptr;
  cl_device_id first = nullptr;
  next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, static_cast<void*>(devices),
                        nullptr);
  next.clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof platform,
                       static_cast<void*>(&platform), nullptr);
  next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
  return devices[0] == first;
}

cl_program Create(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                  cl_int* error) {
  std::string source;
  for (cl_uint i = 0; i < count; ++i) {
    const bool counted = lengths != nullptr && lengths[i] != 0;
    source.append(strings[i], counted ? lengths[i] : std::strlen(strings[i]));
  }
  if (const size_t at = source.find(from); at != source.npos && IsOnFirstDevice(context)) {
    source.replace(at, from.size(), to);
  }
  const char* text = source.c_str();
  return next.clCreateProgramWithSource(context, 1, &text, nullptr, error);
}

}  // namespace

void Miscompile(cl_icd_dispatch& table, std::string_view rule) {
  constexpr std::string_view kArrow = " => ";
  from = rule.substr(0, rule.find(kArrow));
  to = rule.substr(from.size() + kArrow.size());
  table.clCreateProgramWithSource = Create;
}
