#include "compare/capture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compare/build_text.h"
#include "compare/reproducer.h"
#include "report/log_directory.h"

namespace clsan::compare {
namespace {

using Json = nlohmann::json;
using kernels::Field;

constexpr int kVersion = 1;
constexpr char kManifest[] = "capture.json";
constexpr char kChecksums[] = "checksums";
constexpr uint64_t kMaxText = 64 << 20;
constexpr uint64_t kMaxRuns = 1'000'000;
constexpr int kMaxDepth = 16;

// In the order of the enumerations.
constexpr const char* kNumbers[] = {"signed", "unsigned", "float"};
constexpr const char* kKinds[] = {"value", "null", "local", "memory", "sampler"};

std::string ChecksumLine(const std::string& name, const std::string& bytes) {
  return absl::StrCat(absl::Hex(XXH64(bytes.data(), bytes.size(), 0), absl::kZeroPad16), "  ",
                      name);
}

Json ToJson(const DeviceInfo& device) {
  return {{"name", device.name},
          {"version", device.version},
          {"driver", device.driver},
          {"platform", device.platform}};
}

Json ToJson(const Memory& memory) {
  Json json = {{"name", memory.name},
               {"size", memory.size},
               {"read", memory.read},
               {"written", memory.written},
               {"element_size", memory.element.size},
               {"typed", memory.element.typed},
               {"fields", Json::array()}};
  for (const Field& field : memory.element.fields) {
    json["fields"].push_back({{"name", field.name},
                              {"offset", field.offset},
                              {"number", kNumbers[static_cast<int>(field.number)]},
                              {"size", field.size},
                              {"count", field.count}});
  }
  if (const std::optional<Image>& image = memory.image) {
    json["image"] = {{"type", image->type},     {"order", image->order},
                     {"width", image->width},   {"channel_type", image->channel_type},
                     {"height", image->height}, {"depth", image->depth},
                     {"layers", image->layers}};
  }
  return json;
}

Json ToJson(const Argument& argument) {
  using enum Argument::Kind;
  Json json = {{"name", argument.name}, {"kind", kKinds[static_cast<int>(argument.kind)]}};
  if (argument.kind == kValue) json["bytes"] = absl::BytesToHexString(argument.value);
  if (argument.kind == kLocal) json["size"] = argument.size;
  if (argument.kind == kMemory) json["memory"] = argument.memory;
  if (argument.kind == kSampler) json["sampler"] = argument.sampler;
  return json;
}

std::string Manifest(const Capture& capture) {
  const Recording& recording = capture.recording;
  const kernels::Geometry& geometry = recording.geometry;
  Json json = {{"version", kVersion},
               {"kernel", recording.kernel},
               {"options", recording.options},
               {"finding", capture.finding},
               {"launch", capture.launch},
               {"runs", std::min(capture.runs, kMaxRuns)},
               {"device", ToJson(capture.device)},
               {"dimensions", geometry.dimensions},
               {"offset", geometry.offset},
               {"global", geometry.global},
               {"local", geometry.local},
               {"arguments", Json::array()},
               {"memories", Json::array()}};
  for (const Argument& argument : recording.arguments)
    json["arguments"].push_back(ToJson(argument));
  for (const Memory& memory : recording.memories) json["memories"].push_back(ToJson(memory));
  if (capture.tolerance) json["tolerance"] = *capture.tolerance;
  if (capture.expected) json["expected"] = ToJson(capture.expected->device);
  if (capture.actual) json["actual"] = ToJson(capture.actual->device);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

// Reading reports damage by exception, as the JSON library does.
void Require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

uint64_t Count(const Json& number, uint64_t least, uint64_t most, const std::string& what) {
  Require(number.is_number_unsigned() && number >= least && number <= most,
          absl::StrCat(what, " must be a whole number from ", least, " to ", most));
  return number;
}

uint64_t CountAt(const Json& json, const char* key, uint64_t least, uint64_t most) {
  return Count(json.at(key), least, most, absl::StrCat("'", key, "'"));
}

template <typename Enum, size_t kCount>
Enum Choice(const std::string& name, const char* const (&names)[kCount]) {
  const auto* found = std::ranges::find(names, name);
  Require(found != std::end(names), "unknown kind '" + name + "'");
  return static_cast<Enum>(found - names);
}

DeviceInfo ReadDevice(const Json& json) {
  return {json.at("name"), json.at("version"), json.at("driver"), json.at("platform")};
}

// The most that a driver can take a pixel of this format to need.
uint64_t PixelSize(const Image& image) {
  const kernels::Element one = PixelElement(image, 1);
  if (!one.typed) {
    const cl_channel_type type = image.channel_type;
    return type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 ? 2 : 4;
  }
  const auto is = [&](auto... orders) {
    return ((static_cast<int>(image.order) == orders) || ...);
  };
  const uint64_t channels = is(CL_R, CL_A, CL_INTENSITY, CL_LUMINANCE, CL_DEPTH) ? 1
                            : is(CL_RG, CL_RA, CL_Rx)                            ? 2
                                                                                 : 4;
  return channels * one.fields[0].size;
}

Memory ReadMemory(const Json& json) {
  Memory memory = {
      .name = json.at("name"),
      .size = CountAt(json, "size", 1, kMaxLaunchBytes),
      .element = {CountAt(json, "element_size", 1, kMaxLaunchBytes), {}, json.at("typed")},
      .read = json.at("read"),
      .written = json.at("written")};
  const uint64_t room = memory.element.size;
  for (const Json& each : json.at("fields")) {
    const Field field = {each.at("name"), CountAt(each, "offset", 0, room),
                         Choice<kernels::Number>(each.at("number"), kNumbers),
                         CountAt(each, "size", 1, 8), CountAt(each, "count", 1, room)};
    Require(field.offset + field.size * field.count <= room && std::has_single_bit(field.size) &&
                (field.number != kernels::Number::kFloat || field.size > 1),
            "a field does not fit the elements of " + memory.name);
    memory.element.fields.push_back(field);
  }
  if (!json.contains("image")) return memory;

  const auto at = [&](const char* key, uint64_t least) {
    return static_cast<cl_uint>(CountAt(json["image"], key, least, kMaxLaunchBytes));
  };
  const Image image = {at("type", 1),   at("order", 1), at("channel_type", 1), at("width", 1),
                       at("height", 0), at("depth", 0), at("layers", 0)};
  const auto [width, height, depth] = image.Region();
  Require(width * height <= memory.size && width * height * depth <= memory.size &&
              width * height * depth * room == memory.size && room >= PixelSize(image),
          "the size of " + memory.name + " is not that of its image");
  memory.image = image;
  return memory;
}

Argument ReadArgument(const Json& json, size_t memories) {
  using enum Argument::Kind;
  Argument argument = {Choice<Argument::Kind>(json.at("kind"), kKinds), json.at("name")};
  if (argument.kind == kLocal) argument.size = CountAt(json, "size", 1, kMaxLaunchBytes);
  if (argument.kind == kSampler) argument.sampler = json.at("sampler");
  if (argument.kind == kMemory) {
    argument.memory = CountAt(json, "memory", 0, UINT32_MAX);
    Require(argument.memory < memories, argument.name + " names a memory that is not there");
  }
  if (argument.kind == kValue) {
    const std::string digits = json.at("bytes");
    Require(digits.size() % 2 == 0 && std::ranges::all_of(digits, absl::ascii_isxdigit),
            "the bytes of " + argument.name + " are not hexadecimal");
    argument.value = absl::HexStringToBytes(digits);
  }
  return argument;
}

Capture ReadManifest(const Json& json) {
  Capture capture = {.recording = {.kernel = json.at("kernel"), .options = json.at("options")},
                     .finding = json.at("finding"),
                     .launch = CountAt(json, "launch", 1, UINT64_MAX),
                     .runs = CountAt(json, "runs", 1, kMaxRuns),
                     .device = ReadDevice(json.at("device"))};
  if (json.contains("tolerance")) capture.tolerance = json["tolerance"].get<double>();
  if (json.contains("expected")) capture.expected = {ReadDevice(json["expected"])};
  if (json.contains("actual")) capture.actual = {ReadDevice(json["actual"])};

  Recording& recording = capture.recording;
  kernels::Geometry& geometry = recording.geometry;
  geometry.dimensions = CountAt(json, "dimensions", 1, 3);
  for (size_t i = 0; i < 3; ++i) {
    geometry.offset[i] = Count(json.at("offset").at(i), 0, SIZE_MAX, "an offset");
    geometry.global[i] = Count(json.at("global").at(i), 1, SIZE_MAX, "a global size");
    geometry.local[i] = Count(json.at("local").at(i), 0, UINT16_MAX, "a local size");
  }
  uint64_t bytes = 0;
  for (const Json& memory : json.at("memories")) {
    bytes += recording.memories.emplace_back(ReadMemory(memory)).size;
  }
  Require(bytes <= kMaxLaunchBytes,
          absl::StrCat("its memories take more than ", kMaxLaunchBytes >> 20, " MiB"));
  for (const Json& argument : json.at("arguments")) {
    recording.arguments.push_back(ReadArgument(argument, recording.memories.size()));
  }
  return capture;
}

std::string ReadIn(int folder, const std::string& name, uint64_t least, uint64_t most) {
  const int file = openat(folder, name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  const std::string why = errno == ELOOP ? "it is a symbolic link" : std::strerror(errno);
  Require(file >= 0, absl::StrCat("cannot open ", name, ": ", why));
  const absl::Cleanup close_file = [file] { close(file); };
  struct stat status = {};
  Require(fstat(file, &status) == 0 && S_ISREG(status.st_mode), name + " is not a regular file");
  const auto size = static_cast<uint64_t>(status.st_size);
  Require(size >= least && size <= most,
          absl::StrCat(name, " has ", size, " bytes, not ", least == most ? "" : "at most ", most));
  std::string bytes(size, '\0');
  Require(read(file, bytes.data(), size) == status.st_size, "cannot read " + name);
  return bytes;
}

Capture ReadFolder(int folder) {
  const std::string manifest = ReadIn(folder, kManifest, 0, kMaxText);
  const Json json = Json::parse(manifest, [](int depth, Json::parse_event_t, Json&) {
    Require(depth <= kMaxDepth, absl::StrCat(kManifest, " is nested too deeply"));
    return true;
  });
  const uint64_t version = CountAt(json, "version", 1, UINT32_MAX);
  Require(version <= kVersion,
          absl::StrCat("it has version ", version, " of the format, which needs a newer clsan"));

  const std::vector<std::string> checksums =
      absl::StrSplit(ReadIn(folder, kChecksums, 0, kMaxText), '\n');
  const auto checked = [&](const std::string& name, std::string bytes) {
    Require(std::ranges::count(checksums, ChecksumLine(name, bytes)) > 0,
            name + " does not match its checksum");
    return bytes;
  };
  checked(kManifest, manifest);
  Capture capture = ReadManifest(json);
  Recording& recording = capture.recording;
  recording.source = checked(kSourceFile, ReadIn(folder, kSourceFile, 0, kMaxText));
  const SiftedOptions options = SiftOptions(recording.options);
  Require(!MayOpenFiles(recording.source), absl::StrCat(kSourceFile, " includes other files"));
  Require(!options.searches && !options.others, "its build options could name other files");

  for (size_t i = 0; i < recording.memories.size(); ++i) {
    const Memory& memory = recording.memories[i];
    const auto load = [&](const char* role) {
      const std::string name = MemoryFile(i, role);
      return checked(name, ReadIn(folder, name, memory.size, memory.size));
    };
    recording.inputs.push_back(load("input"));
    if (capture.expected)
      capture.expected->contents.push_back(memory.written ? load("expected") : "");
    if (capture.actual) capture.actual->contents.push_back(memory.written ? load("actual") : "");
  }
  return capture;
}

}  // namespace

Allowances AllowancesFor(const Capture& capture, const DeviceInfo& device) {
  const bool exact = device == capture.expected->device && capture.finding != "device-mismatch";
  return exact ? ExactAllowances(capture.recording)
               : DeviceAllowances(capture.recording, capture.expected->contents, capture.tolerance);
}

absl::StatusOr<std::string> WriteCapture(const Capture& capture, const std::string& parent) {
  const Recording& recording = capture.recording;
  std::error_code error;
  std::filesystem::create_directories(parent, error);
  if (error) return FileError("create", parent, error.value());
  const std::string stem =
      absl::StrCat(parent, "/", recording.kernel.substr(0, 128), "-", capture.launch);
  std::string folder = stem;
  for (int other = 2; mkdir(folder.c_str(), 0700) != 0; ++other) {
    if (errno != EEXIST) return FileError("create", folder, errno);
    folder = absl::StrCat(stem, ".", other);
  }

  absl::Status status;
  std::string checksums;
  const auto write = [&](const std::string& name, const std::string& bytes) {
    absl::StrAppend(&checksums, ChecksumLine(name, bytes), "\n");
    std::ofstream file(folder + "/" + name, std::ios::binary);
    file << bytes;
    file.close();
    if (!file) status.Update(FileError("write", folder + "/" + name, errno));
  };
  write(kManifest, Manifest(capture));
  write(kSourceFile, recording.source);
  write("reproduce.c", Reproducer(recording, capture.runs, capture.device.name,
                                  capture.expected ? AllowancesFor(capture, capture.device)
                                                   : Allowances(recording.memories.size())));
  for (size_t i = 0; i < recording.memories.size(); ++i) {
    write(MemoryFile(i, "input"), recording.inputs[i]);
    if (!recording.memories[i].written) continue;
    if (capture.expected) write(MemoryFile(i, "expected"), capture.expected->contents[i]);
    if (capture.actual) write(MemoryFile(i, "actual"), capture.actual->contents[i]);
  }
  write(kChecksums, std::string(checksums));
  if (status.ok()) return folder;
  std::filesystem::remove_all(folder, error);
  return status;
}

absl::StatusOr<Capture> ReadCapture(const std::string& folder) {
  const int directory = open(folder.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY);
  if (directory < 0) return FileError("open the capture", folder, errno);
  const absl::Cleanup close_directory = [directory] { close(directory); };
  const auto refuse = [&](const auto&... why) {
    return absl::DataLossError(absl::StrCat(folder, " is not a usable capture: ", why...));
  };
  try {
    return ReadFolder(directory);
  } catch (const Json::exception& damage) {
    const absl::string_view what = damage.what();  // "[json.exception.NAME] WHAT".
    return refuse(kManifest, ":", what.substr(what.find(']') + 1));
  } catch (const std::runtime_error& damage) {
    return refuse(damage.what());
  }
}

}  // namespace clsan::compare
