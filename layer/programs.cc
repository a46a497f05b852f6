#include "layer/programs.h"

#include <dlfcn.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "layer/hooks.h"

namespace clsan {
namespace {

using kernels::Program;

struct Entry {
  Ref<const Object> object;
  std::shared_ptr<Program> program;
};

// Guarded by the layer's lock.
absl::flat_hash_map<const Object*, Entry>& Programs() {
  static auto* const programs = new absl::flat_hash_map<const Object*, Entry>;
  return *programs;
}

// Worked out at start-up, since the library's path may be relative to the working directory.
const std::string& RewriterPath() {
  static const std::string* const path = [] {
    Dl_info library = {};
    dladdr(reinterpret_cast<void*>(&HookPrograms), &library);
    std::error_code error;
    const auto file = std::filesystem::canonical(library.dli_fname, error);
    return new std::string(file.parent_path().parent_path() / "libexec/clsan-rewriter");
  }();
  return *path;
}

// Runs `action` on the program without the lock, if the program is known.
template <typename Action>
void With(Call& call, std::shared_ptr<Program> program, Action action) {
  if (program != nullptr) call.Unlocked([&] { action(*std::exchange(program, nullptr)); });
}

// Registers the program that the call has made, if it has made one.
std::shared_ptr<Program> Register(Call& call) {
  const Object* object =
      call.tracker().objects().FindAlive(ObjectKind::kProgram, call.result<const void*>());
  if (object == nullptr) return nullptr;
  auto program = std::make_shared<Program>(KernelServices(), call.argument<cl_context>(0));
  Programs()[object] = {object, program};
  return program;
}

void CreateWithoutSource(Call& call) { Register(call); }

void CreateWithSource(Call& call, cl_context, cl_uint count, const char** strings,
                      const size_t* lengths) {
  With(call, Register(call), [&](Program& program) {
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
      const bool counted = lengths != nullptr && lengths[i] != 0;
      source.append(strings[i],
                    counted ? strnlen(strings[i], lengths[i]) : std::strlen(strings[i]));
    }
    program.SetSource(std::move(source));
  });
}

void CreateWithBinary(Call& call, cl_context, cl_uint count, const cl_device_id* devices,
                      const size_t* lengths, const char** binaries) {
  With(call, Register(call), [&](Program& program) {
    for (cl_uint i = 0; i < count; ++i) program.SetBinary(devices[i], {binaries[i], lengths[i]});
  });
}

void Link(Call& call, cl_context, cl_uint, const cl_device_id*, const char*, cl_uint count,
          const cl_program* handles) {
  std::shared_ptr<Program> linked = Register(call);
  if (linked == nullptr) return;
  std::vector<std::shared_ptr<Program>> inputs;
  for (cl_program handle : absl::MakeSpan(handles, count)) {
    inputs.push_back(ProgramOf(call.tracker().objects().Find(ObjectKind::kProgram, handle)));
    if (inputs.back() == nullptr) return;
  }
  With(call, std::move(linked),
       [&](Program& program) { program.SetLinkedFrom(std::exchange(inputs, {})); });
}

// One of a program's queries that answer with an element for each of its devices.
template <typename T>
std::vector<T> AskEachDevice(const cl_icd_dispatch& driver, cl_program program,
                             cl_program_info key) {
  std::vector<T> answers(Ask<cl_uint>(driver.clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
  driver.clGetProgramInfo(program, key, answers.size() * sizeof(T),
                          static_cast<void*>(answers.data()), nullptr);
  return answers;
}

void BuildOrCompile(Call& call, std::map<std::string, std::shared_ptr<Program>> headers,
                    bool calls_back) {
  std::shared_ptr<Program> known = ProgramOf(call.object(0));
  // A callback may launch kernels before the call returns.
  if (!calls_back && !call.Forward()) return;
  With(call, std::move(known), [&](Program& program) {
    const auto* listed = call.argument<const cl_device_id*>(2);
    const auto* options = call.argument<const char*>(3);
    const std::vector<cl_device_id> devices =
        listed != nullptr ? std::vector(listed, listed + call.argument<cl_uint>(1))
                          : AskEachDevice<cl_device_id>(call.driver(), call.argument<cl_program>(0),
                                                        CL_PROGRAM_DEVICES);
    program.Build(devices, options != nullptr ? options : "", std::exchange(headers, {}));
  });
}

void Build(Call& call, cl_program, cl_uint, const cl_device_id*, const char*, Word callback) {
  BuildOrCompile(call, {}, callback != 0);
}

void Compile(Call& call, cl_program, cl_uint, const cl_device_id*, const char*, cl_uint count,
             const cl_program* handles, const char** names, Word callback) {
  std::map<std::string, std::shared_ptr<Program>> headers;
  for (cl_uint i = 0; i < count && handles != nullptr && names != nullptr; ++i) {
    auto header = ProgramOf(call.tracker().objects().Find(ObjectKind::kProgram, handles[i]));
    if (header != nullptr && names[i] != nullptr) headers.try_emplace(names[i], std::move(header));
  }
  BuildOrCompile(call, std::move(headers), callback != 0);
}

void GetInfo(Call& call, cl_program handle, cl_program_info key, size_t size,
             const char** binaries) {
  if (key != CL_PROGRAM_BINARIES || binaries == nullptr) return;
  std::shared_ptr<Program> known = ProgramOf(call.object(0));
  if (!call.Forward()) return;
  With(call, std::move(known), [&](Program& program) {
    const auto devices = AskEachDevice<cl_device_id>(call.driver(), handle, CL_PROGRAM_DEVICES);
    const auto sizes = AskEachDevice<size_t>(call.driver(), handle, CL_PROGRAM_BINARY_SIZES);
    for (size_t i = 0; i < std::min(devices.size(), size / sizeof *binaries); ++i) {
      if (binaries[i] != nullptr && sizes[i] != 0)
        program.NoteBinary(devices[i], {binaries[i], sizes[i]});
    }
  });
}

// Twins go with their program, so that they do not keep its context alive.
void ForgetIfDead(Call& call) {
  const Object* object = call.object(0);
  if (object != nullptr && object->kind == ObjectKind::kKernel) object = object->parent.get();
  const auto it = Programs().find(object);
  if (it == Programs().end() || object->alive()) return;
  std::shared_ptr<Program> program = std::move(it->second.program);
  Programs().erase(it);
  With(call, std::move(program), [](Program&) {});
}

}  // namespace

kernels::Services& KernelServices() {
  Layer& layer = Layer::Get();
  static auto* const services =
      new kernels::Services(layer.driver, layer.reporter.options(), layer.reporter, RewriterPath());
  return *services;
}

std::shared_ptr<Program> ProgramOf(const Object* program) {
  const auto it = Programs().find(program);
  return it != Programs().end() ? it->second.program : nullptr;
}

void HookPrograms() {
  RewriterPath();
  HookAfter<Api::clCreateProgramWithSource, CreateWithSource>();
  HookAfter<Api::clCreateProgramWithBinary, CreateWithBinary>();
  HookAfter<Api::clCreateProgramWithIL, CreateWithoutSource>();
  HookAfter<Api::clCreateProgramWithBuiltInKernels, CreateWithoutSource>();
  HookAfter<Api::clLinkProgram, Link>();
  HookAfter<Api::clReleaseProgram, ForgetIfDead>();
  HookAfter<Api::clReleaseKernel, ForgetIfDead>();
  Hook<Build>(Api::clBuildProgram);
  Hook<Compile>(Api::clCompileProgram);
  Hook<GetInfo>(Api::clGetProgramInfo);
}

}  // namespace clsan
