#include "compare/reproducer.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

extern "C" const char kReproducerTemplate[];

namespace clsan::compare {
namespace {

std::string Quote(absl::string_view text) {
  // A question mark could start a trigraph.
  return absl::StrCat("\"", absl::StrReplaceAll(absl::CEscape(text), {{"?", "\\?"}}), "\"");
}

template <typename Numbers>
std::string List(const Numbers& numbers) {
  return absl::StrCat("{", absl::StrJoin(numbers, ", "), "}");
}

std::string Create(size_t index, const Memory& memory) {
  const std::string file = Quote(MemoryFile(index, "input"));
  const std::optional<Image>& image = memory.image;
  return absl::StrCat(
      "  memory[", index, "] = ",
      image ? absl::StrFormat("image(%s, %d, 0x%x, 0x%x, 0x%x, %d, %d, %d, %d)", file, memory.size,
                              image->type, image->order, image->channel_type, image->width,
                              image->height, image->depth, image->layers)
            : absl::StrFormat("buffer(%s, %d)", file, memory.size),
      ";\n");
}

std::string Set(size_t index, const Argument& argument) {
  std::string value;
  switch (argument.kind) {
    case Argument::Kind::kValue:
      value = absl::StrCat(argument.value.size(), ", ", Quote(argument.value));
      break;
    case Argument::Kind::kNull:
      value = "sizeof(cl_mem), NULL";
      break;
    case Argument::Kind::kLocal:
      value = absl::StrCat(argument.size, ", NULL");
      break;
    case Argument::Kind::kMemory:
      value = absl::StrCat("sizeof(cl_mem), &memory[", argument.memory, "]");
      break;
    case Argument::Kind::kSampler:
      value = absl::StrCat("sizeof(cl_sampler),\n      &(cl_sampler){clCreateSampler(context, ",
                           absl::StrJoin(argument.sampler, ", "), ", NULL)}");
  }
  return absl::StrCat("  CHECK(clSetKernelArg(kernel, ", index, ", ", value, "));\n");
}

std::string Check(size_t index, const Memory& memory, const std::vector<Allowance>& allowances) {
  if (allowances.empty()) return "";
  std::string fields;
  for (size_t i = 0; i < allowances.size(); ++i) {
    const kernels::Field& field = memory.element.fields[i];
    absl::StrAppendFormat(&fields, "      {%s, %d, '%c', %d, %d, %.17g, %.17g},\n",
                          Quote(field.name), field.offset, "iuf"[static_cast<int>(field.number)],
                          field.size, field.count, allowances[i].relative, allowances[i].absolute);
  }
  return absl::StrFormat(
      "  wrong += check(%s, memory[%d], %s, %s, %d, %d, (struct field[]){\n%s      {0}});\n",
      Quote(memory.name), index,
      memory.image ? "(size_t[])" + List(memory.image->Region()) : "NULL",
      Quote(MemoryFile(index, "expected")), memory.size, memory.element.size, fields);
}

}  // namespace

std::string Reproducer(const Recording& recording, uint64_t runs, const std::string& device,
                       const Allowances& allowances) {
  std::string setup;
  std::string checks;
  for (size_t i = 0; i < recording.memories.size(); ++i) {
    setup += Create(i, recording.memories[i]);
    checks += Check(i, recording.memories[i], allowances[i]);
  }
  for (size_t i = 0; i < recording.arguments.size(); ++i) setup += Set(i, recording.arguments[i]);
  const kernels::Geometry& geometry = recording.geometry;
  const std::string range =
      absl::StrCat(geometry.dimensions, ", (size_t[])", List(geometry.offset),
                   ",\n      (size_t[])", List(geometry.global), ", ",
                   geometry.GroupSize() != 0 ? "(size_t[])" + List(geometry.local) : "NULL");
  return absl::StrReplaceAll(kReproducerTemplate,
                             {{"@DEVICE@", Quote(device)},
                              {"@KERNEL@", Quote(recording.kernel)},
                              {"@OPTIONS@", Quote(recording.options)},
                              {"@SOURCE@", Quote(kSourceFile)},
                              {"@RUNS@", absl::StrCat(runs)},
                              {"@MEMORIES@", absl::StrCat(recording.memories.size())},
                              {"@SETUP@\n", setup},
                              {"@RANGE@", range},
                              {"@CHECKS@\n", checks}});
}

}  // namespace clsan::compare
